// Complex values as their real and imaginary parts. Those of a tensor are real,
// strided views of it, so that ordinary kernels do most of the work.
//
// A complex number, as opposed to a tensor, is a complex128 tensor without
// dimensions that stands where a schema has a Scalar or a complex.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_COMPLEX_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_COMPLEX_H_

#include <cstdint>

#include "runtime/ops/support/declaration.h"

namespace whittle::ops {

// Whether one of PyTorch's ScalarType numbers is a complex DType.
constexpr bool IsComplexType(int64_t number) {
  return number == static_cast<int>(DType::kComplex64) ||
         number == static_cast<int>(DType::kComplex128);
}

// Each is a real tensor or a number. A real value has None for `imag`.
struct Parts {
  bool is_complex() const { return !imag.is_none(); }
  Value imag_or_zero() const { return is_complex() ? imag : Value(0.0); }

  Value real;
  Value imag;
};

// Comes before an operator makes a complex tensor. It fails in a runtime that
// has none, whose other operators would not refuse it.
void RequireComplex(OperatorCall& call, DType dtype);

// The bytes of `base` as another dtype, whose elements the rest count.
Tensor* ViewAs(OperatorCall& call, const Tensor* base, DType dtype,
               const Dims& sizes, const Dims& strides, int64_t offset);

// Of a tensor. Any other value is its own real part.
Parts PartsOf(OperatorCall& call, const Value& value);

// torch.view_as_real and torch.view_as_complex.
Tensor* ViewedAsReal(OperatorCall& call, Tensor* tensor);
Tensor* ViewedAsComplex(OperatorCall& call, Tensor* tensor);

// A tensor of the complex dtype that holds `dtype`.
Tensor* NewComplex(OperatorCall& call, DType dtype, const Dims& sizes,
                   const Dims& strides);

// Broadcasts and casts the parts into a tensor. A real one takes the real part.
void CopyParts(OperatorCall& call, Tensor* destination, const Parts& parts);

// A new complex tensor, laid out like the real part, which must be a tensor.
Tensor* FromParts(OperatorCall& call, DType dtype, const Parts& parts);

// The parts of a product, at a real dtype. At least one factor must be a
// tensor. kMul and kAddcmul.
Parts Product(OperatorCall& call, DType dtype, const Parts& a, const Parts& b);

// Complex numbers.

struct ComplexNumber {
  double real;
  double imag;
};

// Gives None after failing `context`.
Value NewComplexNumber(ComplexNumber number, core::RunContext& context);
// Whether NewComplexNumber made it, so that a file should hold it as a number.
bool IsMarkedAsNumber(const Tensor& tensor);
// Of any number, real or complex. Fails for anything else.
ComplexNumber ComplexNumberOf(const Value& value, core::Status& status);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_COMPLEX_H_
