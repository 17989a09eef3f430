// Python's math module, pow, abs and round, on ints and floats.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/number_schemas.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kA, kB);

// TorchScript's Scalar overloads round a float result to float32.
Value AsScalarResult(const Value& number) {
  return number.is(Kind::kDouble) ? Value(static_cast<float>(number.real()))
                                  : number;
}

Value Negated(const Value& number) {
  return number.is(Kind::kDouble) ? Value(-number.real())
                                  : Value(-number.integer());
}

Value Magnitude(const Value& number) {
  return std::signbit(number.real()) ? Negated(number) : number;
}

void ReturnRounded(OperatorCall& call, double whole) {
  if (!call.arg(kA).is(Kind::kDouble)) return call.Return(call.arg(kA));
  call.Check(std::fabs(whole) < 0x1p63, "the float does not fit in an int");
  call.Return(Value(whole).integer());
}

double Power(OperatorCall& call) {
  call.Check(call.real(kA) != 0 || !(call.real(kB) < 0),
             "0 cannot be raised to a negative power");
  return std::pow(call.real(kA), call.real(kB));
}

double Degrees(double radians) { return radians * (180 / std::numbers::pi); }
double Radians(double degrees) { return degrees * (std::numbers::pi / 180); }

}  // namespace

void NumberNeg(OperatorCall& call) { call.Return(Negated(call.arg(kA))); }
void ScalarNeg(OperatorCall& call) {
  call.Return(AsScalarResult(Negated(call.arg(kA))));
}
void NumberAbs(OperatorCall& call) { call.Return(Magnitude(call.arg(kA))); }
void ScalarAbs(OperatorCall& call) {
  call.Return(AsScalarResult(Magnitude(call.arg(kA))));
}

void NumberFloor(OperatorCall& call) {
  ReturnRounded(call, std::floor(call.real(kA)));
}
void NumberCeil(OperatorCall& call) {
  ReturnRounded(call, std::ceil(call.real(kA)));
}

void NumberPow(OperatorCall& call) { call.Return(Power(call)); }
void IntPow(OperatorCall& call) { call.Return(Value(Power(call)).integer()); }

void NumberLogInBase(OperatorCall& call) {
  call.Return(std::log(call.real(kA)) / std::log(call.real(kB)));
}
void NumberAtan2(OperatorCall& call) {
  call.Return(std::atan2(call.real(kA), call.real(kB)));
}
void NumberFmod(OperatorCall& call) {
  call.Return(std::fmod(call.real(kA), call.real(kB)));
}
void NumberNearestRemainder(OperatorCall& call) {
  call.Return(std::remainder(call.real(kA), call.real(kB)));
}
void NumberCopySign(OperatorCall& call) {
  call.Return(std::copysign(call.real(kA), call.real(kB)));
}

void FloatIsNan(OperatorCall& call) { call.Return(std::isnan(call.real(kA))); }
void FloatIsInf(OperatorCall& call) { call.Return(std::isinf(call.real(kA))); }
void FloatIsFinite(OperatorCall& call) {
  call.Return(std::isfinite(call.real(kA)));
}

void FloatModf(OperatorCall& call) {
  double whole = 0;
  call.Return(std::modf(call.real(kA), &whole));
  call.Return(whole);
}
void FloatFrexp(OperatorCall& call) {
  int exponent = 0;
  call.Return(std::frexp(call.real(kA), &exponent));
  call.Return(exponent);
}
void FloatLdexp(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kX, kI);
  const int64_t exponent =
      std::clamp<int64_t>(call.integer(kI), INT32_MIN, INT32_MAX);
  call.Return(std::ldexp(call.real(kX), static_cast<int>(exponent)));
}

void IntFactorial(OperatorCall& call) {
  int64_t factor = call.integer(kA);
  if (!call.Check(factor >= 0 && factor <= 20,
                  "needs a number from 0 to 20, not {}", factor)) {
    return;
  }
  int64_t product = 1;
  for (; factor > 1; --factor) product *= factor;
  call.Return(product);
}

// The functions from one number to a float: name in C++, name in TorchScript,
// implementation.
#define WHITTLE_FLOAT_FUNCTIONS(X)       \
  X(Acos, "aten::acos", std::acos)       \
  X(Acosh, "aten::acosh", std::acosh)    \
  X(Asin, "aten::asin", std::asin)       \
  X(Asinh, "aten::asinh", std::asinh)    \
  X(Atan, "aten::atan", std::atan)       \
  X(Atanh, "aten::atanh", std::atanh)    \
  X(Cos, "aten::cos", std::cos)          \
  X(Cosh, "aten::cosh", std::cosh)       \
  X(Degrees, "aten::degrees", Degrees)   \
  X(Erf, "aten::erf", std::erf)          \
  X(Erfc, "aten::erfc", std::erfc)       \
  X(Exp, "aten::exp", std::exp)          \
  X(Expm1, "aten::expm1", std::expm1)    \
  X(Fabs, "aten::fabs", std::fabs)       \
  X(Gamma, "aten::gamma", std::tgamma)   \
  X(Lgamma, "aten::lgamma", std::lgamma) \
  X(Log, "aten::log", std::log)          \
  X(Log10, "aten::log10", std::log10)    \
  X(Log1p, "aten::log1p", std::log1p)    \
  X(Radians, "aten::radians", Radians)   \
  X(Round, "aten::round", std::rint)     \
  X(Sin, "aten::sin", std::sin)          \
  X(Sinh, "aten::sinh", std::sinh)       \
  X(Sqrt, "aten::sqrt", std::sqrt)       \
  X(Tan, "aten::tan", std::tan)          \
  X(Tanh, "aten::tanh", std::tanh)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define WHITTLE_DEFINE_FLOAT_FUNCTION(Name, name, function)   \
  void Number##Name(OperatorCall& call) {                     \
    call.Return(function(call.real(kA)));                     \
  }                                                           \
  void Scalar##Name(OperatorCall& call) {                     \
    call.Return(static_cast<float>(function(call.real(kA)))); \
  }
