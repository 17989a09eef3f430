// The two commonest elementwise operators, each a single call.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_POINTWISE_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_POINTWISE_H_

#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/map.h"

namespace whittle::ops {

// Maps the first argument, at its own dtype.
void ReturnMapOfSelf(OperatorCall& call, MapId kernel);

// Maps the first two arguments, at their promoted dtype.
void ReturnMapOfPair(OperatorCall& call, MapId kernel,
                     const char* complaint = nullptr);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_POINTWISE_H_
