#include "compiler/import/caffe2/importer.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/graph/effects.h"
#include "compiler/import/caffe2/interface.h"
#include "compiler/import/caffe2/net_file.h"
#include "compiler/import/caffe2/operators.h"
#include "model/limits.h"
#include "runtime/kernels/tensor/random.h"
#include "util/status_macros.h"

namespace whittle::compiler::caffe2 {
namespace {

constexpr int64_t kMostComputedBytes = int64_t{2} << 30;

// These only tell Caffe2 when to free a blob.
bool DoesNothing(const Op& op) { return op.type() == "Free"; }

bool IsLacking(const Op& op) {
  return !DoesNothing(op) && FindOperator(op.type()) == nullptr;
}

absl::Status CheckOperators(const Net& predict, const Net& init) {
  std::set<std::string_view> lacking;
  for (const Net* net : {&predict, &init}) {
    for (const Op& op : net->op()) {
      if (IsLacking(op)) lacking.insert(op.type());
    }
  }
  if (lacking.empty()) return absl::OkStatus();
  return absl::UnimplementedError(absl::StrCat(
      "the net needs Caffe2 operators that Whittle lacks: ",
      absl::StrJoin(lacking, ", "), "; export the net without them"));
}

// Translations make all of an operator's outputs, and few nets read them all.
void RemoveUnusedNodes(const graph::Block& body) {
  for (graph::Node* node = body.last(); node != nullptr;) {
    graph::Node* const previous = node->previous();
    const auto is_unused = [](const Var* var) { return var->uses().empty(); };
    if (node->blocks().empty() && !graph::HasEffects(*node) &&
        std::ranges::all_of(node->outputs(), is_unused))
      node->Erase();
    node = previous;
  }
}

class ModuleBuilder {
 public:
  explicit ModuleBuilder(graph::Module& module)
      : module_(module),
        forward_(module.AddMethod("forward")),
        target_{.builder = graph::Builder(forward_.graph.body()),
                .bytes_left =
                    std::min(kMostComputedBytes, model::ToolLimits().memory)} {}

  absl::Status Run(const Net& predict, const Net& init) {
    WHITTLE_ASSIGN_OR_RETURN(const Interface interface,
                             FindInterface(predict, init));
    // Random fills must give the same weights in every build.
    kernels::SeekRandomSequence(0);
    target_.is_init_net = true;
    WHITTLE_RETURN_IF_ERROR(AddNet(init));
    target_.is_init_net = false;
    for (const std::string& name : interface.inputs)
      blobs_[name] = {forward_.AddParameter({name, "Tensor"})};
    WHITTLE_RETURN_IF_ERROR(LoadState(interface.state));
    WHITTLE_RETURN_IF_ERROR(AddNet(predict));
    WHITTLE_RETURN_IF_ERROR(AddResults(interface));
    RemoveUnusedNodes(*forward_.graph.body());
    forward_.graph.ReleaseUnusedConstants();
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<Blob> Find(const std::string& name) const {
    const auto found = blobs_.find(name);
    if (found == blobs_.end())
      return absl::InvalidArgumentError("nothing writes the blob " + name);
    if (found->second.var != nullptr) return found->second;
    return absl::UnimplementedError(absl::StrCat(
        "Whittle lacks the output of its operator that ", name, " is"));
  }

  absl::Status AddOperator(const Op& op) {
    if (op.output().empty())
      return absl::InvalidArgumentError("it has no output");
    std::vector<Blob> inputs;
    for (const std::string& name : op.input()) {
      WHITTLE_ASSIGN_OR_RETURN(inputs.emplace_back(), Find(name));
    }
    Call call(op, std::move(inputs), target_);
    Translate(*FindOperator(op.type()), call);
    call.outputs().resize(op.output_size());
    for (int i = 0; i < op.output_size(); ++i)
      blobs_[op.output(i)] = call.outputs()[i];
    return call.status();
  }

  absl::Status AddNet(const Net& net) {
    for (int i = 0; i < net.op_size(); ++i) {
      const Op& op = net.op(i);
      const absl::Status status =
          DoesNothing(op) ? absl::OkStatus() : AddOperator(op);
      if (status.ok()) continue;
      return {status.code(),
              absl::StrCat(op.type(), ", operator ", i, " of the ",
                           target_.is_init_net ? "init" : "predict",
                           " net: ", status.message())};
    }
    return absl::OkStatus();
  }

  // The blobs become the module's attributes, in order.
  absl::Status LoadState(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      WHITTLE_ASSIGN_OR_RETURN(const Blob blob, Find(name));
      if (blob.tensor() == nullptr || blob.quantization || blob.is_text ||
          blob.channels_moved)
        return absl::UnimplementedError("Whittle lacks state such as " + name);
      blobs_[name] = {target_.builder.GetAttribute(
          forward_.self(), module_.AddAttribute(name, *blob.var->constant()))};
    }
    return absl::OkStatus();
  }

