#ifndef WHITTLE_RUNTIME_LOADER_INFLATE_H_
#define WHITTLE_RUNTIME_LOADER_INFLATE_H_

#include <cstdint>

#include "runtime/loader/bytes.h"

namespace whittle::loader {

// No stream grows by more: a match of 258 bytes takes at least two bits.
inline constexpr int64_t kLargestDeflateRatio = 1032;

// Decompresses a deflate stream (RFC 1951). Returns false unless it is valid
// and gives exactly `size` bytes.
bool Inflate(Bytes stream, char* out, int64_t size);

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_INFLATE_H_
