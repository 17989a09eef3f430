#include "compiler/import/pt2/sample.h"

#include <cstdint>
#include <map>
#include <random>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/constants.h"
#include "model/input_record.h"
#include "model/limits.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/pickle.h"
#include "runtime/loader/zip.h"
#include "util/status_macros.h"

namespace whittle::compiler::pt2 {
namespace {

using core::Kind;
using core::Value;

// The container that the imported method takes for `tree`.
absl::StatusOr<Value> MakeContainer(
    const Tree& tree, absl::FunctionRef<absl::StatusOr<Value>(size_t)> child) {
  const bool is_dict = tree.form == Tree::Form::kDict;
  std::vector<Value> items;
  for (size_t i = 0; i < tree.children.size(); ++i) {
    if (is_dict) items.push_back(tree.keys[i]);
    WHITTLE_ASSIGN_OR_RETURN(items.emplace_back(), child(i));
  }
  return graph::SequenceOf(is_dict                          ? Kind::kDict
                           : tree.form == Tree::Form::kList ? Kind::kList
                                                            : Kind::kTuple,
                           std::move(items));
}

// An error is Unimplemented if the file is sound, but needs Python.
class SampleReader {
 public:
  absl::StatusOr<std::vector<Value>> Read(core::Storage* file,
                                          const Program& program) {
    core::RunContext context(model::ToolLimits());
    core::Vector<core::PendingState> objects;
    loader::ZipArchive zip;
    Value pair;
    if (zip.Open({file->data, file->size}, context.status)) {
      pair = loader::UnpicklePython(zip.Find("", "data.pkl", context.status),
                                    {&zip, file, "data/", &objects}, context);
    }
    if (!context.ok()) {
      return context.status.code() == ErrorCode::kUnsupported
                 ? absl::UnimplementedError(context.status.message())
                 : absl::DataLossError(context.status.message());
    }
    for (const core::PendingState& pending : objects)
      states_[pending.object.cell()] = pending.state;

    std::vector<Value> inputs;
    for (const Tree& parameter : program.parameters) {
      const auto index = static_cast<int64_t>(inputs.size());
      absl::StatusOr<Value> pickled = pair[0][index];
      if (index >= pair[0].size()) {
        pickled =
            Entry(pair[1], graph::StringOf(program.parameter_names[index]));
      }
      WHITTLE_RETURN_IF_ERROR(pickled.status());
      WHITTLE_ASSIGN_OR_RETURN(inputs.emplace_back(),
                               Rebuild(parameter, *pickled));
    }
    return inputs;
  }

 private:
  static absl::Status NeedsPython(const Value& value) {
    return absl::UnimplementedError(
        absl::StrCat("only Python can take apart this ",
                     value.is(Kind::kObject) ? value.sequence()->type.text()
                                             : core::KindName(value.kind())));
  }

  // A class derived from dict or list has items, a dataclass has a state, and a
  // named tuple has the arguments that it was made with.
  Value ContentsOf(const Value& value, bool is_dict) const {
    if (!value.is(Kind::kObject)) return value;
    const auto& items = value.sequence()->items;
    if (!items.empty() && (!is_dict || items.size() % 2 == 0)) {
      return graph::SequenceOf(is_dict ? Kind::kDict : Kind::kList,
                               std::vector<Value>(items.begin(), items.end()));
    }
    const auto state = states_.find(value.cell());
    if (state == states_.end()) return value.sequence()->attributes;
    // A class with __slots__ saves (None, fields).
    return is_dict && state->second.is(Kind::kTuple) ? state->second[1]
                                                     : state->second;
  }

  static absl::StatusOr<Value> Entry(const Value& dict, const Value& key) {
    const int64_t index =
        dict.is(Kind::kDict) ? core::FindKey(dict.sequence(), key) : -1;
    if (index < 0) return NeedsPython(dict);
    return dict[index];
  }

  absl::StatusOr<Value> Rebuild(const Tree& tree, const Value& pickled) const {
    if (tree.form == Tree::Form::kLeaf) {
      if (pickled.sequence() != nullptr) return NeedsPython(pickled);
      return pickled;
    }
    const bool is_dict = tree.form == Tree::Form::kDict;
    const Value contents = ContentsOf(pickled, is_dict);
    if (!is_dict && (contents.is(Kind::kDict) ||
                     std::cmp_not_equal(contents.size(), tree.children.size())))
      return NeedsPython(pickled);
    return MakeContainer(tree, [&](size_t i) -> absl::StatusOr<Value> {
      if (!is_dict)
        return Rebuild(tree.children[i], contents[static_cast<int64_t>(i)]);
      const absl::StatusOr<Value> entry = Entry(contents, tree.keys[i]);
      if (!entry.ok()) return NeedsPython(pickled);
      return Rebuild(tree.children[i], *entry);
    });
  }

  std::map<const void*, Value> states_;  // By the object's cell.
};

// NOLINTNEXTLINE(bugprone-random-generator-seed): repeatable.
class SampleMaker {
 public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed)
  explicit SampleMaker(const Program& program) : program_(program) {}

  absl::StatusOr<Value> Make(const Tree& tree) {
    if (tree.form != Tree::Form::kLeaf)
      return MakeContainer(tree,
                           [&](size_t i) { return Make(tree.children[i]); });
    const std::vector<InputSpec>& specs = program_.inputs;
    while (next_ < specs.size() && !specs[next_].is_users()) ++next_;
    if (next_ == specs.size()) return Damaged("the graph has too few inputs");
    const Argument& argument = program_.graph.inputs[next_];
    const InputSpec& spec = specs[next_++];
    if (argument.form == Argument::Form::kConstant) return argument.constant;
    if (!spec.tensor) return Value(spec.integer.example);
    core::Dims shape;
    for (const Size& size : spec.tensor->sizes) shape.Append(size.example);
    return model::MakeUpTensor(spec.tensor->dtype, shape, /*positive=*/false,
                               random_);
  }

 private:
  const Program& program_;
  size_t next_ = 0;      // Among the graph's inputs.
  std::mt19937 random_;  // NOLINT(bugprone-random-generator-seed): repeatable.
};

}  // namespace

absl::StatusOr<Sample> ReadSample(const Value& storage,
                                  const Program& program) {
  absl::StatusOr<std::vector<Value>> inputs =
      SampleReader().Read(storage.storage(), program);
  if (inputs.ok()) return Sample{*std::move(inputs)};
  if (!absl::IsUnimplemented(inputs.status())) {
    return absl::InvalidArgumentError(absl::StrCat(
        "cannot read the sample inputs: ", inputs.status().message(),
        "; export it again, or set example_inputs to None before saving"));
  }
  Sample sample = {.why_made_up = std::string(inputs.status().message())};
  SampleMaker maker(program);
  for (const Tree& parameter : program.parameters) {
    WHITTLE_ASSIGN_OR_RETURN(sample.inputs.emplace_back(),
                             maker.Make(parameter));
  }
  return sample;
}

}  // namespace whittle::compiler::pt2
