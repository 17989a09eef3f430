// What the models that a host tool runs may use: --max_steps and --max_memory.

#ifndef WHITTLE_MODEL_LIMITS_H_
#define WHITTLE_MODEL_LIMITS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "runtime/core/limits.h"
#include "runtime/core/status.h"
#include "runtime/core/value.h"
#include "util/progress.h"

namespace whittle::model {

// The limits of each load and call in this process. Flags set them, before any
// model is loaded.
Limits& ToolLimits();

// Those for running an operator on constants at build time. A result far
// larger than the arguments is never kept, so it is not worth making.
Limits FoldingLimits(std::span<const core::Value> arguments);

// Reports `what` if it takes long, and names the flag that would end it.
util::Activity LimitedActivity(std::string what);

// Reads "4096", "512MiB" or "1.5 GB". K, M, G and T alone are powers of 1024.
std::optional<int64_t> ParseByteCount(std::string_view text);

// The runtime words its remedies for a device; this words them for a tool. The
// code is ResourceExhausted for a limit or a lack of memory.
absl::Status ToStatus(const core::Status& status);

}  // namespace whittle::model

#endif  // WHITTLE_MODEL_LIMITS_H_
