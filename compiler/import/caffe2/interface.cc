#include "compiler/import/caffe2/interface.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "compiler/import/caffe2/operators.h"

namespace whittle::compiler::caffe2 {
namespace {

// A blob that the predict net takes from outside.
struct External {
  std::string_view name;
  const Op* fill = nullptr;  // Its last writer in the init net.
  bool is_read = false;
  bool is_first_operand = false;
  bool is_weight = false;
  bool is_written = false;
  bool is_input = false;
};

// Those that the net declares, and then any others that it reads.
std::vector<External> FindExternals(const Net& predict, const Net& init) {
  std::vector<External> externals;
  std::map<std::string_view, size_t> places;
  const auto find = [&](std::string_view name) -> External& {
    const auto [place, is_new] = places.emplace(name, externals.size());
    return is_new ? externals.emplace_back(External{name})
                  : externals[place->second];
  };
  for (const std::string& name : predict.external_input()) find(name);
  std::set<std::string_view> written;
  for (const Op& op : predict.op()) {
    const Operator* const known = FindOperator(op.type());
    for (int i = 0; i < op.input_size(); ++i) {
      if (written.contains(op.input(i))) continue;
      External& external = find(op.input(i));
      external.is_read = true;
      external.is_first_operand |= i == 0;
      external.is_weight |= i > 0 && known != nullptr && known->has_weights;
    }
    written.insert(op.output().begin(), op.output().end());
  }
  for (const Op& op : init.op()) {
    for (const std::string& name : op.output()) {
      if (places.contains(name)) find(name).fill = &op;
    }
  }
  for (External& external : externals)
    external.is_written = written.contains(external.name);
  return externals;
}

const Argument& ArgumentOf(const Op& op, std::string_view name) {
  const auto found = std::ranges::find(op.arg(), name, &Argument::name);
  return found == op.arg().end() ? Argument::default_instance() : *found;
}

// The mobile exporter ends the init net with a [1, 1] zero for each input.
bool IsExportersPlaceholder(const Op& op) {
  return op.type() == "GivenTensorFill" &&
         std::ranges::equal(ArgumentOf(op, "shape").ints(), Ints{1, 1}) &&
         std::ranges::equal(ArgumentOf(op, "values").floats(),
                            std::vector{0.F});
}

bool FillsWithOneValue(const Op& op) {
  const auto& values = ArgumentOf(op, "values").floats();
  return op.type() == "ConstantFill" ||
         (!values.empty() && std::ranges::adjacent_find(
                                 values, std::not_equal_to()) == values.end());
}

void MarkInputs(const Net& init, std::vector<External>& externals) {
  std::set<const Op*> placeholders;
  for (int i = init.op_size() - 1; i >= 0 && IsExportersPlaceholder(init.op(i));
       --i)
    placeholders.insert(&init.op(i));
  // The Predictor feeds the first externals, so one that is not read counts if
  // a later one is an input.
  bool has_input = false;
  for (auto blob = externals.rbegin(); blob != externals.rend(); ++blob) {
    blob->is_input = (blob->is_read || has_input) &&
                     (blob->fill == nullptr ||
                      (!blob->is_weight && placeholders.contains(blob->fill)));
    has_input = has_input || blob->is_input;
  }
  // Other tools fill the one input with a constant, or with a sample.
  External* sample = nullptr;
  for (External& blob : externals) {
    if (has_input && (&blob != &externals.front() || blob.is_written)) return;
    if (blob.fill == nullptr || !blob.is_first_operand || blob.is_weight)
      continue;
    if (FillsWithOneValue(*blob.fill)) {
      blob.is_input = true;
      return;
    }
    if (sample == nullptr) sample = &blob;
  }
  if (sample != nullptr && !has_input) sample->is_input = true;
}

}  // namespace

absl::StatusOr<Interface> FindInterface(const Net& predict, const Net& init) {
  const auto is_fill = [](const Op& op) { return op.input().empty(); };
  if (std::ranges::all_of(predict.op(), is_fill)) {
    return absl::InvalidArgumentError(
        "this is the init net of a Caffe2 model; give the predict net as the "
        "model, and this one as init_net");
  }
  std::vector<External> externals = FindExternals(predict, init);
  MarkInputs(init, externals);
  Interface interface;
  for (const External& blob : externals) {
    if (blob.is_weight && blob.fill == nullptr) {
      return absl::InvalidArgumentError(absl::StrCat(
          "nothing fills the weight ", blob.name,
          init.op().empty() ? "; give the model's init net as init_net"
                            : "; is the init net that of another model?"));
    }
    if (blob.is_input) {
      interface.inputs.emplace_back(blob.name);
    } else if (blob.is_read && blob.is_written) {
      interface.state.emplace_back(blob.name);
    }
  }
  interface.outputs.assign(predict.external_output().begin(),
                           predict.external_output().end());
  // The mobile exporter loses an output that its last operator writes in place.
  if (const Op& last = *predict.op().rbegin();
      interface.outputs.empty() && !last.output().empty())
    interface.outputs.push_back(last.output(0));
  return interface;
}

}  // namespace whittle::compiler::caffe2
