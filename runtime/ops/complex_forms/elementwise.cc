// The complex forms of elementwise arithmetic, comparisons and statistics.

#include <cstring>
#include <numbers>

#include "runtime/kernels/complex/complex_math.h"
#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/elementwise/binary.h"
#include "runtime/kernels/elementwise/logic.h"
#include "runtime/ops/support/complex_algebra.h"
#include "runtime/ops/support/complex_form.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/map.h"

namespace whittle::ops {
namespace {

using kernels::kAdd;
using kernels::kAddcmul;
using kernels::kComplexDiv;
using kernels::kHypot;
using kernels::kMul;

Value Applied(ComplexCall& complex, MapId kernel) {
  return complex.Join(ComplexAlgebra(complex).Apply(kernel, complex.parts(0)));
}

Value ScaledLog(ComplexCall& complex, double factor) {
  const ComplexAlgebra algebra(complex);
  return complex.Join(algebra.Times(
      algebra.Apply(kernels::kComplexLog, complex.parts(0)), {factor}));
}

// Runs the operator on each part, and maps the two results to one.
Value Combined(ComplexCall& complex, MapId kernel) {
  const Value real = complex.RunReal(complex.PartOfEach(false));
  const Value imag = complex.RunReal(complex.PartOfEach(true));
  return Map(complex.call(), kernel, real.tensor()->dtype, {real, imag});
}

}  // namespace

Value ComplexAdd(ComplexCall& complex) {
  return complex.Join(ComplexAlgebra(complex).Plus(
      complex.parts(0), complex.parts(1), complex.parts(2)));
}
Value ComplexSub(ComplexCall& complex) {
  return complex.Join(ComplexAlgebra(complex).Minus(
      complex.parts(0), complex.parts(1), complex.parts(2)));
}
Value ComplexRsub(ComplexCall& complex) {
  return complex.Join(ComplexAlgebra(complex).Minus(
      complex.parts(1), complex.parts(0), complex.parts(2)));
}
Value ComplexMul(ComplexCall& complex) {
  return complex.Join(
      ComplexAlgebra(complex).Times(complex.parts(0), complex.parts(1)));
}
Value ComplexDiv(ComplexCall& complex) {
  complex.call().Check(complex.operand(2).is_none(),
                       "complex numbers have no rounding_mode");
  return complex.Join(
      ComplexAlgebra(complex).Over(complex.parts(0), complex.parts(1)));
}
Value ComplexReciprocal(ComplexCall& complex) {
  return complex.Join(ComplexAlgebra(complex).Over({1}, complex.parts(0)));
}

Value ComplexAffine(ComplexCall& complex) {
  const ComplexAlgebra algebra(complex);
  return complex.Join(algebra.Plus(
      algebra.Times(complex.parts(0), complex.parts(1)), complex.parts(2)));
}
Value ComplexAddcmul(ComplexCall& complex) {
  const ComplexAlgebra algebra(complex);
  return complex.Join(algebra.Plus(
      complex.parts(0), algebra.Times(complex.parts(1), complex.parts(2)),
      complex.parts(3)));
}
Value ComplexAddcdiv(ComplexCall& complex) {
  const ComplexAlgebra algebra(complex);
  return complex.Join(algebra.Plus(
      complex.parts(0), algebra.Over(complex.parts(1), complex.parts(2)),
      complex.parts(3)));
}

Value ComplexSquare(ComplexCall& complex) {
  const Parts z = complex.parts(0);
  return complex.Join(ComplexAlgebra(complex).Times(z, z));
}
Value ComplexPow(ComplexCall& complex) {
  const Value& exponent = complex.operand(1);
  if (exponent.is_number() && exponent.real() == 2)
    return ComplexSquare(complex);
  return complex.Join(ComplexAlgebra(complex).Apply(
      kernels::kComplexPow, complex.parts(0), complex.parts(1)));
}

Value ComplexExp(ComplexCall& complex) {
  return Applied(complex, kernels::kComplexExp);
}
Value ComplexLog(ComplexCall& complex) {
  return Applied(complex, kernels::kComplexLog);
}
Value ComplexLog1p(ComplexCall& complex) {
  return Applied(complex, kernels::kComplexLog1p);
}
Value ComplexExpm1(ComplexCall& complex) {
  return Applied(complex, kernels::kComplexExpm1);
}
Value ComplexSqrt(ComplexCall& complex) {
  return Applied(complex, kernels::kComplexSqrt);
}
Value ComplexSin(ComplexCall& complex) {
  return Applied(complex, kernels::kComplexSin);
}
Value ComplexCos(ComplexCall& complex) {
  return Applied(complex, kernels::kComplexCos);
}
Value ComplexTan(ComplexCall& complex) {
  return Applied(complex, kernels::kComplexTan);
}
Value ComplexSinh(ComplexCall& complex) {
  return Applied(complex, kernels::kComplexSinh);
}
Value ComplexCosh(ComplexCall& complex) {
  return Applied(complex, kernels::kComplexCosh);
}
Value ComplexTanh(ComplexCall& complex) {
  return Applied(complex, kernels::kComplexTanh);
}
Value ComplexAsin(ComplexCall& complex) {
  return Applied(complex, kernels::kComplexAsin);
}
Value ComplexAcos(ComplexCall& complex) {
  return Applied(complex, kernels::kComplexAcos);
}
Value ComplexAtan(ComplexCall& complex) {
  return Applied(complex, kernels::kComplexAtan);
}
Value ComplexAsinh(ComplexCall& complex) {
  return Applied(complex, kernels::kComplexAsinh);
}
Value ComplexAcosh(ComplexCall& complex) {
  return Applied(complex, kernels::kComplexAcosh);
}
Value ComplexAtanh(ComplexCall& complex) {
  return Applied(complex, kernels::kComplexAtanh);
}
Value ComplexSign(ComplexCall& complex) {
  return Applied(complex, kernels::kComplexSign);
}

Value ComplexLog2(ComplexCall& complex) {
  return ScaledLog(complex, std::numbers::log2e);
}
Value ComplexLog10(ComplexCall& complex) {
  return ScaledLog(complex, std::numbers::log10e);
}
Value ComplexRsqrt(ComplexCall& complex) {
  const ComplexAlgebra algebra(complex);
  return complex.Join(algebra.Over(
      {1}, algebra.Apply(kernels::kComplexSqrt, complex.parts(0))));
}
Value ComplexSigmoid(ComplexCall& complex) {
  const ComplexAlgebra algebra(complex);
  const Parts decay = algebra.Apply(kernels::kComplexExp,
                                    algebra.Times(complex.parts(0), {-1}));
  return complex.Join(algebra.Over({1}, algebra.Plus(decay, {1})));
}

Value ComplexAbs(ComplexCall& complex) {
  return ComplexAlgebra(complex).Size(complex.parts(0));
}

// For the norms that depend only on the sizes of the elements.
Value ComplexNorm(ComplexCall& complex) {
  return complex.RunReal({{ComplexAbs(complex)}});
}

// The operands are self, ord and dim.
Value ComplexVectorOrMatrixNorm(ComplexCall& complex) {
  const Value& order = complex.operand(1);
  const Value& dims = complex.operand(2);
  const int64_t rank =
      dims.is_none() ? complex.operand(0).tensor()->rank() : dims.size();
  complex.call().Check<ErrorCode::kUnsupported>(
      rank != 2 || (order.real() != 2 && order.real() != -2 &&
                    std::strcmp(order.text(), "nuc") != 0),
      "this norm needs singular values, which complex matrices lack here");
  return complex.RunReal({{ComplexAbs(complex), order, dims}});
}

// The operands are two tensors and perhaps a number that is added to their
// difference.
Value ComplexDistance(ComplexCall& complex) {
  OperatorCall& call = complex.call();
  const ComplexAlgebra algebra(complex);
  const Parts difference =
      algebra.Plus(algebra.Minus(complex.parts(0), complex.parts(1), {1}),
                   {complex.operand(2).real()});
  Tensor* const origin = Fill(call, call.NewTensor(complex.part_type(), {}), 0);
  return complex.RunReal({{algebra.Size(difference), origin, 0.0}});
}

// For the operators that only ask whether an element is zero.
Value ComplexByTruth(ComplexCall& complex) {
  ComplexCall::Replacements sizes;
  for (int i = 0; i < complex.operand_count(); ++i)
    sizes.operands[i] = ComplexAlgebra(complex).Size(complex.parts(i));
  return complex.RunReal(sizes);
}

Value ComplexVariance(ComplexCall& complex) {
  const Value real = complex.RunReal(complex.PartOfEach(false));
  const Value imag = complex.RunReal(complex.PartOfEach(true));
  return Map(complex.call(), kAdd, complex.part_type(), {real, imag, 1});
}
Value ComplexDeviation(ComplexCall& complex) {
  return Combined(complex, kHypot);
}
Value ComplexInBothParts(ComplexCall& complex) {
  return Combined(complex, kernels::kLogicalAnd);
}
Value ComplexInEitherPart(ComplexCall& complex) {
  return Combined(complex, kernels::kLogicalOr);
}

namespace {

constexpr ComplexForm kForms[] = {
    {WHITTLE_FUNCTION(ComplexAdd),
     "add",
     "self other alpha",
     {&kAdd, &kMul, &kAddcmul}},
    {WHITTLE_FUNCTION(ComplexSub),
     "sub subtract",
     "self other alpha",
     {&kAdd, &kMul, &kAddcmul}},
    {WHITTLE_FUNCTION(ComplexRsub),
     "rsub",
     "self other alpha",
     {&kAdd, &kMul, &kAddcmul}},
    {WHITTLE_FUNCTION(ComplexMul),
     "mul multiply",
     "self other",
     {&kMul, &kAddcmul}},
    {WHITTLE_FUNCTION(ComplexDiv),
     "div divide true_divide",
     "self other rounding_mode",
     {&kComplexDiv, &kernels::kDiv}},
    {WHITTLE_FUNCTION(ComplexReciprocal), "reciprocal", "self", {&kComplexDiv}},
    {WHITTLE_FUNCTION(ComplexAffine),
     "whittle::affine",
     "self scale shift",
     {&kAdd, &kMul, &kAddcmul}},
    {WHITTLE_FUNCTION(ComplexAddcmul),
     "addcmul",
     "self tensor1 tensor2 value",
     {&kAdd, &kMul, &kAddcmul}},
    {WHITTLE_FUNCTION(ComplexAddcdiv),
     "addcdiv",
     "self tensor1 tensor2 value",
     {&kAdd, &kMul, &kAddcmul, &kComplexDiv, &kernels::kDiv}},
    {WHITTLE_FUNCTION(ComplexSquare), "square", "self", {&kMul, &kAddcmul}},
    {WHITTLE_FUNCTION(ComplexPow),
     "pow",
     "self exponent",
     {&kernels::kComplexPow, &kMul, &kAddcmul}},
    {WHITTLE_FUNCTION(ComplexExp), "exp", "self", {&kernels::kComplexExp}},
    {WHITTLE_FUNCTION(ComplexLog), "log", "self", {&kernels::kComplexLog}},
    {WHITTLE_FUNCTION(ComplexLog1p),
     "log1p special_log1p",
     "self",
     {&kernels::kComplexLog1p}},
    {WHITTLE_FUNCTION(ComplexExpm1),
     "expm1 special_expm1",
     "self",
     {&kernels::kComplexExpm1}},
    {WHITTLE_FUNCTION(ComplexSqrt), "sqrt", "self", {&kernels::kComplexSqrt}},
    {WHITTLE_FUNCTION(ComplexSin), "sin", "self", {&kernels::kComplexSin}},
    {WHITTLE_FUNCTION(ComplexCos), "cos", "self", {&kernels::kComplexCos}},
    {WHITTLE_FUNCTION(ComplexTan), "tan", "self", {&kernels::kComplexTan}},
    {WHITTLE_FUNCTION(ComplexSinh), "sinh", "self", {&kernels::kComplexSinh}},
    {WHITTLE_FUNCTION(ComplexCosh), "cosh", "self", {&kernels::kComplexCosh}},
    {WHITTLE_FUNCTION(ComplexTanh), "tanh", "self", {&kernels::kComplexTanh}},
    {WHITTLE_FUNCTION(ComplexAsin),
     "asin arcsin",
     "self",
     {&kernels::kComplexAsin}},
    {WHITTLE_FUNCTION(ComplexAcos),
     "acos arccos",
     "self",
     {&kernels::kComplexAcos}},
    {WHITTLE_FUNCTION(ComplexAtan),
     "atan arctan",
     "self",
     {&kernels::kComplexAtan}},
    {WHITTLE_FUNCTION(ComplexAsinh),
     "asinh arcsinh",
     "self",
     {&kernels::kComplexAsinh}},
    {WHITTLE_FUNCTION(ComplexAcosh),
     "acosh arccosh",
     "self",
     {&kernels::kComplexAcosh}},
    {WHITTLE_FUNCTION(ComplexAtanh),
     "atanh arctanh",
     "self",
     {&kernels::kComplexAtanh}},
    {WHITTLE_FUNCTION(ComplexSign), "sgn", "self", {&kernels::kComplexSign}},
    {WHITTLE_FUNCTION(ComplexLog2),
     "log2",
     "self",
     {&kernels::kComplexLog, &kMul}},
    {WHITTLE_FUNCTION(ComplexLog10),
     "log10",
     "self",
     {&kernels::kComplexLog, &kMul}},
    {WHITTLE_FUNCTION(ComplexRsqrt),
     "rsqrt",
     "self",
     {&kernels::kComplexSqrt, &kComplexDiv}},
    {WHITTLE_FUNCTION(ComplexSigmoid),
     "sigmoid special_expit",
     "self",
     {&kernels::kComplexExp, &kComplexDiv, &kAdd, &kMul}},
    {WHITTLE_FUNCTION(ComplexAbs),
     "abs absolute prim::abs",
     "self x",
     {&kHypot},
     ComplexRule::kFirst,
     ComplexGives::kPart},
    {WHITTLE_FUNCTION(ComplexNorm),
     "linalg_vector_norm norm frobenius_norm",
     "self",
     {&kHypot},
     ComplexRule::kFirst,
     ComplexGives::kPart},
    {WHITTLE_FUNCTION(ComplexVectorOrMatrixNorm),
     "linalg_norm linalg_matrix_norm",
     "self ord dim",
     {&kHypot},
     ComplexRule::kFirst,
     ComplexGives::kPart},
    {WHITTLE_FUNCTION(ComplexDistance),
     "dist pairwise_distance",
     "self other x1 x2 eps",
     {&kAdd, &kHypot},
     ComplexRule::kPromote,
     ComplexGives::kPart},
    {WHITTLE_FUNCTION(ComplexByTruth),
     "all any logical_not logical_and logical_or logical_xor",
     "self other",
     {&kHypot},
     ComplexRule::kPromote,
     ComplexGives::kBool},
    {WHITTLE_FUNCTION(ComplexByTruth),
     "count_nonzero nonzero nonzero_static nonzero_numpy argwhere",
     "self",
     {&kHypot},
     ComplexRule::kFirst,
     ComplexGives::kInt64},
    {WHITTLE_FUNCTION(ComplexVariance),
     "var",
     "self",
     {&kAdd},
     ComplexRule::kFirst,
     ComplexGives::kPart},
    {WHITTLE_FUNCTION(ComplexDeviation),
     "std",
     "self",
     {&kHypot},
     ComplexRule::kFirst,
     ComplexGives::kPart},
    {WHITTLE_FUNCTION(ComplexInBothParts),
     "eq.Tensor eq.Scalar isfinite",
     "self other",
     {&kernels::kLogicalAnd},
     ComplexRule::kPromote,
     ComplexGives::kBool},
    {WHITTLE_FUNCTION(ComplexInEitherPart),
     "ne.Tensor ne.Scalar not_equal isnan isinf",
     "self other",
     {&kernels::kLogicalOr},
     ComplexRule::kPromote,
     ComplexGives::kBool},
};

}  // namespace

constexpr std::span<const ComplexForm> kComplexElementwise = kForms;

}  // namespace whittle::ops
