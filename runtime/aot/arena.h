#ifndef WHITTLE_RUNTIME_AOT_ARENA_H_
#define WHITTLE_RUNTIME_AOT_ARENA_H_

#include <cstdint>

namespace whittle::aot {

inline constexpr uintptr_t kArenaAlignment = 64;

inline char* AlignedArena(void* arena) {
  return static_cast<char*>(arena) +
         (-reinterpret_cast<uintptr_t>(arena) & (kArenaAlignment - 1));
}

}  // namespace whittle::aot

#endif  // WHITTLE_RUNTIME_AOT_ARENA_H_
