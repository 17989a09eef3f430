// Spells fake quantization to 8 bits as a quantizer and a dequantizer. Weights
// then fold to integers, and the fusions know the rest.

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "compiler/passes/layer.h"
#include "compiler/passes/quantized_values.h"

namespace whittle::compiler {
namespace {

bool IsFakeQuantizer(const Node& node) {
  return graph::IsCallOf(
      node, {"aten::fake_quantize_per_tensor_affine",
             "aten::fake_quantize_per_tensor_affine_cachemask",
             "aten::_fake_quantize_per_tensor_affine_cachemask_tensor_qparams",
             "aten::fake_quantize_per_channel_affine",
             "aten::fake_quantize_per_channel_affine_cachemask"});
}

bool Unpack(PassContext& context, Node* node) {
  if (!IsFakeQuantizer(*node) ||
      context.types().OfInput(*node, 0).dtypes != SetOf(DType::kFloat32) ||
      (node->outputs().size() > 1 && !node->output(1)->uses().empty()) ||
      !std::all_of(node->inputs().begin() + 1, node->inputs().end(),
                   [&](const Var* input) { return context.Fixed(input); }))
    return false;
  const Var* const enabled = InputNamed(*node, "fake_quant_enabled");
  if (enabled != nullptr && FixedNumber(context, enabled).value_or(0) == 0)
    return false;
  Var* const least = InputNamed(*node, "quant_min");
  Var* const greatest = InputNamed(*node, "quant_max");
  const DType dtype =
      least->constant()->integer() < 0 ? DType::kInt8 : DType::kUInt8;
  if (least->constant()->integer() < INT8_MIN ||
      greatest->constant()->integer() > *LeastByte(dtype) + UINT8_MAX)
    return false;
  // Zero points that are floats are added before the rounding.
  const core::Tensor* const zero_points = node->input(2)->constant()->tensor();
  if (zero_points != nullptr && IsFloating(zero_points->dtype)) return false;

  Builder b = Builder::Before(node);
  std::vector<Var*> inputs = {node->input(0)};
  Var* const axis = InputNamed(*node, "axis");
  if (axis != nullptr) {
    if (context.types().OfInput(*node, 1).dtypes != SetOf(DType::kFloat32))
      return false;
    inputs.insert(inputs.end(), {node->input(1), node->input(2), axis});
  } else {
    const std::optional<double> scale = FixedNumber(context, node->input(1));
    const std::optional<double> zero = FixedNumber(context, node->input(2));
    if (!scale || !zero || std::abs(*zero) > UINT8_MAX) return false;
    inputs.insert(inputs.end(), {b.Constant(double{static_cast<float>(*scale)}),
                                 b.Constant(static_cast<int64_t>(*zero))});
  }
  inputs.insert(inputs.end(),
                {least, greatest, b.Constant(static_cast<int>(dtype))});
  const std::string form = axis != nullptr ? "channel" : "tensor";
  inputs[0] = b.Call("quantized_decomposed::quantize_per_" + form, inputs);
  context.Replace(
      node, {b.Call("quantized_decomposed::dequantize_per_" + form, inputs)});
  return true;
}

}  // namespace

bool UnpackFakeQuantize(PassContext& context) {
  bool found = false;
  context.module().ForEachNode(
      [&](const Node* node) { found |= IsFakeQuantizer(*node); });
  return found && !context.options().portable &&
         context.RewriteTypedNodes(
             [&](Node* node) { return Unpack(context, node); });
}

}  // namespace whittle::compiler
