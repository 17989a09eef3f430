#include "compiler/import/pt2/wrapped_weights.h"

#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "compiler/import/pt2/affine_quantization.h"
#include "compiler/import/pt2/int4_products.h"
#include "compiler/import/pt2/program.h"
#include "compiler/import/pt2/tensor_subclass.h"
#include "util/status_macros.h"

namespace whittle::compiler::pt2 {
namespace {

using core::Value;
using graph::NodeKind;
using graph::Var;

// An export follows a subclass's own Python code down to these.
constexpr std::string_view kInnerTensor =
    "export::access_subclass_inner_tensor";
constexpr std::string_view kInt4Product = "aten::_weight_int4pack_mm_for_cpu";

class Unwrapper {
 public:
  explicit Unwrapper(graph::Module& module) : module_(module) {}

  absl::Status Run() {
    std::vector<graph::Node*> nodes;
    module_.ForEachNode([&](graph::Node* node) { nodes.push_back(node); });
    for (graph::Node* node : nodes) WHITTLE_RETURN_IF_ERROR(Visit(node));
    WHITTLE_RETURN_IF_ERROR(ReplaceInt4Products(int4_products_));
    for (const Subclass& subclass : subclasses_)
      WHITTLE_RETURN_IF_ERROR(Remove(subclass));
    for (Value& attribute : module_.object().sequence()->items) {
      if (IsTensorSubclass(attribute)) attribute = {};
    }
    return absl::OkStatus();
  }

 private:
  struct Subclass {
    Var* var;
    Value value;
    std::string path;
  };

  // None unless it is a weight.
  Value WeightIn(const Var* var) const {
    if (var->constant() != nullptr) return *var->constant();
    const graph::Node* const read = var->producer();
    if (read == nullptr || read->kind != NodeKind::kGetAttribute) return {};
    return module_.object()[read->index];
  }

  absl::Status Visit(graph::Node* node) {
    if (node->kind == NodeKind::kGetAttribute) {
      Note(node->output(), graph::AttributeName(module_.object(), node->index));
    } else if (node->name == kInt4Product) {
      if (node->inputs().size() != 4)
        return Damaged(absl::StrCat(kInt4Product, " lacks arguments"));
      int4_products_.push_back({node, WeightIn(node->input(1))});
    } else if (node->name == kInnerTensor) {
      return ReplaceAccess(node);
    }
    return absl::OkStatus();
  }

  void Note(Var* var, const std::string& path) {
    const Value value = WeightIn(var);
    if (IsTensorSubclass(value) &&
        positions_.emplace(var, subclasses_.size()).second)
      subclasses_.push_back({var, value, path});
  }

  absl::Status ReplaceAccess(graph::Node* access) {
    if (access->inputs().size() != 2 ||
        !positions_.contains(access->input(0))) {
      return absl::UnimplementedError(
          "the model takes or computes a tensor subclass, and only weights can "
          "be such; pass plain tensors, and save the result of "
          "run_decompositions()");
    }
    const Subclass outer = subclasses_[positions_[access->input(0)]];
    const std::string name = WeightIn(access->input(1)).text();
    const Value inner = SubclassMember(outer.value, name);
    if (inner.tensor() == nullptr && !IsTensorSubclass(inner))
      return Damaged(absl::StrCat(outer.path, " has no tensor ", name));
    Var* const constant = access->owner()->graph().Constant(inner);
    Note(constant, absl::StrCat(outer.path, ".", name));
    access->output()->ReplaceUsesWith(constant);
    access->Erase();
    return absl::OkStatus();
  }

  static absl::Status Remove(const Subclass& subclass) {
    while (!subclass.var->uses().empty()) {
      const auto [user, index] = subclass.var->uses().back();
      const std::string name = SubclassName(subclass.value);
      const std::optional<DType> dtype = SubclassDType(subclass.value);
      // The one pair that torchao leaves to the dispatcher, below the export.
      if (user->name != "aten::embedding" || index != 0 || !dtype ||
          !name.starts_with("torchao.") || !name.ends_with(".Int8Tensor")) {
        return absl::UnimplementedError(absl::StrCat(
            subclass.path, " is a tensor subclass, ", name,
            ", and Whittle does not know what ",
            user->name.empty() ? "the model" : user->name,
            " does with one; save the result of run_decompositions(), which "
            "has only plain tensors"));
      }
      std::map<std::string, Value> parts;
      for (const char* part : {"qdata", "block_size", "scale", "zero_point"}) {
        parts[part] = SubclassMember(subclass.value, part);
      }
      graph::Builder builder = graph::Builder::Before(user);
      WHITTLE_ASSIGN_OR_RETURN(
          Var* const table,
          AddDequantization(builder, parts["qdata"], parts["block_size"],
                            parts["scale"], parts["zero_point"], *dtype));
      user->SetInput(index, table);
    }
    if (graph::Node* const read = subclass.var->producer()) read->Erase();
    return absl::OkStatus();
  }

  graph::Module& module_;
  std::vector<Int4Product> int4_products_;
  std::vector<Subclass> subclasses_;
  std::map<const Var*, size_t> positions_;  // In subclasses_.
};

}  // namespace

bool UnwrapsWeight(std::string_view name) {
  return name == kInnerTensor || name == kInt4Product;
}

Var* AddUnwrapping(graph::Builder& builder, std::string_view name,
                   const std::vector<Var*>& inputs) {
  graph::Node* const node = builder.Add(NodeKind::kOperator, inputs);
  node->name = name;
  return node->output();
}

absl::Status UnwrapWeights(graph::Module& module) {
  return Unwrapper(module).Run();
}

}  // namespace whittle::compiler::pt2
