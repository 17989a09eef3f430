// This header is public, and is C++11.

#ifndef WHITTLE_RUNTIME_CORE_LIMITS_H_
#define WHITTLE_RUNTIME_CORE_LIMITS_H_

#include <cstdint>

namespace whittle {

// What one load, or one call of a method, may use. The defaults are far above
// what real models need.
struct Limits {
  // Bytes asked for, whether or not they are freed again. Counting so does not
  // depend on how memory is planned or reused.
  int64_t memory = int64_t{1} << 40;
  int64_t steps = int64_t{1} << 32;  // Instructions.
  // Of methods calling methods, and of containers within a result.
  int nesting = 100;
};

}  // namespace whittle

#endif  // WHITTLE_RUNTIME_CORE_LIMITS_H_
