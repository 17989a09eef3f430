// Sums, products and concatenations of quantized tensors.

#include <bit>
#include <cmath>

#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/gemm/matmul.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/elements.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/quantized.h"

namespace whittle::ops {

WHITTLE_ARGUMENTS(kQa, kQb);

void Cat(OperatorCall& call);
void Matmul(OperatorCall& call);

namespace {

Quantization CheckPair(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kQa, kQb, kScale);
  CheckPerTensor(call, call.tensor(kQb));
  call.Check(call.tensor(kQa)->quantization.type ==
                 call.tensor(kQb)->quantization.type,
             "both tensors must have one quantized dtype");
  return OutputQuantization(call, call.tensor(kQa), kScale);
}

float ScaleOf(const Tensor* tensor) {
  return static_cast<float>(tensor->quantization.scale);
}

// Gives null for the tensors and scales that QNNPACK does not add.
Tensor* AddInFixedPoint(OperatorCall& call, const Quantization& as, bool relu) {
  Tensor* const a = call.tensor(kQa);
  Tensor* const b = call.tensor(kQb);
  const float a_ratio = ScaleOf(a) / static_cast<float>(as.scale);
  const float b_ratio = ScaleOf(b) / static_cast<float>(as.scale);
  const float smaller = a_ratio < b_ratio ? a_ratio : b_ratio;
  const float larger = a_ratio < b_ratio ? b_ratio : a_ratio;
  if (as.type != QuantizedType::kUInt8 || !(a->sizes == b->sizes) ||
      smaller < 0x1p-14F || larger >= 0x1p8F || larger < 0x1p-10F) {
    return nullptr;
  }
  // The larger factor gets 22 bits.
  const int shift = 21 - ((std::bit_cast<int32_t>(larger) >> 23) - 127);
  const auto fixed = [shift](float ratio) {
    return kernels::RoundWithin(ratio * static_cast<float>(1U << shift), 0,
                                0x1p22F);
  };
  const int32_t offset = -fixed(a_ratio) * a->quantization.zero_point -
                         fixed(b_ratio) * b->quantization.zero_point;
  const MemoryFormat format = SuggestedFormat(a);
  Tensor* const out =
      call.NewTensor(a->dtype, a->sizes, StridesIn(format, a->sizes));
  call.Launch(kernels::kQuantizedAdd, DType::kFloat32,
              {out->numel(), fixed(a_ratio), fixed(b_ratio), offset, shift,
               as.zero_point, relu ? as.zero_point : 0},
              {out}, {DenseIn(call, a, format), DenseIn(call, b, format)});
  return Mark(out, as);
}

// PyTorch lays these results out as the first argument suggests.
void ReturnLikeFirst(OperatorCall& call, const Tensor* first, Tensor* result) {
  const MemoryFormat format = result->rank() == first->rank()
                                  ? SuggestedFormat(first)
                                  : MemoryFormat::kContiguous;
  call.Return(DenseIn(call, result, format));
}

void AddTensors(OperatorCall& call, bool relu) {
  const Quantization as = CheckPair(call);
  if (!call.ok()) return;
  if (Tensor* const sum = AddInFixedPoint(call, as, relu))
    return call.Return(sum);
  Tensor* const reals = Map(call, kernels::kAdd, DType::kFloat32,
                            {Dequantized(call, call.tensor(kQa)),
                             Dequantized(call, call.tensor(kQb)), 1});
  ReturnLikeFirst(call, call.tensor(kQa), Quantized(call, reals, as, relu));
}

// The factor that takes products of the two arguments' steps to the result's.
float ProductFactor(OperatorCall& call, const Quantization& as) {
  return ScaleOf(call.tensor(kQa)) * ScaleOf(call.tensor(kQb)) *
         (1 / static_cast<float>(as.scale));
}

void MultiplyTensors(OperatorCall& call, bool relu) {
  const Quantization as = CheckPair(call);
  Tensor* const steps =
      Map(call, kernels::kMul, DType::kFloat32,
          {StepsOf(call, call.tensor(kQa)), StepsOf(call, call.tensor(kQb))});
  ReturnLikeFirst(call, call.tensor(kQa),
                  FromSteps(call, steps, ProductFactor(call, as), as, relu));
}

// The operands of an operator with a number, which may come first, or be in a
// tensor.
struct WithNumber {
  WHITTLE_ARGUMENTS(kQaOrB, kBOrQa);

