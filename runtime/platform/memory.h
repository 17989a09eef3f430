// The heap. On bare metal, a program may define the two functions behind it.

#ifndef WHITTLE_RUNTIME_PLATFORM_MEMORY_H_
#define WHITTLE_RUNTIME_PLATFORM_MEMORY_H_

#include <cstddef>
#include <cstdlib>
#include <cstring>

#include "runtime/platform/system.h"

#if WHITTLE_BARE_METAL
// NOLINTBEGIN(misc-definitions-in-headers): they are weak.
extern "C" [[gnu::weak]] void* whittle_allocate(size_t bytes) {
  return std::malloc(bytes);
}
extern "C" [[gnu::weak]] void whittle_deallocate(void* block) {
  std::free(block);
}
// NOLINTEND(misc-definitions-in-headers)
#endif

namespace whittle::platform {

// What every system's malloc gives.
inline constexpr size_t kHeapAlignment = 2 * sizeof(void*);

#if WHITTLE_BARE_METAL
inline void* Allocate(size_t bytes) { return whittle_allocate(bytes); }
inline void* AllocateZeros(size_t bytes) {
  void* const block = Allocate(bytes);
  return block != nullptr ? std::memset(block, 0, bytes) : nullptr;
}
inline void Deallocate(void* block) {
  if (block != nullptr) whittle_deallocate(block);
}
#else
[[gnu::always_inline]] inline void* Allocate(size_t bytes) {
  return std::malloc(bytes);
}
// The pages that are never written take no memory.
[[gnu::always_inline]] inline void* AllocateZeros(size_t bytes) {
  return std::calloc(bytes, 1);
}
[[gnu::always_inline]] inline void Deallocate(void* block) { std::free(block); }
#endif

}  // namespace whittle::platform

#endif  // WHITTLE_RUNTIME_PLATFORM_MEMORY_H_
