#include "runtime/ops/support/complex.h"

#include <cstring>

#include "runtime/kernels/complex/complex_copy.h"
#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/elementwise/binary.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/map.h"

namespace whittle::ops {
namespace {

// In the zero point, which a tensor that is not quantized has no use for.
constexpr int32_t kNumberMark = 1;

Dims StridesOfParts(const Tensor* tensor) {
  Dims strides;
  for (const int64_t stride : tensor->strides) strides.Append(2 * stride);
  return strides;
}

void CopyPart(OperatorCall& call, const Value& to, const Value& from) {
  if (from.tensor() != nullptr) {
    CopyInto(call, to.tensor(), from.tensor());
  } else {
    Fill(call, to.tensor(), from);
  }
}

}  // namespace

void RequireComplex(OperatorCall& call, DType dtype) {
  call.Launch(kernels::kComplexCopy, dtype, {}, {}, {});
}

Tensor* ViewAs(OperatorCall& call, const Tensor* base, DType dtype,
               const Dims& sizes, const Dims& strides, int64_t offset) {
  Tensor retyped = *base;
  retyped.dtype = dtype;
  return call.View(&retyped, sizes, strides, offset);
}

Parts PartsOf(OperatorCall& call, const Value& value) {
  const Tensor* const tensor = value.tensor();
  if (tensor == nullptr || !IsComplex(tensor->dtype)) return {value};
  const auto part = [&](int which) {
    return ViewAs(call, tensor, PartType(tensor->dtype), tensor->sizes,
                  StridesOfParts(tensor), 2 * tensor->offset + which);
  };
  return {part(0), part(1)};
}

Tensor* ViewedAsReal(OperatorCall& call, Tensor* tensor) {
  call.Check(IsComplex(tensor->dtype), "needs a complex tensor, not {}",
             tensor->dtype);
  Dims sizes = tensor->sizes;
  Dims strides = StridesOfParts(tensor);
  sizes.Append(2);
  strides.Append(1);
  return ViewAs(call, tensor, PartType(tensor->dtype), sizes, strides,
                2 * tensor->offset);
}

Tensor* ViewedAsComplex(OperatorCall& call, Tensor* tensor) {
  const DType dtype = ComplexType(tensor->dtype);
  const int last = tensor->rank() - 1;
  call.Check(
      tensor->dtype == PartType(dtype) && last >= 0 && tensor->sizes[last] == 2,
      "needs float32 or float64 with a last size of 2, not {} of shape {}",
      tensor->dtype, tensor->sizes);
  Dims sizes;
  Dims strides;
  bool paired = tensor->strides[last] == 1 && tensor->offset % 2 == 0;
  for (int dim = 0; dim < last; ++dim) {
    paired &= tensor->strides[dim] % 2 == 0 || tensor->sizes[dim] == 1;
    sizes.Append(tensor->sizes[dim]);
    strides.Append(tensor->strides[dim] / 2);
  }
  call.Check(paired,
             "strides {} at offset {} do not pair the parts; clone the tensor "
             "in contiguous_format first",
             tensor->strides, tensor->offset);
  RequireComplex(call, dtype);
  return ViewAs(call, tensor, dtype, sizes, strides, tensor->offset / 2);
}

Tensor* NewComplex(OperatorCall& call, DType dtype, const Dims& sizes,
                   const Dims& strides) {
  call.Check<ErrorCode::kUnsupported>(
      dtype != DType::kFloat16,
      "complex32 is not supported; convert the tensors to float32");
  RequireComplex(call, ComplexType(dtype));
  return call.NewTensor(ComplexType(dtype), sizes, strides);
}

void CopyParts(OperatorCall& call, Tensor* destination, const Parts& parts) {
  const Parts to = PartsOf(call, destination);
  CopyPart(call, to.real, parts.real);
  if (to.is_complex()) CopyPart(call, to.imag, parts.imag_or_zero());
}

Tensor* FromParts(OperatorCall& call, DType dtype, const Parts& parts) {
  const Tensor* const real = parts.real.tensor();
  Tensor* const out =
      NewComplex(call, dtype, real->sizes, PreservedStrides(real));
  CopyParts(call, out, parts);
  return out;
}

Parts Product(OperatorCall& call, DType dtype, const Parts& a, const Parts& b) {
  const auto times = [&](const Value& x, const Value& y) {
    return Map(call, kernels::kMul, dtype, {x, y});
  };
  Parts product = {times(a.real, b.real)};
  if (a.is_complex()) product.imag = times(a.imag, b.real);
  if (!b.is_complex()) return product;
  if (!a.is_complex()) return {product.real, times(a.real, b.imag)};
  return {
      Map(call, kernels::kAddcmul, dtype, {product.real, a.imag, b.imag, -1}),
      Map(call, kernels::kAddcmul, dtype, {product.imag, a.real, b.imag, 1})};
}

Value NewComplexNumber(ComplexNumber number, core::RunContext& context) {
  Value value = core::NewContiguousTensor(DType::kComplex128, {}, context);
  if (Tensor* const tensor = value.tensor()) {
    std::memcpy(tensor->data(), &number, sizeof(number));
    tensor->quantization.zero_point = kNumberMark;
  }
  return value;
}

bool IsMarkedAsNumber(const Tensor& tensor) {
  return tensor.dtype == DType::kComplex128 && tensor.rank() == 0 &&
         tensor.quantization.zero_point == kNumberMark;
}

// No kernel writes a number, so looking at one is not reading a tensor.
ComplexNumber ComplexNumberOf(const Value& value, core::Status& status) {
  ComplexNumber number = {value.real(), 0};
  const Tensor* const tensor = value.tensor();
  if (tensor != nullptr && tensor->dtype == DType::kComplex128 &&
      tensor->rank() == 0) {
    std::memcpy(&number, tensor->data(), sizeof(number));
  } else if (!value.is_number()) {
    status.Fail("needs a number, not this {}", core::KindName(value.kind()));
  }
  return number;
}

}  // namespace whittle::ops
