// TorchScript's arithmetic on complex numbers, as in -2j * math.pi * k.

#include <cmath>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/complex.h"
#include "runtime/ops/support/declaration.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kA, kB);

ComplexNumber NumberAt(OperatorCall& call, ArgumentIndex index) {
  return ComplexNumberOf(call.arg(index), call.status());
}

void ReturnNumber(OperatorCall& call, double real, double imag) {
  RequireComplex(call, DType::kComplex128);
  call.Return(NewComplexNumber({real, imag}, call.context()));
}

}  // namespace

void MakeComplexNumber(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kX, kY);
  ReturnNumber(call, call.real(kX), call.real(kY));
}

void AddComplexNumbers(OperatorCall& call) {
  const ComplexNumber a = NumberAt(call, kA);
  const ComplexNumber b = NumberAt(call, kB);
  ReturnNumber(call, a.real + b.real, a.imag + b.imag);
}

void SubtractComplexNumbers(OperatorCall& call) {
  const ComplexNumber a = NumberAt(call, kA);
  const ComplexNumber b = NumberAt(call, kB);
  ReturnNumber(call, a.real - b.real, a.imag - b.imag);
}

void MultiplyComplexNumbers(OperatorCall& call) {
  const auto [a, b] = NumberAt(call, kA);
  const auto [c, d] = NumberAt(call, kB);
  ReturnNumber(call, a * c - b * d, a * d + b * c);
}

void DivideComplexNumbers(OperatorCall& call) {
  const auto [a, b] = NumberAt(call, kA);
  const auto [c, d] = NumberAt(call, kB);
  // Twice by the size, as its square could overflow.
  const double size = std::hypot(c, d);
  ReturnNumber(call, (a * (c / size) + b * (d / size)) / size,
               (b * (c / size) - a * (d / size)) / size);
}

void NegateComplexNumber(OperatorCall& call) {
  const ComplexNumber a = NumberAt(call, kA);
  ReturnNumber(call, -a.real, -a.imag);
}

#define WHITTLE_COMPLEX_PAIRS(name)                \
  "aten::" name                                    \
  ".complex(complex a, complex b) -> complex;"     \
  "aten::" name                                    \
  ".int_complex(int a, complex b) -> complex;"     \
  "aten::" name                                    \
  ".complex_int(complex a, int b) -> complex;"     \
  "aten::" name                                    \
  ".float_complex(float a, complex b) -> complex;" \
  "aten::" name ".complex_float(complex a, float b) -> complex"

constexpr Traits kGivesNumber = {.results = {Gives::kComplex},
                                 .takes_complex = true};

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(MakeComplexNumber),
     DTypeRule::kNone,
     {},
     "aten::Complex.int_int(int x, int y) -> complex;"
     "aten::Complex.int_float(int x, float y) -> complex;"
     "aten::Complex.float_int(float x, int y) -> complex;"
     "aten::Complex.float_float(float x, float y) -> complex",
     kPure,
     kGivesNumber},
    {WHITTLE_FUNCTION(AddComplexNumbers),
     DTypeRule::kNone,
     {},
     WHITTLE_COMPLEX_PAIRS("add"),
     kPure,
     kGivesNumber},
    {WHITTLE_FUNCTION(SubtractComplexNumbers),
     DTypeRule::kNone,
     {},
     WHITTLE_COMPLEX_PAIRS("sub"),
     kPure,
     kGivesNumber},
    {WHITTLE_FUNCTION(MultiplyComplexNumbers),
     DTypeRule::kNone,
     {},
     WHITTLE_COMPLEX_PAIRS("mul"),
     kPure,
     kGivesNumber},
    {WHITTLE_FUNCTION(DivideComplexNumbers),
     DTypeRule::kNone,
     {},
     "aten::div.complex(complex a, complex b) -> complex",
     kPure,
     kGivesNumber},
    {WHITTLE_FUNCTION(NegateComplexNumber),
     DTypeRule::kNone,
     {},
     "aten::neg.complex(complex a) -> complex",
     kPure,
     kGivesNumber},
};
WHITTLE_OPERATOR_FAMILY(complex_numbers, kOperators);

}  // namespace whittle::ops
