#include "compiler/import/pt2/inputs.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/graph/print.h"
#include "compiler/import/pt2/guards.h"
#include "util/status_macros.h"

namespace whittle::compiler::pt2 {
namespace {

using graph::NodeKind;
using graph::Var;

std::string ElementType(const std::vector<std::string>& types) {
  const bool uniform = !types.empty() &&
                       std::ranges::count(types, types[0]) == std::ssize(types);
  return uniform ? types[0] : "Any";
}

std::string KeyType(const Tree& dict) {
  return dict.keys.empty() ? "str" : core::KindName(dict.keys[0].kind());
}

std::vector<std::string> ChildTypes(const Input& input) {
  std::vector<std::string> types;
  types.reserve(input.children.size());
  for (const Input& child : input.children) types.push_back(child.value.type);
  return types;
}

class ParameterWriter {
 public:
  ParameterWriter(const Program& program, graph::Method& forward)
      : program_(program), forward_(forward), builder_(forward.graph.body()) {}

  absl::StatusOr<std::vector<Typed>> Run() {
    std::vector<Input> inputs;
    for (size_t i = 0; i < program_.parameters.size(); ++i) {
      WHITTLE_ASSIGN_OR_RETURN(
          inputs.emplace_back(),
          Describe(program_.parameters[i], program_.parameter_names[i]));
    }
    if (NextUserInput()) return Damaged("the graph has too many inputs");

    for (Input& input : inputs) {
      input.value.var = forward_.AddParameter({input.path, input.value.type});
      Check(input);
    }
    // A constant can have only one value, so callers may leave out the last
    // ones. The runner, which passes only tensors, relies on that.
    for (size_t i = inputs.size(); i > 0 && IsConstant(inputs[i - 1]); --i)
      forward_.parameters[i].default_value = inputs[i - 1].argument->constant;

    WHITTLE_RETURN_IF_ERROR(AddGuards(program_, inputs, sizes_, builder_));
    return leaves_;
  }

 private:
  static bool IsConstant(const Input& input) {
    return input.argument != nullptr &&
           input.argument->form == Argument::Form::kConstant;
  }

  std::optional<size_t> NextUserInput() {
    while (next_ < program_.inputs.size()) {
      if (program_.inputs[next_++].is_users()) return next_ - 1;
    }
    return std::nullopt;
  }

  // Pairs the leaves with the graph's inputs, and finds the types.
  absl::StatusOr<Input> Describe(const Tree& tree, std::string path) {
    Input input = {.tree = &tree, .path = std::move(path)};
    if (tree.form == Tree::Form::kLeaf) {
      const std::optional<size_t> index = NextUserInput();
      if (!index) return Damaged("the graph has too few inputs");
      input.argument = &program_.graph.inputs[*index];
      input.spec = &program_.inputs[*index];
      input.value.type = input.argument->type;
      return input;
    }
    for (size_t i = 0; i < tree.children.size(); ++i) {
      const std::string key = tree.form == Tree::Form::kDict
                                  ? graph::ToString(tree.keys[i])
                                  : absl::StrCat(i);
      WHITTLE_ASSIGN_OR_RETURN(
          input.children.emplace_back(),
          Describe(tree.children[i], absl::StrCat(input.path, "[", key, "]")));
    }
    input.value.type = ContainerType(tree, ChildTypes(input));
    return input;
  }

  void RequireAsExported(Var* condition, const Input& input,
                         std::string_view requirement,
                         std::string_view remedy = "") {
    Require(builder_, condition,
            absl::StrCat(input.path, " must ", requirement,
                         ", as when the model was exported", remedy));
  }

  Var* Equals(Var* integer, int64_t expected) {
    return builder_.Call("aten::eq.int",
                         {integer, builder_.Constant(expected)});
  }

  void Check(Input& input) {
    if (input.tree->form != Tree::Form::kLeaf) return CheckContainer(input);
    if (IsConstant(input)) return CheckConstant(input);
    if (input.spec->tensor) {
      CheckTensor(input, *input.spec->tensor);
    } else {
      sizes_.push_back({input.path, input.value.var, &input.spec->integer});
    }
    leaves_.push_back(input.value);
  }

