// What generated code calls.

#ifndef WHITTLE_RUNTIME_AOT_SUPPORT_H_
#define WHITTLE_RUNTIME_AOT_SUPPORT_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "runtime/kernels/elementwise/map.h"
#include "runtime/kernels/support/loops.h"
#include "runtime/kernels/support/vectorised.h"

// Defines the symbol `name` as the bytes of the file `path` from `skip` on,
// without passing them through the compiler's parser.
#if defined(__APPLE__)
#define WHITTLE_EMBED_WEIGHTS(name, path, skip)                \
  __asm__(".pushsection __DATA,__whittle\n.balign 64\n_" #name \
          ":\n.incbin \"" path "\", " #skip "\n.popsection")
#elif defined(__wasm__)
#define WHITTLE_EMBED_WEIGHTS(name, path, skip)                    \
  __asm__(".section .whittle.weights, \"\", @\n.balign 64\n" #name \
          ":\n.incbin \"" path "\", " #skip "\n.size " #name ", . - " #name)
#else
#define WHITTLE_EMBED_WEIGHTS(name, path, skip)                      \
  __asm__(".pushsection .whittle.weights, \"a\"\n.balign 64\n" #name \
          ":\n.incbin \"" path "\", " #skip "\n.popsection")
#endif

namespace whittle::aot {

inline constexpr uintptr_t kArenaAlignment = 64;

inline char* AlignedArena(void* arena) {
  return static_cast<char*>(arena) +
         (-reinterpret_cast<uintptr_t>(arena) & (kArenaAlignment - 1));
}

// Calls a kernel on its outputs and then its inputs. Returns false if it finds
// their values invalid.
bool Launch(bool (*kernel)(const void*, void* const*), const void* params,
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

}  // namespace whittle::aot

#endif  // WHITTLE_RUNTIME_AOT_SUPPORT_H_
