#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_CONCATENATION_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_CONCATENATION_H_

#include "runtime/ops/support/declaration.h"

namespace whittle::ops {

// Two strings as one. Appending to a string again and again takes time in
// proportion to its final length. `head` must be an argument of the call, which
// is about to be dropped.
Value Concatenated(OperatorCall& call, const Value& head, const Value& tail);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_CONCATENATION_H_
