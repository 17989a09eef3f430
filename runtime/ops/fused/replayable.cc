// Optimised files name this operator, so its schema must never change.

#include "runtime/core/replay.h"
#include "runtime/ops/support/declaration.h"

namespace whittle::ops {

void Replayable(OperatorCall& call) { core::StartRecording(call.context()); }

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Replayable),
     DTypeRule::kNone,
     {},
     "whittle::replayable() -> ()",
     kEffectful},
};
WHITTLE_OPERATOR_FAMILY(replayable, kOperators);

}  // namespace whittle::ops