  // As the caller sees the blob: in its own order, and not quantized.
  absl::StatusOr<Var*> Export(const std::string& name) {
    WHITTLE_ASSIGN_OR_RETURN(const Blob blob, Find(name));
    if (blob.is_text)
      return absl::UnimplementedError("Whittle lacks outputs of strings");
    Call call(Op::default_instance(), {}, target_);
    Var* const var = call.Dequantize(call.Plain(blob)).var;
    WHITTLE_RETURN_IF_ERROR(call.status());
    return var;
  }

  absl::Status AddResults(const Interface& interface) {
    graph::Builder& b = target_.builder;
    for (int slot = 0; slot < std::ssize(interface.state); ++slot) {
      WHITTLE_ASSIGN_OR_RETURN(Var* const value, Export(interface.state[slot]));
      // The caller may hold the same tensor, as an input or an output.
      b.SetAttribute(forward_.self(), slot, b.Call("aten::clone", {value}));
    }
    std::vector<Var*> results;
    for (const std::string& name : interface.outputs) {
      WHITTLE_ASSIGN_OR_RETURN(results.emplace_back(), Export(name));
    }
    if (results.empty())
      return absl::InvalidArgumentError("the net has no output");
    const bool is_single = results.size() == 1;
    const std::vector<std::string_view> types(results.size(), "Tensor");
    forward_.return_type =
        is_single ? "Tensor"
                  : absl::StrCat("Tuple[", absl::StrJoin(types, ", "), "]");
    forward_.graph.body()->AddResult(is_single ? results[0] : b.Tuple(results));
    return absl::OkStatus();
  }

  graph::Module& module_;
  graph::Method& forward_;
  Target target_;
  // An output that Whittle does not make has no variable.
  std::map<std::string, Blob> blobs_;
};

absl::StatusOr<Imported> ImportNets(const model::ModelFile& predict_net,
                                    const Net& init) {
  WHITTLE_ASSIGN_OR_RETURN(const Net predict, ReadNet(predict_net));
  WHITTLE_RETURN_IF_ERROR(CheckOperators(predict, init));
  Imported imported = {graph::Module(std::string_view("__torch__.Caffe2Net"))};
  WHITTLE_RETURN_IF_ERROR(ModuleBuilder(imported.module).Run(predict, init));
  return {std::move(imported)};
}

absl::StatusOr<Imported> Import(const model::ModelFile& file) {
  return ImportNets(file, Net());
}

Survey SurveyNet(const model::ModelFile& file) {
  Survey survey = {.methods = {"forward"}};
  const absl::StatusOr<Net> net = ReadNet(file);
  if (!net.ok()) return {};
  for (const Op& op : net->op()) {
    ++survey.operator_uses[op.type()];
    if (IsLacking(op)) survey.missing_operators.insert(op.type());
  }
  return survey;
}

}  // namespace

const Importer kImporter = {"Caffe2 net", IsNet, Import, SurveyNet};

absl::StatusOr<Imported> ImportWithInitNet(const model::ModelFile& predict_net,
                                           const model::ModelFile& init_net) {
  // A net without weights has an init net without operators.
  const absl::StatusOr<Net> init =
      init_net.bytes().empty() ? Net() : ReadNet(init_net);
  if (!init.ok()) {
    return absl::Status(init.status().code(),
                        absl::StrCat("its init net, ", init_net.name(), ": ",
                                     init.status().message()));
  }
  return ImportNets(predict_net, *init);
}

}  // namespace whittle::compiler::caffe2
