// Defines a kernel together with its variants for CPU features:
//
//   WHITTLE_KERNEL_WITH_VARIANTS(matmul, WHITTLE_NUMBERS, WHITTLE_VECTOR_CPUS,
//                                MatMul<T>, kMultiply<T, kCpu>)
//
// That is matmul_float32, on_avx2::matmul_float32 and so on. After the body
// come its further arguments: the inner routines for `kCpu`. So the variants
// share the body, and each costs only its inner loops. catalog/cpu_features.cc
// tells the tools which variants there are.

#ifndef WHITTLE_RUNTIME_KERNELS_SUPPORT_VARIANTS_H_
#define WHITTLE_RUNTIME_KERNELS_SUPPORT_VARIANTS_H_

#include <type_traits>

#include "runtime/kernels/kernel.h"
#include "runtime/kernels/support/cpu.h"

namespace whittle::kernels {

// Variants cost bytes, which only float32 and untyped kernels repay.
template <typename T>
inline constexpr bool kIsHot = std::is_same_v<T, float> || std::is_void_v<T>;

template <typename Result, typename Params, typename... Routines>
[[gnu::always_inline]] inline bool InvokeWith(
    const void* params, const KernelArguments& arguments,
    Result (*body)(const Params&, Buffers, Routines...),
    std::type_identity_t<Routines>... routines) {
  const auto& typed = *static_cast<const Params*>(params);
  if constexpr (std::is_void_v<Result>) {
    body(typed, Buffers(arguments), routines...);
    return true;
  } else {
    return body(typed, Buffers(arguments), routines...);
  }
}

}  // namespace whittle::kernels

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define WHITTLE_AVX2(X, ...) X(avx2, kAvx2, __VA_ARGS__)
#define WHITTLE_AVX512(X, ...) X(avx512, kAvx512, __VA_ARGS__)
#define WHITTLE_AVX_VNNI(X, ...) X(avx_vnni, kAvxVnni, __VA_ARGS__)
#define WHITTLE_AVX512_VNNI(X, ...) X(avx512_vnni, kAvx512Vnni, __VA_ARGS__)
#define WHITTLE_DOTPROD(X, ...) X(dotprod, kDotprod, __VA_ARGS__)
#define WHITTLE_I8MM(X, ...) X(i8mm, kI8mm, __VA_ARGS__)
#define WHITTLE_RELAXED_SIMD(X, ...) X(relaxed_simd, kRelaxedSimd, __VA_ARGS__)

#define WHITTLE_EVERY_CPU(X, ...)     \
  WHITTLE_AVX2(X, __VA_ARGS__)        \
  WHITTLE_AVX512(X, __VA_ARGS__)      \
  WHITTLE_AVX_VNNI(X, __VA_ARGS__)    \
  WHITTLE_AVX512_VNNI(X, __VA_ARGS__) \
  WHITTLE_DOTPROD(X, __VA_ARGS__)     \
  WHITTLE_I8MM(X, __VA_ARGS__) WHITTLE_RELAXED_SIMD(X, __VA_ARGS__)
// The features with wider vectors.
#define WHITTLE_VECTOR_CPUS(X, ...) \
  WHITTLE_AVX2(X, __VA_ARGS__) WHITTLE_AVX512(X, __VA_ARGS__)

#define WHITTLE_KERNEL_WITH_VARIANTS(name, TYPES, CPUS, ...) \
  TYPES(WHITTLE_VARIANTS_FOR, name, CPUS, __VA_ARGS__)
#define WHITTLE_VARIANTS_FOR(dtype, type, name, CPUS, ...)                    \
  bool name##_##dtype(const void* params, const KernelArguments& arguments) { \
    using T [[maybe_unused]] = type;                                          \
    constexpr Cpu kCpu = Cpu::kPlain;                                         \
    return InvokeWith(params, arguments, __VA_ARGS__);                        \
  }                                                                           \
  CPUS(WHITTLE_VARIANT, name##_##dtype, type, __VA_ARGS__)
// For another architecture's feature, `kCpu` is kPlain.
#define WHITTLE_VARIANT(feature, cpu, symbol, type, ...)              \
  namespace on_##feature {                                            \
    [[gnu::noinline]] bool symbol(const void* params,                 \
                                  const KernelArguments& arguments) { \
      using T = type;                                                 \
      constexpr Cpu kCpu =                                            \
          kIsHot<T> && MayHave(Cpu::cpu) ? Cpu::cpu : Cpu::kPlain;    \
      if constexpr (kCpu == Cpu::kPlain) {                            \
        return ::whittle::kernels::symbol(params, arguments);         \
      } else {                                                        \
        return InvokeWith(params, arguments, __VA_ARGS__);            \
      }                                                               \
    }                                                                 \
  }

// Instantiates `template <Cpu> ... Routine(...)` for other sources to name.
#define WHITTLE_INSTANTIATE(CPUS, Routine)        \
  WHITTLE_INSTANTIATE_FOR(plain, kPlain, Routine) \
  CPUS(WHITTLE_INSTANTIATE_FOR, Routine)
#define WHITTLE_INSTANTIATE_FOR(feature, cpu, Routine) \
  template decltype(Routine<Cpu::cpu>) Routine<Cpu::cpu>;
// NOLINTEND(bugprone-macro-parentheses)

#endif  // WHITTLE_RUNTIME_KERNELS_SUPPORT_VARIANTS_H_
