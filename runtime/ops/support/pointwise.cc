#include "runtime/ops/support/pointwise.h"

#include "runtime/ops/support/promotion.h"

namespace whittle::ops {

void ReturnMapOfSelf(OperatorCall& call, MapId kernel) {
  ReturnMap(call, kernel, call.tensor(0)->dtype, {call.arg(0)});
}

void ReturnMapOfPair(OperatorCall& call, MapId kernel, const char* complaint) {
  const Operands operands = {call.arg(0), call.arg(1)};
  ReturnMap(call, kernel, ResultType(operands), operands,
            {.complaint = complaint});
}

}  // namespace whittle::ops
