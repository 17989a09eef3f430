// Arithmetic, comparisons and logic on Python's int, float and bool.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/number_schemas.h"
#include "runtime/ops/support/sequences.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kA, kB);

// The two arguments, in both forms.
struct NumberPair {
  explicit NumberPair(const OperatorCall& call)
      : a(call.integer(kA)),
        b(call.integer(kB)),
        x(call.real(kA)),
        y(call.real(kB)),
        whole(!call.arg(kA).is(Kind::kDouble) &&
              !call.arg(kB).is(Kind::kDouble)) {}

  int64_t a;
  int64_t b;
  double x;
  double y;
  bool whole;  // Neither is a float.
};

Ordering OrderOfArguments(const OperatorCall& call) {
  return OrderOfNumbers(call.arg(kA), call.arg(kB));
}

int64_t TruncatedQuotient(OperatorCall& call, int64_t a, int64_t b) {
  if (!call.Check(b != 0, "division by zero")) return 0;
  return b == -1 ? -a : a / b;  // INT64_MIN / -1 would trap.
}

int64_t FlooredQuotient(OperatorCall& call, int64_t a, int64_t b) {
  const int64_t quotient = TruncatedQuotient(call, a, b);
  return (a ^ b) < 0 && quotient * b != a ? quotient - 1 : quotient;
}

void ReturnBits(OperatorCall& call, int64_t bits) {
  const bool of_bools =
      call.arg(kA).is(Kind::kBool) && call.arg(kB).is(Kind::kBool);
  call.Return(of_bools ? Value(bits != 0) : Value(bits));
}

int64_t ShiftCount(OperatorCall& call) {
  const int64_t count = call.integer(kB);
  return call.Check(count >= 0, "cannot shift by {}", count) ? count : 0;
}

// Of two equal numbers, or with a NaN, it is the second.
void ReturnFirstIf(OperatorCall& call, Ordering order) {
  const Value& chosen = call.arg(OrderOfArguments(call) == order ? kA : kB);
  call.Return(NumberPair(call).whole ? chosen : Value(chosen.real()));
}

}  // namespace

void NumberAdd(OperatorCall& call) {
  const NumberPair n(call);
  call.Return(n.whole ? Value(n.a + n.b) : Value(n.x + n.y));
}

void NumberSub(OperatorCall& call) {
  const NumberPair n(call);
  call.Return(n.whole ? Value(n.a - n.b) : Value(n.x - n.y));
}

void NumberMul(OperatorCall& call) {
  const NumberPair n(call);
  call.Return(n.whole ? Value(n.a * n.b) : Value(n.x * n.y));
}

void NumberDiv(OperatorCall& call) {
  call.Return(call.real(kA) / call.real(kB));
}

void IntFloorDiv(OperatorCall& call) {
  call.Return(FlooredQuotient(call, call.integer(kA), call.integer(kB)));
}

void NumberFloorDiv(OperatorCall& call) {
  const NumberPair n(call);
  if (n.whole) return IntFloorDiv(call);
  call.Return(std::floor(n.x / n.y));
}

void IntTruncDiv(OperatorCall& call) {
  call.Return(TruncatedQuotient(call, call.integer(kA), call.integer(kB)));
}

void IntRemainder(OperatorCall& call) {
  const int64_t a = call.integer(kA);
  const int64_t b = call.integer(kB);
  call.Return(a - FlooredQuotient(call, a, b) * b);
}

void NumberRemainder(OperatorCall& call) {
  const NumberPair n(call);
  if (n.whole) return IntRemainder(call);
  call.Return(std::fmod(n.y + std::fmod(n.x, n.y), n.y));
}

void NumberDivMod(OperatorCall& call) {
  const NumberPair n(call);
  if (n.whole) {
    IntFloorDiv(call);
    return IntRemainder(call);
  }
  call.Check(n.y != 0, "division by zero");
  double rest = std::fmod(n.x, n.y);
  if (rest != 0 && (n.x < 0) != (n.y < 0)) rest += n.y;
  call.Return((n.x - rest) / n.y);
  call.Return(rest);
}

void IntGcd(OperatorCall& call) {
  int64_t a = call.integer(kA);
  for (int64_t b = call.integer(kB); b != 0;) {
    const int64_t rest = b == -1 ? 0 : a % b;
    a = b;
    b = rest;
  }
  call.Return(a < 0 ? -a : a);
}

void NumberMin(OperatorCall& call) { ReturnFirstIf(call, Ordering::kLess); }
void NumberMax(OperatorCall& call) { ReturnFirstIf(call, Ordering::kGreater); }