  void CheckContainer(Input& input) {
    const Tree& tree = *input.tree;
    Var* const container = input.value.var;
    const int count = static_cast<int>(tree.children.size());
    const bool is_tuple = tree.form == Tree::Form::kTuple;
    const bool is_dict = tree.form == Tree::Form::kDict;
    if (!is_tuple) {
      const std::string length =
          is_dict ? "aten::len.Dict_" + KeyType(tree) : "aten::len.t";
      RequireAsExported(Equals(builder_.Call(length, {container}), count),
                        input, absl::StrCat("have the length ", count));
    }
    const graph::Node* const unpacked =
        is_dict || count == 0 ? nullptr
                              : builder_.Add(is_tuple ? NodeKind::kUnpackTuple
                                                      : NodeKind::kUnpackList,
                                             {container}, count);
    // The interpreter checks a parameter's type, but Any lets everything in.
    const bool untyped = !is_tuple && ElementType(ChildTypes(input)) == "Any";
    for (int i = 0; i < count; ++i) {
      Input& child = input.children[i];
      child.value.var =
          is_dict ? builder_
                        .Add(NodeKind::kDictIndex,
                             {container, builder_.Constant(tree.keys[i])})
                        ->output()
                  : unpacked->output(i);
      if (untyped) CheckType(child);
      Check(child);
    }
  }

  void CheckType(const Input& input) {
    graph::Node* const test =
        builder_.Add(NodeKind::kIsInstance, {input.value.var});
    test->types = {input.value.type};
    RequireAsExported(test->output(), input, "be a " + input.value.type);
  }

  void CheckConstant(const Input& input) {
    const core::Value& constant = input.argument->constant;
    const Typed expected = TypedConstant(builder_, constant);
    leaves_.push_back(expected);
    if (!expected.is_number() && !constant.is(core::Kind::kString)) return;
    Var* const equal =
        std::isnan(constant.real())
            ? builder_.Call("aten::isnan.float", {input.value.var})
            : builder_.Call("aten::eq." + expected.type,
                            {input.value.var, expected.var});
    RequireAsExported(equal, input, "be " + graph::ToString(constant));
  }

  void CheckTensor(const Input& input, const TensorMeta& meta) {
    Var* const tensor = input.value.var;
    RequireAsExported(Equals(builder_.Add(NodeKind::kDType, {tensor})->output(),
                             static_cast<int>(meta.dtype)),
                      input, absl::StrCat("be ", DTypeName(meta.dtype)));
    std::vector<int64_t> shape;
    for (const Size& size : meta.sizes) {
      if (size.expression.empty()) shape.push_back(size.number);
    }
    if (shape.size() == meta.sizes.size()) {
      return RequireAsExported(
          builder_.Call(
              "aten::eq.int_list",
              {builder_.Call("aten::size", {tensor}), builder_.IntList(shape)}),
          input,
          absl::StrCat("have the shape [", absl::StrJoin(shape, ", "), "]"),
          "; for others, export it with dynamic_shapes");
    }
    const int64_t rank = std::ssize(meta.sizes);
    RequireAsExported(Equals(builder_.Dim(tensor), rank), input,
                      absl::StrCat("have the rank ", rank));
    for (int64_t dim = 0; dim < rank; ++dim) {
      sizes_.push_back(
          {absl::StrCat(input.path, ".shape[", dim, "]"),
           builder_.Call("aten::size.int", {tensor, builder_.Constant(dim)}),
           &meta.sizes[dim]});
    }
  }

  const Program& program_;
  graph::Method& forward_;
  graph::Builder builder_;
  size_t next_ = 0;  // Among the graph's inputs.
  std::vector<Typed> leaves_;
  std::vector<InputSize> sizes_;
};

}  // namespace

std::string ContainerType(const Tree& tree,
                          const std::vector<std::string>& child_types) {
  if (tree.form == Tree::Form::kTuple)
    return absl::StrCat("Tuple[", absl::StrJoin(child_types, ", "), "]");
  if (tree.form == Tree::Form::kList)
    return absl::StrCat("List[", ElementType(child_types), "]");
  return absl::StrCat("Dict[", KeyType(tree), ", ", ElementType(child_types),
                      "]");
}

absl::StatusOr<std::vector<Typed>> AddCheckedParameters(
    const Program& program, graph::Method& forward) {
  return ParameterWriter(program, forward).Run();
}

}  // namespace whittle::compiler::pt2