#define WHITTLE_DECLARE_FLOAT_FUNCTION(Name, name, function) \
  {WHITTLE_FUNCTION(Number##Name),                           \
   DTypeRule::kNone,                                         \
   {},                                                       \
   WHITTLE_UNARY_NUMBER_SCHEMAS(name, "float", "float"),     \
   kPure},                                                   \
      {WHITTLE_FUNCTION(Scalar##Name),                       \
       DTypeRule::kNone,                                     \
       {},                                                   \
       name ".Scalar(Scalar a) -> Scalar",                   \
       kPure},
// NOLINTEND(bugprone-macro-parentheses)

WHITTLE_FLOAT_FUNCTIONS(WHITTLE_DEFINE_FLOAT_FUNCTION)

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(NumberNeg),
     DTypeRule::kNone,
     {},
     "aten::neg.int(int a) -> int;"
     "aten::neg.float(float a) -> float",
     kPure},
    {WHITTLE_FUNCTION(ScalarNeg),
     DTypeRule::kNone,
     {},
     "aten::neg.Scalar(Scalar a) -> Scalar",
     kPure},
    {WHITTLE_FUNCTION(NumberAbs),
     DTypeRule::kNone,
     {},
     "prim::abs.int(int a) -> int;"
     "prim::abs.float(float a) -> float",
     kPure},
    {WHITTLE_FUNCTION(ScalarAbs),
     DTypeRule::kNone,
     {},
     "prim::abs.Scalar(Scalar a) -> Scalar",
     kPure},
    {WHITTLE_FUNCTION(NumberFloor),
     DTypeRule::kNone,
     {},
     "aten::floor.int(int a) -> int;"
     "aten::floor.float(float a) -> int;"
     "aten::floor.Scalar(Scalar a) -> Scalar",
     kPure},
    {WHITTLE_FUNCTION(NumberCeil),
     DTypeRule::kNone,
     {},
     "aten::ceil.int(int a) -> int;"
     "aten::ceil.float(float a) -> int;"
     "aten::ceil.Scalar(Scalar a) -> Scalar",
     kPure},
    {WHITTLE_FUNCTION(NumberPow),
     DTypeRule::kNone,
     {},
     WHITTLE_BINARY_NUMBER_SCHEMAS(
         "aten::pow", "float",
         "float") "aten::pow.Scalar_Scalar(Scalar a, Scalar b) -> float",
     kPure},
    {WHITTLE_FUNCTION(IntPow),
     DTypeRule::kNone,
     {},
     "aten::pow.int_to_int(int a, int b) -> int",
     kPure},
    {WHITTLE_FUNCTION(NumberLogInBase),
     DTypeRule::kNone,
     {},
     "aten::log.int_int(int a, int b) -> float;"
     "aten::log.float_float(float a, float b) -> float;"
     "aten::log.int_float(int a, float b) -> float;"
     "aten::log.float_int(float a, int b) -> float;"
     "aten::log.Scalar_Scalar(Scalar a, Scalar b) -> float",
     kPure},
    {WHITTLE_FUNCTION(NumberAtan2),
     DTypeRule::kNone,
     {},
     WHITTLE_BINARY_NUMBER_SCHEMAS(
         "aten::atan2", "float",
         "float") "aten::atan2.Scalar_Scalar(Scalar a, Scalar b) -> float",
     kPure},
    {WHITTLE_FUNCTION(NumberFmod),
     DTypeRule::kNone,
     {},
     WHITTLE_NUMBER_PAIR_SCHEMAS("aten::fmod", "float"),
     kPure},
    {WHITTLE_FUNCTION(NumberNearestRemainder),
     DTypeRule::kNone,
     {},
     WHITTLE_NUMBER_PAIR_SCHEMAS("aten::mathremainder", "float"),
     kPure},
    {WHITTLE_FUNCTION(NumberCopySign),
     DTypeRule::kNone,
     {},
     WHITTLE_NUMBER_PAIR_SCHEMAS("aten::copysign", "float"),
     kPure},
    {WHITTLE_FUNCTION(FloatIsNan),
     DTypeRule::kNone,
     {},
     "aten::isnan.float(float a) -> bool",
     kPure},
    {WHITTLE_FUNCTION(FloatIsInf),
     DTypeRule::kNone,
     {},
     "aten::isinf.float(float a) -> bool",
     kPure},
    {WHITTLE_FUNCTION(FloatIsFinite),
     DTypeRule::kNone,
     {},
     "aten::isfinite.float(float a) -> bool",
     kPure},
    {WHITTLE_FUNCTION(FloatModf),
     DTypeRule::kNone,
     {},
     "aten::modf(float a) -> (float, float)",
     kPure},
    {WHITTLE_FUNCTION(FloatFrexp),
     DTypeRule::kNone,
     {},
     "aten::frexp(float a) -> (float, int)",
     kPure},
    {WHITTLE_FUNCTION(FloatLdexp),
     DTypeRule::kNone,
     {},
     "aten::ldexp(float x, int i) -> float",
     kPure},
    {WHITTLE_FUNCTION(IntFactorial),
     DTypeRule::kNone,
     {},
     "aten::factorial.int(int a) -> int",
     kPure},
    WHITTLE_FLOAT_FUNCTIONS(WHITTLE_DECLARE_FLOAT_FUNCTION)};
WHITTLE_OPERATOR_FAMILY(number_math, kOperators);

}  // namespace whittle::ops
