// The checks that TorchScript and torch.export leave in a model.

#include <cstdint>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/elements.h"

namespace whittle::ops {
namespace {

void AssertHolds(OperatorCall& call, const Value& condition) {
  WHITTLE_ARGUMENTS(kSelf, kAssertMsg);
  call.Check<ErrorCode::kModelRaised>(
      condition.flag(), "{}",
      call.given(kAssertMsg) ? call.text(kAssertMsg) : "the assertion failed");
}

void AssertInRange(OperatorCall& call, int64_t default_min) {
  WHITTLE_ARGUMENTS(kSize, kMin, kMax);
  const int64_t value = call.integer(kSize);
  const int64_t min = call.integer(kMin, default_min);
  const int64_t max = call.integer(kMax, INT64_MAX);
  call.Check(value >= min && value <= max, "{} is not between {} and {}", value,
             min, max);
}

}  // namespace

void AssertScalar(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf);
  AssertHolds(call, call.arg(kSelf));
}
void AssertTensor(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf);
  AssertHolds(call, ReadItem(call, call.tensor(kSelf)));
}

void ConstrainRange(OperatorCall& call) { AssertInRange(call, INT64_MIN); }
void ConstrainSize(OperatorCall& call) { AssertInRange(call, 0); }

void UnwrapOptional(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kOptional);
  call.Check(call.given(kOptional), "the value is None");
  call.Return(call.arg(kOptional));
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(AssertScalar),
     DTypeRule::kNone,
     {},
     "aten::_assert_scalar(Scalar self, str assert_msg) -> ()",
     kAssertion},
    {WHITTLE_FUNCTION(AssertTensor),
     DTypeRule::kNone,
     {},
     "aten::_assert_async(Tensor self) -> ();"
     "aten::_assert_async.msg(Tensor self, str assert_msg) -> ()",
     kAssertion,
     {.reads_data = true}},
    {WHITTLE_FUNCTION(ConstrainRange),
     DTypeRule::kNone,
     {},
     "aten::sym_constrain_range(Scalar size, *, int? min=None, int? max=None) "
     "-> ()",
     kAssertion},
    {WHITTLE_FUNCTION(ConstrainSize),
     DTypeRule::kNone,
     {},
     "aten::sym_constrain_range_for_size(Scalar size, *, int? min=None, int? "
     "max=None) -> ()",
     kAssertion},
    {WHITTLE_FUNCTION(UnwrapOptional),
     DTypeRule::kNone,
     {},
     "aten::_unwrap_optional(t(a)? optional) -> t(a);"
     "prim::unchecked_unwrap_optional(t(a)? optional) -> t(a)",
     kContinuous},
};
WHITTLE_OPERATOR_FAMILY(assertions, kOperators);

}  // namespace whittle::ops
