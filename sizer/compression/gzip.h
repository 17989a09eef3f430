#ifndef WHITTLE_SIZER_COMPRESSION_GZIP_H_
#define WHITTLE_SIZER_COMPRESSION_GZIP_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace whittle::sizer {

inline constexpr size_t kLargestExact = size_t{16} << 20;

struct CompressedSize {
  int64_t bytes = 0;
  bool sampled = false;
};

// The size of `bytes` after gzip. Unless `exact` is set, more than
// kLargestExact bytes are estimated from samples.
CompressedSize MeasureCompressed(std::string_view bytes, bool exact);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_COMPRESSION_GZIP_H_
