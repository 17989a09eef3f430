#include "runtime/kernels/signal/overlap_add.h"

#include <algorithm>

#include "runtime/kernels/support/loops.h"

namespace whittle::kernels {
namespace {

// PyTorch's bound.
constexpr double kLeastEnvelope = 1e-11;

template <typename T>
bool OverlapAdd(const OverlapAddParams& params, Buffers buffers) {
  const auto& [batch, frame_count, width, hop, start, length] = params;
  T* out = buffers.at<T>(0);
  const T* frames = buffers.at<const T>(1);
  const T* const window = buffers.at<const T>(2);
  const int64_t end = width + hop * (frame_count - 1);
  for (int64_t row = 0; row < batch; ++row, frames += frame_count * width) {
    for (int64_t time = start; time < start + length; ++time) {
      T sum = 0;
      T envelope = 0;
      WHITTLE_SCALAR_LOOP
      for (int64_t frame = std::min(time / hop, frame_count - 1);
           frame >= 0 && time - frame * hop < width; --frame) {
        const int64_t place = time - frame * hop;
        sum += frames[frame * width + place] * window[place];
        envelope += window[place] * window[place];
      }
      if (time < end && envelope < kLeastEnvelope) return false;
      *out++ = time < end ? sum / envelope : 0;
    }
  }
  return true;
}

}  // namespace

WHITTLE_KERNEL(overlap_add, WHITTLE_FLOATS, OverlapAdd<T>)

}  // namespace whittle::kernels
