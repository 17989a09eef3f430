// The instruction sets that a kernel may have variants for, and whether this
// CPU has them. docs/architecture.md says how to add one.

#ifndef WHITTLE_RUNTIME_KERNELS_SUPPORT_CPU_H_
#define WHITTLE_RUNTIME_KERNELS_SUPPORT_CPU_H_

#include <cstdint>

namespace whittle::kernels {

// Each is detected and linked by itself. Of two that a CPU has, a kernel takes
// its variant for the later.
enum class Cpu : uint8_t {
  kPlain,   // What the compiler's flags allow.
  kAvx2,    // With FMA, F16C, BMI and BMI2.
  kAvx512,  // F, CD, VL, DQ and BW.
  kAvxVnni,
  kAvx512Vnni,
  kDotprod,
  kI8mm,
  kRelaxedSimd,
};
inline constexpr int kCpuCount = 8;

// The feature that every CPU with this one has too.
constexpr Cpu BaseOf(Cpu cpu) {
  switch (cpu) {
    case Cpu::kAvx512:
    case Cpu::kAvxVnni:
      return Cpu::kAvx2;
    case Cpu::kAvx512Vnni:
      return Cpu::kAvx512;
    case Cpu::kI8mm:
      return Cpu::kDotprod;
    default:
      return Cpu::kPlain;
  }
}

// Whether `cpu` is `base`, or builds on it.
constexpr bool Extends(Cpu cpu, Cpu base) {
  return cpu == base || (cpu != Cpu::kPlain && Extends(BaseOf(cpu), base));
}

// Whether the feature belongs to the architecture that this is compiled for.
constexpr bool MayHave(Cpu cpu) {
#if defined(__x86_64__)
  if (Extends(cpu, Cpu::kAvx2)) return true;
#elif defined(__aarch64__)
  if (Extends(cpu, Cpu::kDotprod)) return true;
#elif defined(__wasm_simd128__)
  if (cpu == Cpu::kRelaxedSimd) return true;
#endif
  return cpu == Cpu::kPlain;
}

// Whether the compiler's flags promise the feature.
constexpr bool AlwaysHas(Cpu cpu) {
  switch (cpu) {
#if defined(__AVX2__) && defined(__FMA__) && defined(__F16C__) && \
    defined(__BMI2__)
    case Cpu::kAvx2:
#endif
#if defined(__AVX512VL__) && defined(__AVX512DQ__) && defined(__AVX512BW__) && \
    defined(__AVX512CD__)
    case Cpu::kAvx512:
#endif
#if defined(__AVXVNNI__)
    case Cpu::kAvxVnni:
#endif
#if defined(__AVX512VNNI__)
    case Cpu::kAvx512Vnni:
#endif
#if defined(__ARM_FEATURE_DOTPROD)
    case Cpu::kDotprod:
#endif
#if defined(__ARM_FEATURE_MATMUL_INT8)
    case Cpu::kI8mm:
#endif
    // An engine that lacks it refuses the whole module, so none can be asked.
    case Cpu::kRelaxedSimd:
      return MayHave(cpu) && AlwaysHas(BaseOf(cpu));
    default:
      return cpu == Cpu::kPlain;
  }
}

// Whether this CPU and its operating system run the feature. The CPU is asked
// once.
template <Cpu kCpu>
bool Has();
bool Has(Cpu cpu);

// From now on, Has(cpu) is false. It is for comparing variants in one program.
void Disable(Cpu cpu);

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_SUPPORT_CPU_H_