  explicit WithNumber(OperatorCall& call)
      : tensor(call.tensor(call.arg(kQaOrB).is_number() ? kBOrQa : kQaOrB)),
        number((call.arg(kQaOrB).is_number() ? call.arg(kQaOrB)
                : call.arg(kBOrQa).is_number()
                    ? call.arg(kBOrQa)
                    : ReadItem(call, call.tensor(kBOrQa)))
                   .real()),
        least(LeastOf(IntegerTypeOf(tensor->quantization.type))),
        greatest(GreatestOf(IntegerTypeOf(tensor->quantization.type))) {
    CheckPerTensor(call, tensor);
  }

  Tensor* tensor;
  double number;
  double least;
  double greatest;
};

// It moves the zero point. If that leaves the type's range, the scale grows
// until the range reaches it.
void AddNumber(OperatorCall& call, bool relu) {
  const auto [tensor, number, least, greatest] = WithNumber(call);
  const Quantization& own = tensor->quantization;
  const double zero = own.zero_point - std::nearbyint(number / own.scale);
  if (!call.Check(std::fabs(zero) < 0x1p30, "the number is too large to add"))
    return;
  const double low = zero < least ? zero : least;
  const double high = zero > greatest ? zero : greatest;
  const double kept = zero < least ? least : zero > greatest ? greatest : zero;
  const Quantization as = PerTensor(
      call.status(), own.type, (high - low) / (greatest - least) * own.scale,
      static_cast<int64_t>(kept));
  Tensor* const moved =
      Mark(call.View(tensor, tensor->sizes, tensor->strides, tensor->offset),
           {1, static_cast<int32_t>(zero), own.type});
  const float factor =
      kept == zero ? 1 : ScaleOf(tensor) * (1 / static_cast<float>(as.scale));
  ReturnLikeFirst(call, tensor,
                  FromSteps(call, StepsOf(call, moved), factor, as, relu));
}

// It changes the scale, and for a negative number mirrors the integers.
void MultiplyByNumber(OperatorCall& call, bool relu) {
  const auto [tensor, number, least, greatest] = WithNumber(call);
  const Quantization& own = tensor->quantization;
  const double zero = number > 0   ? own.zero_point
                      : number < 0 ? greatest + least - own.zero_point
                                   : 0;
  const Quantization as = PerTensor(
      call.status(), own.type, number != 0 ? std::fabs(number) * own.scale : 1,
      static_cast<int64_t>(zero));
  const float sign = number > 0 ? 1.0F : number < 0 ? -1.0F : 0.0F;
  ReturnLikeFirst(call, tensor,
                  FromSteps(call, StepsOf(call, tensor), sign, as, relu));
}

void Concatenate(OperatorCall& call, bool relu) {
  WHITTLE_ARGUMENTS(kQx, kDim, kScale, kZeroPoint);
  const Value& tensors = call.arg(kQx);
  if (!call.Check(tensors.size() > 0, "needs at least one tensor")) return;
  const Quantization& first = tensors[0].tensor()->quantization;
  const Value reals = call.NewList();
  for (int64_t i = 0; i < tensors.size(); ++i)
    call.Append(reals, Dequantized(call, tensors[i].tensor()));
  const Quantization as =
      PerTensor(call.status(), first.type, call.real(kScale, first.scale),
                call.integer(kZeroPoint, first.zero_point));
  call.Return(Quantized(call, call.RunOn(Cat, {reals, call.arg(kDim)}).tensor(),
                        as, relu));
}

}  // namespace

void QuantizedAdd(OperatorCall& call) { AddTensors(call, false); }
void QuantizedAddRelu(OperatorCall& call) { AddTensors(call, true); }
void QuantizedMul(OperatorCall& call) { MultiplyTensors(call, false); }
void QuantizedMulRelu(OperatorCall& call) { MultiplyTensors(call, true); }
void QuantizedAddNumber(OperatorCall& call) { AddNumber(call, false); }
void QuantizedAddNumberRelu(OperatorCall& call) { AddNumber(call, true); }
void QuantizedMulNumber(OperatorCall& call) { MultiplyByNumber(call, false); }
void QuantizedMulNumberRelu(OperatorCall& call) {
  MultiplyByNumber(call, true);
}
void QuantizedCat(OperatorCall& call) { Concatenate(call, false); }
void QuantizedCatRelu(OperatorCall& call) { Concatenate(call, true); }