void NumberEq(OperatorCall& call) {
  call.Return(OrderOfArguments(call) == Ordering::kEqual);
}
void NumberNe(OperatorCall& call) {
  call.Return(OrderOfArguments(call) != Ordering::kEqual);
}
void NumberLt(OperatorCall& call) {
  call.Return(OrderOfArguments(call) == Ordering::kLess);
}
void NumberGt(OperatorCall& call) {
  call.Return(OrderOfArguments(call) == Ordering::kGreater);
}
void NumberLe(OperatorCall& call) {
  call.Return(OrderOfArguments(call) <= Ordering::kEqual);
}
void NumberGe(OperatorCall& call) {
  call.Return(OrderOfNumbers(call.arg(kB), call.arg(kA)) <= Ordering::kEqual);
}

void NumberAnd(OperatorCall& call) {
  ReturnBits(call, call.integer(kA) & call.integer(kB));
}
void NumberOr(OperatorCall& call) {
  ReturnBits(call, call.integer(kA) | call.integer(kB));
}
void NumberXor(OperatorCall& call) {
  ReturnBits(call, call.integer(kA) ^ call.integer(kB));
}

void IntShiftLeft(OperatorCall& call) {
  const int64_t count = ShiftCount(call);
  call.Return(count < 64 ? call.integer(kA) << count : 0);
}
void IntShiftRight(OperatorCall& call) {
  call.Return(call.integer(kA) >> std::min<int64_t>(ShiftCount(call), 63));
}

void NumberToBool(OperatorCall& call) { call.Return(call.flag(kA)); }
void NumberToInt(OperatorCall& call) { call.Return(call.integer(kA)); }
void NumberToFloat(OperatorCall& call) { call.Return(call.real(kA)); }

