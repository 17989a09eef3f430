#include "runtime/ops/support/pointwise.h"

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {

void ReturnMapOfSelf(OperatorCall& call, MapId kernel) {
  WHITTLE_ARGUMENTS(kSelf);
  ReturnMap(call, kernel, call.tensor(kSelf)->dtype, {call.arg(kSelf)});
}

void ReturnMapOfPair(OperatorCall& call, MapId kernel, const char* complaint) {
  WHITTLE_ARGUMENTS(kSelf, kOther);
  const Operands operands = {call.arg(kSelf), call.arg(kOther)};
  ReturnMap(call, kernel, ResultType(operands), operands,
            {.complaint = complaint});
}

}  // namespace whittle::ops