void QuantizedMatmul(OperatorCall& call) {
  const Quantization as = CheckPair(call);
  const Value steps = call.RunOn(Matmul, {StepsOf(call, call.tensor(kQa)),
                                          StepsOf(call, call.tensor(kQb))});
  call.Return(FromSteps(call, steps.tensor(), ProductFactor(call, as), as));
}

#define WHITTLE_PAIR_ARGUMENTS \
  "(Tensor qa, Tensor qb, float scale, int zero_point) -> Tensor qc"
#define WHITTLE_CAT_ARGUMENTS \
  "(Tensor[] qx, int dim, float? scale, int? zero_point) -> Tensor"
#define WHITTLE_WITH_NUMBER(function, name, suffix)                          \
  {WHITTLE_FUNCTION(function),                                               \
   DTypeRule::kQuantized,                                                    \
   {&kernels::kQuantize, &kernels::kDequantize},                             \
   "quantized::" name suffix                                                 \
   ".Scalar(Tensor qa, Scalar b) -> Tensor qc;"                              \
   "quantized::" name suffix                                                 \
   ".Scalar2(Scalar b, Tensor qa) -> Tensor qc;"                             \
   "quantized::" name "_scalar" suffix "(Tensor qa, Scalar b) -> Tensor qc", \
   kPure}
constexpr Traits kReadsData = {.reads_data = true};
#define WHITTLE_WITH_ITEM(function, name)                                 \
  {WHITTLE_FUNCTION(function),                                            \
   DTypeRule::kQuantized,                                                 \
   {&kernels::kQuantize, &kernels::kDequantize},                          \
   "quantized::" name "_scalar.Tensor(Tensor qa, Tensor b) -> Tensor qc", \
   kPure,                                                                 \
   kReadsData}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(QuantizedAdd),
     DTypeRule::kQuantized,
     {&kernels::kQuantizedAdd, &kernels::kAdd, &kernels::kQuantize,
      &kernels::kDequantize},
     "quantized::add" WHITTLE_PAIR_ARGUMENTS,
     kPure},
    {WHITTLE_FUNCTION(QuantizedAddRelu),
     DTypeRule::kQuantized,
     {&kernels::kQuantizedAdd, &kernels::kAdd, &kernels::kQuantize,
      &kernels::kDequantize},
     "quantized::add_relu" WHITTLE_PAIR_ARGUMENTS,
     kPure},
    {WHITTLE_FUNCTION(QuantizedMul),
     DTypeRule::kQuantized,
     {&kernels::kMul, &kernels::kQuantize, &kernels::kDequantize},
     "quantized::mul" WHITTLE_PAIR_ARGUMENTS,
     kPure},
    {WHITTLE_FUNCTION(QuantizedMulRelu),
     DTypeRule::kQuantized,
     {&kernels::kMul, &kernels::kQuantize, &kernels::kDequantize},
     "quantized::mul_relu" WHITTLE_PAIR_ARGUMENTS,
     kPure},
    {WHITTLE_FUNCTION(QuantizedMatmul),
     DTypeRule::kQuantized,
     {&kernels::kMatMul, &kernels::kQuantize, &kernels::kDequantize},
     "quantized::matmul" WHITTLE_PAIR_ARGUMENTS,
     kPure},
    WHITTLE_WITH_NUMBER(QuantizedAddNumber, "add", ""),
    WHITTLE_WITH_NUMBER(QuantizedAddNumberRelu, "add", "_relu"),
    WHITTLE_WITH_NUMBER(QuantizedMulNumber, "mul", ""),
    WHITTLE_WITH_NUMBER(QuantizedMulNumberRelu, "mul", "_relu"),
    WHITTLE_WITH_ITEM(QuantizedAddNumber, "add"),
    WHITTLE_WITH_ITEM(QuantizedMulNumber, "mul"),
    {WHITTLE_FUNCTION(QuantizedCat),
     DTypeRule::kQuantized,
     {&kernels::kQuantize, &kernels::kDequantize},
     "quantized::cat" WHITTLE_CAT_ARGUMENTS,
     kPure},
    {WHITTLE_FUNCTION(QuantizedCatRelu),
     DTypeRule::kQuantized,
     {&kernels::kQuantize, &kernels::kDequantize},
     "quantized::cat_relu" WHITTLE_CAT_ARGUMENTS,
     kPure},
};
WHITTLE_OPERATOR_FAMILY(quantized_arithmetic, kOperators);

}  // namespace whittle::ops
