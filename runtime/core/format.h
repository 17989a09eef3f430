// The text of an error, with a {} for each argument. A runtime that is built
// with WHITTLE_NO_ERROR_TEXT keeps only a hash of it, and its messages read
// like E123456789{3}{float32}. `whittle explain` finds the text again.

#ifndef WHITTLE_RUNTIME_CORE_FORMAT_H_
#define WHITTLE_RUNTIME_CORE_FORMAT_H_

#include <cstdint>

namespace whittle::core {

// FNV-1a.
constexpr uint32_t TokenOf(const char* text) {
  uint32_t hash = 2166136261;
  for (; *text != '\0'; ++text)
    hash = (hash ^ static_cast<uint8_t>(*text)) * 16777619;
  return hash;
}

#if defined(WHITTLE_NO_ERROR_TEXT)
inline constexpr bool kHasErrorText = false;

struct Format {
  // NOLINTNEXTLINE(google-explicit-constructor)
  consteval Format(const char* text) : token(TokenOf(text)) {}
  uint32_t token;
};
#else
inline constexpr bool kHasErrorText = true;

// Write it as a literal, so that it also compiles without the text.
using Format = const char*;
#endif

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_FORMAT_H_
