#include "runtime/kernels/support/cpu.h"

#if defined(__x86_64__)
#include <cpuid.h>

#include <atomic>
#endif

namespace whittle::kernels {

#if defined(__x86_64__)
namespace {

bool HasAll(uint32_t bits, uint32_t wanted) {
  return (bits & wanted) == wanted;
}

// Asks for every extension that Highway's AVX2 target may use.
bool RunsAvx2() {
  uint32_t a = 0;
  uint32_t b = 0;
  uint32_t c = 0;
  uint32_t d = 0;
  __cpuid(0, a, b, c, d);
  if (a < 7) return false;
  __cpuid(1, a, b, c, d);
  if (!HasAll(c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C)) return false;
  // The operating system must save the XMM and YMM registers.
  __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
  if (!HasAll(a, 0b110)) return false;
  __cpuid_count(7, 0, a, b, c, d);
  return HasAll(b, bit_AVX2 | bit_BMI | bit_BMI2);
}

}  // namespace

SimdTarget BestSimdTarget() {
  // The answer is kept because a hypervisor traps cpuid, which then takes
  // longer than a small layer. Threads that race store the same value.
  static constinit std::atomic<int8_t> known = -1;
  int8_t avx2 = known.load(std::memory_order_relaxed);
  if (avx2 < 0) {
    avx2 = RunsAvx2() ? 1 : 0;
    known.store(avx2, std::memory_order_relaxed);
  }
  return avx2 != 0 ? SimdTarget::kAvx2 : SimdTarget::kBaseline;
}
#else
SimdTarget BestSimdTarget() { return SimdTarget::kBaseline; }
#endif

}  // namespace whittle::kernels
