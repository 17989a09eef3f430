// Which of the compiled SIMD targets this CPU can run.

#ifndef WHITTLE_RUNTIME_KERNELS_SUPPORT_CPU_H_
#define WHITTLE_RUNTIME_KERNELS_SUPPORT_CPU_H_

#include <cstdint>

namespace whittle::kernels {

// A CPU that runs one target runs those before it too.
enum class SimdTarget : uint8_t {
  kBaseline,  // What the compiler's flags allow.
  kAvx2,
};

SimdTarget BestSimdTarget();

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_SUPPORT_CPU_H_
