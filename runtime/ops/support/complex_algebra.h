#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_COMPLEX_ALGEBRA_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_COMPLEX_ALGEBRA_H_

#include "runtime/kernels/complex/complex_math.h"
#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/elementwise/binary.h"
#include "runtime/ops/support/complex_form.h"
#include "runtime/ops/support/map.h"

namespace whittle::ops {

// Arithmetic on parts, in the dtype of a call. Of two operands, at least one is
// a tensor.
class ComplexAlgebra {
 public:
  explicit ComplexAlgebra(const ComplexCall& complex)
      : call_(complex.call()), dtype_(complex.part_type()) {}

  Parts Times(const Parts& a, const Parts& b) const {
    return Product(call_, dtype_, a, b);
  }

  // a + alpha * b, where alpha is a number.
  Parts Plus(const Parts& a, const Parts& b, const Parts& alpha = {1}) const {
    if (alpha.is_complex()) return Plus(a, Times(b, alpha));
    return {
        Real(kernels::kAdd, {a.real, b.real, alpha.real}),
        Real(kernels::kAdd, {a.imag_or_zero(), b.imag_or_zero(), alpha.real})};
  }

  Parts Minus(const Parts& a, const Parts& b, const Parts& alpha) const {
    return Plus(a, b,
                {-alpha.real.real(),
                 alpha.is_complex() ? Value(-alpha.imag.real()) : Value()});
  }

  Parts Over(const Parts& a, const Parts& b) const {
    if (b.is_complex()) return Apply(kernels::kComplexDiv, a, b);
    return {Real(kernels::kDiv, {a.real, b.real}),
            Real(kernels::kDiv, {a.imag_or_zero(), b.real})};
  }

  Parts Apply(MapId kernel, const Parts& z) const {
    return {Real(kernel, {z.real, z.imag_or_zero(), 0}),
            Real(kernel, {z.real, z.imag_or_zero(), 1})};
  }

  Parts Apply(MapId kernel, const Parts& a, const Parts& b) const {
    const auto part = [&](int which) {
      return Real(kernel,
                  {a.real, a.imag_or_zero(), b.real, b.imag_or_zero(), which});
    };
    return {part(0), part(1)};
  }

  Value Size(const Parts& z) const {
    return Real(kernels::kHypot, {z.real, z.imag_or_zero()});
  }

 private:
  Value Real(MapId kernel, Operands inputs) const {
    return Map(call_, kernel, dtype_, inputs);
  }

  OperatorCall& call_;
  const DType dtype_;
};

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_COMPLEX_ALGEBRA_H_
