#include "runtime/core/run_context.h"

namespace whittle::core {

RunContext::RunContext() = default;

bool RunContext::Spend(int64_t bytes) {
  if (bytes > left.memory) return OverLimit("memory");
  left.memory -= bytes;
  return true;
}

bool RunContext::OverLimit(const char* limit) {
  return Fail<ErrorCode::kLimitReached>(
      "the model is over the limit on {} of whittle::Limits", limit);
}

}  // namespace whittle::core
