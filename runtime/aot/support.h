// What generated code calls.

#ifndef WHITTLE_RUNTIME_AOT_SUPPORT_H_
#define WHITTLE_RUNTIME_AOT_SUPPORT_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "runtime/aot/arena.h"
#include "runtime/kernels/elementwise/map.h"
#include "runtime/kernels/support/dispatch.h"
#include "runtime/kernels/support/loops.h"
#include "runtime/kernels/support/vectorised.h"
#include "runtime/platform/weights_section.h"

static_assert(std::endian::native == std::endian::little,
              "a compiled model's weights are little-endian");

// The path of the weights' file `name`, which is beside the source. A prefix
// map changes __FILE__, so the rules and exports define this macro and pass the
// folder with -I.
#ifdef WHITTLE_WEIGHTS_ON_INCLUDE_PATH
#define WHITTLE_WEIGHTS_PATH(name) name
#else
#define WHITTLE_WEIGHTS_PATH(name) __FILE__ ".bin"
#endif

namespace whittle::aot {

template <typename Kernel>
using ParamsOf = typename std::remove_cvref_t<Kernel>::Params;

// Initialises an enumeration among a kernel's parameters.
struct Enum {
  template <typename T>
    requires std::is_enum_v<T>
  constexpr operator T() const {  // NOLINT(google-explicit-constructor)
    return static_cast<T>(number);
  }

  int64_t number;
};

// The parameters of a custom operator, as the host laid them out.
template <size_t kCount>
struct alignas(8) Bytes {
  unsigned char bytes[kCount];
};

// Calls a kernel on its outputs and then its inputs. Returns false if it finds
// their values invalid.
bool Launch(KernelFunction kernel, const void* params,
            std::initializer_list<const void*> buffers);

// The same on a pool's threads, which may be null.
bool Launch(ThreadPool* threads, KernelFunction kernel, const void* params,
            std::initializer_list<const void*> buffers);

// Checks that a compiled-model file starts with `header` and has `file_bytes`.
// Returns null, or what is wrong.
const char* CheckModelFile(const void* file, size_t size, const char* header,
                           size_t header_bytes, size_t file_bytes);

// The value of an element function, some of which can fail.
template <typename T>
[[gnu::always_inline]] inline T Valid(T value, bool& /*valid*/) {
  return value;
}
template <typename T>
[[gnu::always_inline]] inline T Valid(kernels::Checked<T> result, bool& valid) {
  valid &= result.valid;
  return result.value;
}

// Passes one function's result to the next in a loop, rounded as if it had been
// stored. gcc would otherwise contract a multiplication in the one and an
// addition in the other into an FMA. clang contracts only within an expression.
class Rounder {
 public:
#if defined(__clang__)
  template <typename T>
  [[gnu::always_inline]] T operator()(T value) const {
    return value;
  }
#else
  // Adding -0.0 changes no number, and is the only addition that a product can
  // be contracted with. The empty assembly hides that it could be left out.
  // __builtin_assoc_barrier would not do: gcc 12 drops it from vectorised
  // loops.
  [[gnu::always_inline]] Rounder() { __asm__("" : "+r"(minus_zero_)); }

  template <typename T>
  [[gnu::always_inline]] T operator()(T value) const {
    return value + std::bit_cast<float>(minus_zero_);
  }

 private:
  uint32_t minus_zero_ = std::bit_cast<uint32_t>(-0.0F);
#endif
};

}  // namespace whittle::aot

#endif  // WHITTLE_RUNTIME_AOT_SUPPORT_H_
