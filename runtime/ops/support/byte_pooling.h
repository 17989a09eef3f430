#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_BYTE_POOLING_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_BYTE_POOLING_H_

#include "runtime/ops/support/declaration.h"

namespace whittle::ops {

// Returns what `max_pool2d`, the function of that operator, gives for the
// call's arguments. It pools only planes of bytes, so an image whose channels
// are last is shown to it as planes: first with whole lines as their rows, and
// then with pixels. That needs no copy, and no code in a float model's runner.
void PoolBytes(OperatorCall& call, core::OperatorFunction max_pool2d);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_BYTE_POOLING_H_
