// Tells a microcontroller from the systems that have files and a large stack.

#ifndef WHITTLE_RUNTIME_PLATFORM_SYSTEM_H_
#define WHITTLE_RUNTIME_PLATFORM_SYSTEM_H_

#if defined(__unix__) || defined(__APPLE__) || defined(_WIN32) || \
    defined(__wasi__)
#define WHITTLE_BARE_METAL 0
#else
#define WHITTLE_BARE_METAL 1
#endif

// For an inline function with large arrays, which on a small stack must not
// stay there while its caller calls others.
#if WHITTLE_BARE_METAL
#define WHITTLE_INLINE_WITH_ARRAYS [[gnu::noinline]]
#else
#define WHITTLE_INLINE_WITH_ARRAYS [[gnu::always_inline]] inline
#endif

namespace whittle::platform {

// For the size of an array on the stack, of which a compiled model may use 2
// KiB on bare metal. The host finds a kernel's scratch size with the usual
// size, so the small one must need no more.
constexpr int ForStack(int usual, int small) {
  return WHITTLE_BARE_METAL != 0 ? small : usual;
}

}  // namespace whittle::platform

#endif  // WHITTLE_RUNTIME_PLATFORM_SYSTEM_H_
