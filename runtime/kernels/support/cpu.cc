#include "runtime/kernels/support/cpu.h"

#include <cstddef>
#include <utility>

#if defined(__x86_64__)
#include <cpuid.h>
#endif
#if defined(__APPLE__)
#include <sys/sysctl.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace whittle::kernels {
namespace {

#if defined(__APPLE__)
[[maybe_unused]] bool SystemHas(const char* name) {
  int value = 0;
  size_t size = sizeof(value);
  return sysctlbyname(name, &value, &size, nullptr, 0) == 0 && value != 0;
}
#endif

#if defined(__x86_64__)
constexpr bool HasAll(uint32_t bits, uint32_t wanted) {
  return (~bits & wanted) == 0;
}

// A feature includes every extension that Highway's target for it may use.
[[gnu::always_inline]] inline bool Detect(Cpu cpu) {
  const bool wide = Extends(cpu, Cpu::kAvx512);
  uint32_t a = 0;
  uint32_t b = 0;
  uint32_t c = 0;
  uint32_t d = 0;
  __cpuid(1, a, b, c, d);
  // XSAVE is described by leaf 13, so a CPU that passes has leaf 7.
  if (!HasAll(c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C)) return false;
  // The operating system must save the registers.
  __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
  constexpr uint32_t kYmmState = 0x06;
  constexpr uint32_t kZmmState = 0xE0;
#if defined(__APPLE__)
  // macOS starts to save them when a thread first uses one.
  if (wide && SystemHas("hw.optional.avx512f")) a |= kZmmState;
#endif
  if (!HasAll(a, kYmmState | (wide ? kZmmState : 0))) return false;
  __cpuid_count(7, 0, a, b, c, d);
  constexpr uint32_t kAvx512Bits =
      bit_AVX512F | bit_AVX512CD | bit_AVX512VL | bit_AVX512DQ | bit_AVX512BW;
  if (!HasAll(b, bit_AVX2 | bit_BMI | bit_BMI2 | (wide ? kAvx512Bits : 0)))
    return false;
  if (cpu == Cpu::kAvx512Vnni) return HasAll(c, bit_AVX512VNNI);
  if (cpu != Cpu::kAvxVnni) return true;
  if (a == 0) return false;  // The last subleaf.
  __cpuid_count(7, 1, a, b, c, d);
  constexpr uint32_t kAvxVnniBit = 1 << 4;
  return HasAll(a, kAvxVnniBit);
}
#elif defined(__aarch64__) && defined(__APPLE__)
[[gnu::always_inline]] inline bool Detect(Cpu cpu) {
  return SystemHas("hw.optional.arm.FEAT_DotProd") &&
         (cpu == Cpu::kDotprod || SystemHas("hw.optional.arm.FEAT_I8MM"));
}
#elif defined(__aarch64__) && defined(__linux__)  // Android too.
[[gnu::always_inline]] inline bool Detect(Cpu cpu) {
  // HWCAP_ASIMDDP and HWCAP2_I8MM, which older headers lack.
  constexpr uint64_t kDotprodBit = 1 << 20;
  constexpr uint64_t kI8mmBit = 1 << 13;
  return (getauxval(AT_HWCAP) & kDotprodBit) != 0 &&
         (cpu == Cpu::kDotprod || (getauxval(AT_HWCAP2) & kI8mmBit) != 0);
}
#else
[[maybe_unused]] bool Detect(Cpu /*cpu*/) { return false; }
#endif

// The answers are kept because a hypervisor traps cpuid, which then takes
// longer than a small layer. Threads that race store the same value.
enum Answer : uint8_t { kUnknown, kYes, kNo };
uint8_t answers[kCpuCount];

}  // namespace

template <Cpu kCpu>
bool Has() {
  if constexpr (!MayHave(kCpu) || AlwaysHas(kCpu)) {
    return AlwaysHas(kCpu);
  } else {
    uint8_t* const known = &answers[static_cast<int>(kCpu)];
    uint8_t answer = __atomic_load_n(known, __ATOMIC_RELAXED);
    if (answer == kUnknown) {
      answer = Detect(kCpu) ? kYes : kNo;
      __atomic_store_n(known, answer, __ATOMIC_RELAXED);
    }
    return answer == kYes;
  }
}

template bool Has<Cpu::kAvx2>();
template bool Has<Cpu::kAvx512>();
template bool Has<Cpu::kAvxVnni>();
template bool Has<Cpu::kAvx512Vnni>();
template bool Has<Cpu::kDotprod>();
template bool Has<Cpu::kI8mm>();

bool Has(Cpu cpu) {
  return [cpu]<int... kEach>(std::integer_sequence<int, kEach...>) {
    return ((cpu == Cpu{kEach} && Has<Cpu{kEach}>()) || ...);
  }(std::make_integer_sequence<int, kCpuCount>());
}

void Disable(Cpu cpu) {
  __atomic_store_n(&answers[static_cast<int>(cpu)], kNo, __ATOMIC_RELAXED);
}

}  // namespace whittle::kernels