void RangeLength(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kLo, kHi, kStep);
  call.Return(CountSteps(call, call.integer(kLo), call.integer(kHi),
                         call.integer(kStep)));
}
void RangeItem(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kIndex, kStart, kStep);
  call.Return(call.integer(kStart) +
              call.integer(kIndex) * call.integer(kStep));
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(NumberAdd),
     DTypeRule::kNone,
     {},
     WHITTLE_ARITHMETIC_SCHEMAS("aten::add"),
     kPure},
    {WHITTLE_FUNCTION(NumberSub),
     DTypeRule::kNone,
     {},
     WHITTLE_ARITHMETIC_SCHEMAS("aten::sub"),
     kPure},
    {WHITTLE_FUNCTION(NumberMul),
     DTypeRule::kNone,
     {},
     WHITTLE_ARITHMETIC_SCHEMAS("aten::mul"),
     kPure},
    {WHITTLE_FUNCTION(NumberDiv),
     DTypeRule::kNone,
     {},
     "aten::div.int(int a, int b) -> float;"
     "aten::div.float(float a, float b) -> float;"
     "aten::div(Scalar a, Scalar b) -> float",
     kPure},
    // The int forms stand alone, so that arithmetic on shapes needs no libm.
    {WHITTLE_FUNCTION(IntFloorDiv),
     DTypeRule::kNone,
     {},
     "aten::floordiv.int(int a, int b) -> int",
     kPure},
    {WHITTLE_FUNCTION(NumberFloorDiv),
     DTypeRule::kNone,
     {},
     "aten::floordiv.float(float a, float b) -> float;"
     "aten::floordiv.int_float(int a, float b) -> float;"
     "aten::floordiv.float_int(float a, int b) -> float;"
     "aten::floordiv(Scalar a, Scalar b) -> Scalar",
     kPure},
    {WHITTLE_FUNCTION(IntTruncDiv),
     DTypeRule::kNone,
     {},
     "aten::__round_to_zero_floordiv.int(int a, int b) -> int",
     kPure},
    {WHITTLE_FUNCTION(IntRemainder),
     DTypeRule::kNone,
     {},
     "aten::remainder.int(int a, int b) -> int",
     kPure},
    {WHITTLE_FUNCTION(NumberRemainder),
     DTypeRule::kNone,
     {},
     "aten::remainder.float(float a, float b) -> float;"
     "aten::remainder.int_float(int a, float b) -> float;"
     "aten::remainder.float_int(float a, int b) -> float;"
     "aten::remainder(Scalar a, Scalar b) -> Scalar",
     kPure},
    {WHITTLE_FUNCTION(NumberDivMod),
     DTypeRule::kNone,
     {},
     WHITTLE_BINARY_NUMBER_SCHEMAS("aten::divmod", "(int, int)",
                                   "(float, float)"),
     kPure},
    {WHITTLE_FUNCTION(IntGcd),
     DTypeRule::kNone,
     {},
     "aten::gcd.int(int a, int b) -> int",
     kPure},
    {WHITTLE_FUNCTION(NumberMin),
     DTypeRule::kNone,
     {},
     WHITTLE_ARITHMETIC_SCHEMAS("prim::min"),
     kPure},
    {WHITTLE_FUNCTION(NumberMax),
     DTypeRule::kNone,
     {},
     WHITTLE_ARITHMETIC_SCHEMAS("prim::max"),
     kPure},
    {WHITTLE_FUNCTION(NumberEq),
     DTypeRule::kNone,
     {},
     WHITTLE_NUMBER_PAIR_SCHEMAS(
         "aten::eq", "bool") "aten::eq.bool(bool a, bool b) -> bool",
     kPure,
     {.shape = ShapeRule::kEquals}},
    {WHITTLE_FUNCTION(NumberNe),
     DTypeRule::kNone,
     {},
     WHITTLE_NUMBER_PAIR_SCHEMAS(
         "aten::ne", "bool") "aten::ne.bool(bool a, bool b) -> bool",
     kPure,
     {.shape = ShapeRule::kDiffers}},
    {WHITTLE_FUNCTION(NumberLt),
     DTypeRule::kNone,
     {},
     WHITTLE_NUMBER_PAIR_SCHEMAS("aten::lt", "bool"),
     kPure},
    {WHITTLE_FUNCTION(NumberGt),
     DTypeRule::kNone,
     {},
     WHITTLE_NUMBER_PAIR_SCHEMAS("aten::gt", "bool"),
     kPure},
    {WHITTLE_FUNCTION(NumberLe),
     DTypeRule::kNone,
     {},
     WHITTLE_NUMBER_PAIR_SCHEMAS("aten::le", "bool"),
     kPure},
    {WHITTLE_FUNCTION(NumberGe),
     DTypeRule::kNone,
     {},
     WHITTLE_NUMBER_PAIR_SCHEMAS("aten::ge", "bool"),
     kPure},
    {WHITTLE_FUNCTION(NumberAnd),
     DTypeRule::kNone,
     {},
     "aten::__and__.bool(bool a, bool b) -> bool;"
     "aten::__and__.int(int a, int b) -> int",
     kPure},
    {WHITTLE_FUNCTION(NumberOr),
     DTypeRule::kNone,
     {},
     "aten::__or__.bool(bool a, bool b) -> bool;"
     "aten::__or__.int(int a, int b) -> int",
     kPure},
    {WHITTLE_FUNCTION(NumberXor),
     DTypeRule::kNone,
     {},
     "aten::__xor__.bool(bool a, bool b) -> bool;"
     "aten::__xor__.int(int a, int b) -> int",
     kPure},
    {WHITTLE_FUNCTION(IntShiftLeft),
     DTypeRule::kNone,
     {},
     "aten::__lshift__.int(int a, int b) -> int",
     kPure},
    {WHITTLE_FUNCTION(IntShiftRight),
     DTypeRule::kNone,
     {},
     "aten::__rshift__.int(int a, int b) -> int",
     kPure},
    {WHITTLE_FUNCTION(NumberToBool),
     DTypeRule::kNone,
     {},
     "aten::Bool.int(int a) -> bool;"
     "aten::Bool.float(float a) -> bool",
     kPure},
    {WHITTLE_FUNCTION(NumberToInt),
     DTypeRule::kNone,
     {},
     "aten::Int.bool(bool a) -> int;"
     "aten::Int.float(float a) -> int;"
     "aten::Int.Scalar(Scalar a) -> int",
     kPure},
    {WHITTLE_FUNCTION(NumberToFloat),
     DTypeRule::kNone,
     {},
     "aten::Float.bool(bool a) -> float;"
     "aten::Float.int(int a) -> float;"
     "aten::Float.Scalar(Scalar a) -> float",
     kPure},
    {WHITTLE_FUNCTION(RangeLength),
     DTypeRule::kNone,
     {},
     "aten::__range_length(int lo, int hi, int step) -> int",
     kPure},
    {WHITTLE_FUNCTION(RangeItem),
     DTypeRule::kNone,
     {},
     "aten::__derive_index(int index, int start, int step) -> int",
     kPure},
};
WHITTLE_OPERATOR_FAMILY(numbers, kOperators);

}  // namespace whittle::ops
