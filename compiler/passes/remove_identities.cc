// Removes the casts and views that change nothing. Exports are full of them,
// and they stand between the parts of the formulas that later passes look for.

#include <algorithm>
#include <bit>

#include "compiler/passes/layer.h"

namespace whittle::compiler {
namespace {

// Whether the argument is absent, None or false.
bool IsUnset(const Node& node, std::string_view name) {
  const Var* const var = InputNamed(node, name);
  return var == nullptr || (var->constant() != nullptr &&
                            (var->constant()->is_none() ||
                             (var->constant()->is(core::Kind::kBool) &&
                              !var->constant()->flag())));
}

// Then it returns the very tensor that it was given.
bool IsNeedlessCast(const Node& node, const graph::Type& input) {
  if (node.name != "aten::to.dtype" && node.name != "aten::to.device" &&
      node.name != "aten::to.dtype_layout")
    return false;
  const core::Value* const dtype = InputNamed(node, "dtype")->constant();
  const Var* const layout = InputNamed(node, "layout");
  const Var* const device = InputNamed(node, "device");
  return dtype != nullptr && dtype->is(core::Kind::kInt) &&
         IsDTypeNumber(dtype->integer()) &&
         input.dtypes == SetOf(static_cast<DType>(dtype->integer())) &&
         IsUnset(node, "copy") && IsUnset(node, "memory_format") &&
         (device == nullptr || device->constant() != nullptr) &&
         (layout == nullptr || (layout->constant() != nullptr &&
                                layout->constant()->integer() == 0));
}

bool IsWholeSlice(const Node& node, const graph::Type& input) {
  if (node.name != "aten::slice.Tensor" ||
      !std::all_of(node.inputs().begin() + 1, node.inputs().end(),
                   [](const Var* var) { return var->constant() != nullptr; }))
    return false;
  const int64_t dim = node.input(1)->constant()->integer();
  const core::Value& end = *node.input(3)->constant();
  const int64_t rank = std::ssize(input.sizes);
  return dim >= -rank && dim < rank &&
         node.input(2)->constant()->integer() == 0 &&
         (end.is_none() || end.integer() == INT64_MAX) &&
         node.input(4)->constant()->integer() == 1;
}

bool IsNeedlessView(PassContext& context, const Node& node,
                    const graph::Type& input) {
  const bool keeps_sizes =
      node.name == "aten::expand" && !input.sizes.empty() &&
      input.sizes == node.output()->type.sizes &&
      std::ranges::all_of(input.sizes, &graph::Size::is_known);
  if (node.name != "aten::alias" && !keeps_sizes && !IsWholeSlice(node, input))
    return false;
  // Otherwise the model might tell the view from the tensor.
  return !context.aliases().IsReshaped(node.input(0)) &&
         std::ranges::all_of(node.output()->uses(), [](const graph::Use& use) {
           return use.node->op != nullptr;
         });
}

}  // namespace

bool RemoveIdentities(PassContext& context) {
  return context.RewriteTypedNodes([&](Node* node) {
    if (node->op == nullptr || node->inputs().empty() ||
        node->outputs().size() != 1)
      return false;
    const graph::Type& input = context.types().OfInput(*node, 0);
    if (input.kinds != graph::OnlyKind(core::Kind::kTensor) ||
        !(IsNeedlessCast(*node, input) ||
          IsNeedlessView(context, *node, input)))
      return false;
    context.Replace(node, {node->input(0)});
    return true;
  });
}

}  // namespace whittle::compiler
