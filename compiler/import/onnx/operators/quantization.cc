// From real numbers to integers and back. Where they can, these use the
// operators of PT2E quantization, around which the optimizer finds integer
// layers.

#include <cfloat>
#include <string>

#include "compiler/import/onnx/operators/families.h"

namespace whittle::compiler::onnx {
namespace {

bool IsPerTensor(const Quantization& q) {
  return q.block_size == 0 && q.scale.ElementCount() == 1;
}

bool SuitsPyTorch(const Quantization& q, ElementType real,
                  ElementType integer) {
  return real == ElementType::kFloat && q.scale.type == real &&
         BitsOf(integer) <= 8 && q.block_size == 0 &&
         q.scale.constant() != nullptr &&
         (!q.zero_point || q.zero_point.constant() != nullptr);
}

Term CallPyTorch(const std::string& verb, const Operand& x,
                 const Quantization& q, ElementType integer, bool may_fold) {
  Emitter& e = x.emitter();
  Arguments arguments;
  if (IsPerTensor(q)) {
    arguments = {x, q.scale.Item(), q.zero_point ? q.zero_point.ToInt() : 0};
  } else {
    const Term zero_points =
        q.zero_point ? q.zero_point.term() : e.Full({1}, 0, DTypeOf(integer));
    const Term scales = q.scale.Flatten();
    arguments = {x, scales,
                 zero_points.Flatten()
                     .Call("aten::expand_as", {scales})
                     .Call("aten::contiguous"),
                 x.shape || q.axis < 0 ? x.Axis(q.axis) : q.axis};
  }
  const auto [least, greatest] = RangeOf(integer);
  arguments.insert(arguments.end(), {least, greatest, DTypeOf(integer)});
  const std::string name =
      absl::StrCat("quantized_decomposed::", verb,
                   IsPerTensor(q) ? "_per_tensor" : "_per_channel");
  return may_fold ? e.Call(name, arguments) : e.Keep(name, arguments);
}

// Scales or zero points, in a shape that broadcasts to the tensor's.
Term Spread(const Operand& values, DType dtype, const Operand& x,
            const Quantization& q) {
  const Term wide = values.To(dtype);
  if (q.block_size == 0 && values.ElementCount() == 1) return wide.Reshape({});
  const int axis = x.Axis(q.axis);
  if (q.block_size == 0)
    return wide.Reshape(Joined({-1}, Ints(x.rank() - 1 - axis, 1)));
  if (q.block_size < 0) Damaged("its block_size is negative");
  const Term block =
      x.emitter()
          .Range(0, x.Size(axis))
          .Call("aten::div.Scalar_mode", {q.block_size, "floor"});
  return wide.Call("aten::index_select", {axis, block});
}

Quantization OfNode(const NodeCall& c) {
  return {c.input(1), c.optional(2), c.Integer("axis", 1),
          c.Integer("block_size")};
}

void QuantizeLinear(NodeCall& c) {
  c.ReturnOperand(Quantized(c.input(0), OfNode(c),
                            c.has(2)
                                ? c.input(2).type
                                : c.Type("output_dtype", ElementType::kUInt8)));
}

void DequantizeLinear(NodeCall& c) {
  const Operand y = Dequantized(c.input(0), OfNode(c));
  const ElementType type = c.Type("output_dtype", y.type);
  c.ReturnOperand({y.To(DTypeOf(type)), type, y.shape});
}

void DynamicQuantizeLinear(NodeCall& c) {
  const Operand& x = c.input(0);
  const Term least = x.Call("aten::min").Clamp(std::nullopt, 0);
  const Term range = x.Call("aten::max").Clamp(0, std::nullopt) - least;
  const Operand scale(range.With("aten::eq", 0).Where(1, range / UINT8_MAX),
                      x.type, Ints());
  const Operand zero_point((least / scale)
                               .Call("aten::neg")
                               .Call("aten::round")
                               .Clamp(0, UINT8_MAX)
                               .To(DType::kUInt8),
                           ElementType::kUInt8, Ints());
  c.outputs = {Quantized(x, {scale, zero_point}, zero_point.type), scale,
               zero_point};
}

constexpr Handler kHandlers[] = {
    {"DequantizeLinear", DequantizeLinear},
    {"DynamicQuantizeLinear", DynamicQuantizeLinear},
    {"QuantizeLinear", QuantizeLinear},
    {"com.microsoft.DequantizeLinear", DequantizeLinear},
    {"com.microsoft.QuantizeLinear", QuantizeLinear},
};

}  // namespace

Operand Quantized(const Operand& x, const Quantization& q, ElementType type) {
  if (IsFloating(type))
    Unsupported("Whittle cannot quantize to ", NameOf(type));
  if (SuitsPyTorch(q, x.type, type))
    return {CallPyTorch("quantize", x, q, type, /*may_fold=*/true), type,
            x.shape};
  const DType real = IsFloating(x.type) ? x.dtype() : DType::kFloat32;
  Term y = (x.To(real) / Spread(q.scale, real, x, q))
               .Call("aten::round")
               .To(DType::kFloat32);
  if (q.zero_point) y = y + Spread(q.zero_point, DType::kFloat32, x, q);
  return {y.Clamp(RangeOf(type).first, RangeOf(type).second).To(DTypeOf(type)),
          type, x.shape};
}

Operand Dequantized(const Operand& x, const Quantization& q) {
  const NodeCall* const dynamic = ProducerOf(x, "DynamicQuantizeLinear");
  if (dynamic != nullptr && ProducerOf(q.scale, dynamic->type, 1) == dynamic &&
      ProducerOf(q.zero_point, dynamic->type, 2) == dynamic)
    return DynamicallyRounded(dynamic->input(0));
  if (SuitsPyTorch(q, q.scale.type, x.type))
    return {CallPyTorch("dequantize", x, q, x.type, /*may_fold=*/false),
            q.scale.type, x.shape};
  Term y = x.To(DType::kFloat32);
  if (q.zero_point) y = y - Spread(q.zero_point, DType::kFloat32, x, q);
  const Operand real(y * Spread(q.scale, DType::kFloat32, x, q),
                     ElementType::kFloat);
  return {real.To(q.scale.dtype()), q.scale.type, x.shape};
}

Operand DynamicallyRounded(const Operand& x) {
  const std::vector<Term> chosen =
      x.CallForAll("quantized_decomposed::choose_qparams.tensor",
                   {0, UINT8_MAX, double{FLT_MIN}, DType::kUInt8});
  const Arguments range = {chosen[0], chosen[1], 0, UINT8_MAX, DType::kUInt8};
  return {
      x.Call("quantized_decomposed::quantize_per_tensor.tensor", range)
          .Call("quantized_decomposed::dequantize_per_tensor.tensor", range),
      x.type, x.shape};
}

Term TransposedQuantizedWeight(const Operand& matrix) {
  const graph::Node* const node = matrix.var()->producer();
  if (!matrix.HasRank(2) || node == nullptr ||
      !node->name.starts_with("quantized_decomposed::dequantize_") ||
      node->input(0)->constant() == nullptr)
    return {};
  Emitter& e = matrix.emitter();
  Arguments arguments;
  for (graph::Var* input : node->inputs())
    arguments.emplace_back(Term(e, input));
  arguments[0] =
      Term(e, node->input(0)).Transpose(0, 1).Call("aten::contiguous");
  constexpr int kAxis = 3;
  if (node->name.ends_with("per_channel"))
    arguments[kAxis] = 1 - Int(e, node->input(kAxis));
  return e.Keep(node->name, arguments);
}

Handlers QuantizationHandlers() { return kHandlers; }

}  // namespace whittle::compiler::onnx
