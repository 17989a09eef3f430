#ifndef WHITTLE_RUNTIME_LOADER_BOOLS_H_
#define WHITTLE_RUNTIME_LOADER_BOOLS_H_

#include "runtime/core/status.h"
#include "runtime/core/value.h"

namespace whittle::loader {

// Gives back a value from a file, having failed `status` if it is a bool tensor
// with bytes other than 0 and 1. Kernels that count a mask rely on those.
const core::Value& CheckBools(const core::Value& value, core::Status& status);

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_BOOLS_H_
