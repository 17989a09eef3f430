// Operators on weights that are plain tensors of integers, as torchao's are.

#include "runtime/kernels/quantized/integer_weights.h"

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/products.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/quantized.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

// float32 values. The last dimension of `scales` counts the groups in a row.
Tensor* DequantizedGroups(OperatorCall& call, Tensor* integers,
                          Tensor* zero_points, Tensor* scales, int64_t bits) {
  CheckPlain(call, integers, DType::kInt8, "the integers");
  CheckPlain(call, zero_points, DType::kInt8, "the zero points");
  call.Check(ComputeType(scales->dtype) == DType::kFloat32,
             "the scales must be float32, float16 or bfloat16, not {}",
             scales->dtype);
  call.Check(bits == 4 || bits == 8, "bits must be 4 or 8, not {}", bits);
  const int last = integers->rank() - 1;
  if (!call.Check(last >= 0, "the integers must have a dimension"))
    return scales;
  const int64_t row_bytes = integers->sizes[last];
  const int64_t groups = scales->rank() == last + 1 ? scales->sizes[last] : 0;
  Dims sizes = integers->sizes;
  sizes[last] = groups;
  if (!call.Check(groups > 0 && row_bytes % groups == 0 &&
                      scales->sizes == sizes &&
                      (zero_points == nullptr || zero_points->sizes == sizes),
                  "integers of shape {} do not fit scales of shape {}, or "
                  "their zero points",
                  integers->sizes, scales->sizes)) {
    return scales;
  }
  // The copy comes first: it fails for a view too large to have its size
  // doubled.
  integers = Contiguous(call, integers);
  if (!call.ok()) return scales;
  sizes[last] = row_bytes * (8 / bits);
  Tensor* const reals = call.NewTensor(DType::kFloat32, sizes);
  call.Launch(kernels::kDequantizeGroups, DType::kFloat32,
              {scales->numel(), row_bytes / groups, static_cast<int32_t>(bits)},
              {reals},
              {integers, Dense(call, scales, DType::kFloat32),
               Contiguous(call, zero_points)});
  return reals;
}

}  // namespace

void DequantizeGroups(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kIntegers, kZeroPoints, kScales, kBits);
  Tensor* const scales = call.tensor(kScales);
  Tensor* const reals =
      DequantizedGroups(call, call.tensor(kIntegers), call.tensor(kZeroPoints),
                        scales, call.integer(kBits));
  call.Return(Convert(call, reals, scales->dtype));
}

void WeightInt8PackMm(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kMat2, kScales);
  Tensor* const input = call.tensor(kSelf);
  Tensor* const scales = call.tensor(kScales);
  CheckSameDType(call, input, scales);
  if (!call.Check(input->rank() == 2 && scales->rank() == 1,
                  "expected a matrix and a vector of scales, not shapes {} "
                  "and {}",
                  input->sizes, scales->sizes)) {
    return;
  }
  Tensor* const weight = DequantizedGroups(call, call.tensor(kMat2), nullptr,
                                           Unsqueezed(call, scales, 1), 8);
  if (!call.ok()) return;
  Tensor* const product =
      ApplyLinear(call, Convert(call, input, DType::kFloat32), weight, nullptr);
  call.Return(Convert(call, product, input->dtype));
}

void IntMm(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kMat2);
  Tensor* const left = call.tensor(kSelf);
  Tensor* const right = call.tensor(kMat2);
  const bool is_signed = left->dtype != DType::kUInt8;
  CheckPlain(call, left, is_signed ? DType::kInt8 : DType::kUInt8, "self");
  CheckPlain(call, right, DType::kInt8, "mat2");
  if (!call.Check(left->rank() == 2 && right->rank() == 2 &&
                      left->sizes[1] == right->sizes[0],
                  "shapes {} and {} cannot be multiplied", left->sizes,
                  right->sizes)) {
    return;
  }
  Tensor* const out =
      call.NewTensor(DType::kInt32, {left->sizes[0], right->sizes[1]});
  // A layer passes its weight transposed, so this needs no copy of it.
  call.Launch(kernels::kByteProduct, DType::kInt32,
              {left->sizes[0], right->sizes[1], left->sizes[1], is_signed},
              {out},
              {Contiguous(call, left),
               Contiguous(call, Transposed(call, right, 0, 1))});
  call.Return(out);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(DequantizeGroups),
     DTypeRule::kLast,
     {&kernels::kDequantizeGroups},
     "whittle::dequantize_groups(Tensor integers, Tensor? zero_points, Tensor "
     "scales, int bits) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(WeightInt8PackMm),
     DTypeRule::kFirst,
     {&kernels::kDequantizeGroups, &kernels::kMatMul},
     "aten::_weight_int8pack_mm(Tensor self, Tensor mat2, Tensor scales) -> "
     "Tensor",
     kContraction,
     {.shape = ShapeRule::kMatrix, .input = InputDType::kFloating}},
    {WHITTLE_FUNCTION(IntMm),
     DTypeRule::kQuantized,
     {&kernels::kByteProduct},
     "aten::_int_mm(Tensor self, Tensor mat2) -> Tensor",
     kPure,
     {.results = {Gives::kWorkingOrAlso},
      .also = SetOf(DType::kInt32),
      .shape = ShapeRule::kMatrix}},
};
WHITTLE_OPERATOR_FAMILY(integer_weights, kOperators);

}  // namespace whittle::ops
