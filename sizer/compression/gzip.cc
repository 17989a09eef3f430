#include "sizer/compression/gzip.h"

#include <zlib.h>

#include <algorithm>

namespace whittle::sizer {
namespace {

// Each sample is larger than deflate's window, so it compresses like the whole.
constexpr size_t kSampleSize = size_t{96} << 10;
constexpr size_t kSampleCount = 32;

// Counts the bytes that gzip would make of `bytes`.
int64_t GzipSize(std::string_view bytes) {
  constexpr int kGzipWindowBits = 15 + 16;
  z_stream stream = {};
  deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindowBits, 8,
               Z_DEFAULT_STRATEGY);
  Bytef discarded[1 << 14];
  for (int result = Z_OK; result == Z_OK;) {
    if (stream.avail_in == 0) {
      stream.next_in =
          reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
      stream.avail_in = std::min(bytes.size(), size_t{1} << 30);
      bytes.remove_prefix(stream.avail_in);
    }
    stream.next_out = discarded;
    stream.avail_out = sizeof(discarded);
    result = deflate(&stream, bytes.empty() ? Z_FINISH : Z_NO_FLUSH);
  }
  const auto size = static_cast<int64_t>(stream.total_out);
  deflateEnd(&stream);
  return size;
}

}  // namespace

CompressedSize MeasureCompressed(std::string_view bytes, bool exact) {
  if (exact || bytes.size() <= kLargestExact) return {GzipSize(bytes)};
  const size_t stride = bytes.size() / kSampleCount;
  int64_t sampled = 0;
  for (size_t i = 0; i < kSampleCount; ++i) {
    sampled += GzipSize(
        bytes.substr(i * stride + (stride - kSampleSize) / 2, kSampleSize));
  }
  return {static_cast<int64_t>(sampled * stride / kSampleSize), true};
}

}  // namespace whittle::sizer
