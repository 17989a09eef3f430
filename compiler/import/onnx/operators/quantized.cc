// Operators on quantized tensors. Most become dequantize, the operator on reals
// and quantize, which the optimizer joins into one integer kernel.

#include <optional>

#include "compiler/import/onnx/operators/families.h"
#include "compiler/import/onnx/support/packed_integers.h"

namespace whittle::compiler::onnx {
namespace {

// The input that its scale and zero point follow.
Operand Reals(const NodeCall& c, size_t index, int64_t axis = 1) {
  return Dequantized(c.input(index),
                     {c.input(index + 1), c.optional(index + 2), axis});
}

// The input `scale` and the next describe the output.
void ReturnQuantized(NodeCall& c, const Operand& y, size_t scale,
                     ElementType otherwise) {
  const Operand& zero_point = c.optional(scale + 1);
  c.ReturnOperand(Quantized(y, {c.input(scale), zero_point},
                            zero_point ? zero_point.type : otherwise));
}

Operand RealLike(const Term& y, const Operand& model) {
  return {y, ElementType::kFloat, model.shape};
}

// A bias has the product of the input's scale and the weight's.
Term RealBias(const Operand& bias, const Operand& input_scale,
              const Operand& weight_scale) {
  return bias ? bias.To(DType::kFloat32) *
                    (input_scale.Flatten() * weight_scale.Flatten())
              : Term();
}

void QLinearConv(NodeCall& c) {
  const Term bias = RealBias(c.optional(8), c.input(1), c.input(4));
  ReturnQuantized(c, Convolved(c, Reals(c, 0), Reals(c, 3, 0), bias), 6,
                  c.input(0).type);
}

// In float32 whatever the scales are, since it stands for exact sums.
Operand Float32Reals(const NodeCall& c, size_t index, int64_t axis) {
  const Operand& scale = c.input(index + 1);
  return Dequantized(c.input(index), {{scale.To(DType::kFloat32),
                                       ElementType::kFloat, scale.shape},
                                      c.optional(index + 2),
                                      axis});
}

void QLinearMatMul(NodeCall& c) {
  const Operand a = Float32Reals(c, 0, -2);
  const Operand b = Float32Reals(c, 3, -1);
  ReturnQuantized(c, {Multiplied(a, b), a.type}, 6, c.input(0).type);
  c.InferAs("MatMul", {a, b});
}

void QGemm(NodeCall& c) {
  Operand bias;
  if (c.has(6))
    bias = RealLike(
        RealBias(c.input(6), c.input(1), c.input(4)) * c.Real("alpha", 1),
        c.input(6));
  const Operand y =
      GemmOf(c, Reals(c, 0), Reals(c, 3, c.Flag("transB") ? 0 : 1), bias);
  c.has(7) ? ReturnQuantized(c, y, 7, c.input(0).type) : c.ReturnOperand(y);
}

template <bool kMultiplies>
void QLinearBinary(NodeCall& c) {
  const Operand a = Reals(c, 0);
  const Operand b = Reals(c, 3);
  ReturnQuantized(c, {kMultiplies ? a * b : a + b, a.type}, 6, c.input(0).type);
  c.InferAs("Add", {a, b});
}

void ReturnMapped(NodeCall& c, const Term& y) {
  ReturnQuantized(c, RealLike(y, c.input(0)), 3, c.input(0).type);
}

void QLinearSigmoid(NodeCall& c) {
  ReturnMapped(c, Reals(c, 0).Call("aten::sigmoid"));
}

void QLinearLeakyRelu(NodeCall& c) {
  ReturnMapped(c,
               Reals(c, 0).Call("aten::leaky_relu", {c.Real("alpha", 0.01)}));
}

void QLinearSoftmax(NodeCall& c) {
  const Operand x = Reals(c, 0);
  const int64_t axis = c.Integer("axis", -1);
  ReturnMapped(c, c.Integer("opset") >= 13 || axis == -1
                      ? x.Call("aten::softmax.int", {axis})
                      : x.Flatten(axis)
                            .Call("aten::softmax.int", {-1})
                            .Call("aten::reshape_as", {x}));
}

Operand Moved(const Operand& x, int from, int to) {
  Ints shape = x.sizes();
  const Int size = x.Size(from);
  shape.erase(shape.begin() + x.Axis(from));
  shape.insert(shape.begin() + x.Axis(to), size);
  return {x.Call("aten::movedim.int", {from, to}), x.type, shape};
}

template <bool kGlobal>
void QLinearAveragePool(NodeCall& c) {
  const bool is_last = c.Flag("channels_last");
  const Operand x = is_last ? Moved(Reals(c, 0), -1, 1) : Reals(c, 0);
  const Operand y = kGlobal ? GloballyAveraged(x) : Averaged(c, x);
  ReturnQuantized(c, is_last ? Moved(y, 1, -1) : y, 3, c.input(0).type);
}

void QLinearConcat(NodeCall& c) {
  Operands parts;
  for (size_t i = 2; i < c.inputs.size(); i += 3) parts.push_back(Reals(c, i));
  const ElementType type = c.input(2).type;
  ReturnQuantized(
      c,
      {c.emitter.Cat({parts.begin(), parts.end()}, c.Integer("axis")),
       ElementType::kFloat},
      0, type);
  c.InferAs("Concat", parts);
}

void QLinearWhere(NodeCall& c) {
  const Operand a = Reals(c, 1);
  const Operand b = Reals(c, 4);
  ReturnQuantized(c, {c.input(0).Where(a, b), a.type}, 7, c.input(1).type);
  c.InferAs("Where", {c.input(0), a, b});
}

void ReturnProduct(NodeCall& c, const Operand& a, const Operand& b,
                   const Operand& bias) {
  const Term y = Multiplied(a, b);
  c.ReturnOperand({bias ? y + bias : y, a.type});
  c.InferAs("MatMul", {a, b});
}

void DynamicQuantizeMatMul(NodeCall& c) {
  ReturnProduct(c, DynamicallyRounded(c.input(0)), Reals(c, 1, -1),
                c.optional(4));
}

void MatMulIntegerToFloat(NodeCall& c) {
  ReturnProduct(c, Dequantized(c.input(0), {c.input(2), c.optional(4), -1}),
                Dequantized(c.input(1), {c.input(3), c.optional(5), -1}),
                c.optional(6));
}

// Each row of the weight is in blocks, which have a scale and a zero point.
void MatMulNBits(NodeCall& c) {
  const Operand& a = c.input(0);
  const int64_t bits = c.Integer("bits", 4);
  const int64_t block = c.Integer("block_size");
  if ((bits != 2 && bits != 4 && bits != 8) || block < 1 || c.has(4))
    Unsupported("Whittle has it for 2, 4 and 8 bits, and without g_idx");
  const Int rows = c.Integer("N");
  const Int blocks = CeilDiv(c.Integer("K"), block);
  const auto unpacked = [&](const Operand& bytes) {
    const Term dense = bytes.Call("aten::contiguous");
    if (bytes.type != ElementType::kUInt8 || dense.constant() == nullptr)
      Unsupported("its weight must be a constant");
    const int64_t count = dense.constant()->numel() * 8 / bits;
    return c.emitter
        .TermOf(UnpackIntegers({dense.constant()->data(),
                                static_cast<size_t>(dense.constant()->numel())},
                               static_cast<int>(bits), DType::kUInt8, {count}))
        .Reshape({rows, -1});
  };
  Argument zero_points = 1 << (bits - 1);
  if (c.has(3)) {
    zero_points = (IsFloating(c.input(3).type) ? c.input(3).Reshape({rows, -1})
                                               : unpacked(c.input(3)))
                      .Narrow(1, 0, blocks)
                      .Unsqueeze(2)
                      .To(a.dtype());
  }
  const Term weight =
      ((unpacked(c.input(1)).Unflatten(1, {blocks, block}).To(a.dtype()) -
        zero_points) *
       c.input(2).Reshape({rows, blocks, 1}))
          .Flatten(1)
          .Narrow(1, 0, c.Integer("K"));
  std::optional<Ints> shape = a.shape;
  if (shape) (*shape)[a.Axis(-1)] = rows;
  c.ReturnOperand(
      {a.Call("aten::linear", {weight, c.optional(5)}), a.type, shape});
}

// The input less its zero point, which is followed by that many axes.
Operand Centred(const NodeCall& c, size_t index, ElementType type,
                int trailing_axes) {
  const Operand& x = c.input(index);
  const Operand& zero_point = c.optional(index + 2);
  Term y = x.To(DTypeOf(type));
  if (zero_point) {
    const bool is_vector =
        zero_point.HasRank(1) && zero_point.ElementCount() != 1;
    y = y - (is_vector
                 ? zero_point.Reshape(Joined({-1}, Ints(trailing_axes, 1)))
                 : zero_point.term())
                .To(DTypeOf(type));
  }
  return {y, type, x.shape};
}

void MatMulInteger(NodeCall& c) {
  c.Return(Multiplied(Centred(c, 0, ElementType::kInt32, 1),
                      Centred(c, 1, ElementType::kInt32, 0)));
}

void ConvInteger(NodeCall& c) {
  const Operand y =
      Convolved(c, Centred(c, 0, ElementType::kInt64, 0),
                Centred(c, 1, ElementType::kInt64, c.input(1).rank() - 1), {});
  c.ReturnOperand({y.To(DType::kInt32), ElementType::kInt32, y.shape});
}

// Whether multiplying the layer's output by it scales each channel.
bool ScalesChannels(const Operand& scale, const Operand& weight,
                    bool convolves) {
  if (scale.constant() == nullptr || scale.rank() > weight.rank()) return false;
  if (scale.ElementCount() == 1) return true;
  const int behind = convolves ? weight.rank() - 2 : 0;
  return scale.rank() > behind &&
         scale.ElementCount() == scale.FixedSize(-1 - behind) &&
         scale.ElementCount() == weight.FixedSize(convolves ? 0 : -1);
}

// `sums * scales`, where they are Cast(layer(x, w)) and x's scale times w's. A
// bias that is quantized at run time is added to the layer before the Cast.
bool FuseScaledSums(NodeCall& c, const Operand& sums, const Operand& scales) {
  const NodeCall* const cast = ProducerOf(sums, "Cast");
  const NodeCall* const product = ProducerOf(scales, "Mul");
  if (cast == nullptr || product == nullptr || sums.type != ElementType::kFloat)
    return false;
  const NodeCall* const biased = ProducerOf(cast->input(0), "Add");
  const Operand& products = (biased != nullptr ? biased : cast)->input(0);
  const NodeCall* const conv = ProducerOf(products, "ConvInteger");
  const NodeCall* const layer =
      conv != nullptr ? conv : ProducerOf(products, "MatMulInteger");
  if (layer == nullptr) return false;
  const int first = product->input(0).constant() != nullptr ? 1 : 0;
  const Operand& input_scale = product->input(first);
  const Operand& weight_scale = product->input(1 - first);
  const Operand& weight = layer->input(1);
  if (!input_scale.HasRank(0) || weight.constant() == nullptr ||
      weight.rank() < 2 || layer->optional(2).ElementCount().value_or(1) != 1 ||
      (layer->has(3) && layer->input(3).ElementCount() != 1 &&
       layer->input(3).ElementCount() != weight_scale.ElementCount()) ||
      !ScalesChannels(weight_scale, weight, conv != nullptr))
    return false;
  const Operand x =
      Dequantized(layer->input(0), {input_scale, layer->optional(2)});
  const Operand w = Dequantized(
      weight, {weight_scale, layer->optional(3), conv != nullptr ? 0 : -1});
  const Term y =
      conv != nullptr ? Convolved(*conv, x, w, {}) : Multiplied(x, w);
  c.Return(biased != nullptr ? y + biased->input(1).To(DType::kFloat32) * scales
                             : y);
  return true;
}

constexpr Handler kHandlers[] = {
    {"ConvInteger", ConvInteger},
    {"MatMulInteger", MatMulInteger},
    {"QLinearConv", QLinearConv},
    {"QLinearMatMul", QLinearMatMul},
    {"com.microsoft.DynamicQuantizeMatMul", DynamicQuantizeMatMul},
    {"com.microsoft.MatMulIntegerToFloat", MatMulIntegerToFloat},
    {"com.microsoft.MatMulNBits", MatMulNBits},
    {"com.microsoft.QGemm", QGemm},
    {"com.microsoft.QLinearAdd", QLinearBinary<false>},
    {"com.microsoft.QLinearAveragePool", QLinearAveragePool<false>},
    {"com.microsoft.QLinearConcat", QLinearConcat},
    {"com.microsoft.QLinearGlobalAveragePool", QLinearAveragePool<true>},
    {"com.microsoft.QLinearLeakyRelu", QLinearLeakyRelu},
    {"com.microsoft.QLinearMul", QLinearBinary<true>},
    {"com.microsoft.QLinearSigmoid", QLinearSigmoid},
    {"com.microsoft.QLinearSoftmax", QLinearSoftmax},
    {"com.microsoft.QLinearWhere", QLinearWhere},
};

}  // namespace

// ONNX Runtime's quantize_dynamic spells each layer with five nodes.
bool FuseDynamicLayer(NodeCall& c) {
  return c.type == "Mul" && (FuseScaledSums(c, c.input(0), c.input(1)) ||
                             FuseScaledSums(c, c.input(1), c.input(0)));
}

Handlers QuantizedHandlers() { return kHandlers; }

}  // namespace whittle::compiler::onnx
