// How the 8-bit convolutions find the inputs of one output pixel.

#ifndef WHITTLE_RUNTIME_KERNELS_QUANTIZED_QUANTIZED_TAPS_H_
#define WHITTLE_RUNTIME_KERNELS_QUANTIZED_QUANTIZED_TAPS_H_

#include <cstdint>
#include <cstring>

#include "runtime/kernels/quantized/quantized_convolution.h"

namespace whittle::kernels {

// The input that a tap gives to an output along one axis, or -1.
[[gnu::always_inline]] inline int64_t SourceOf(const WindowAxis& axis,
                                               bool transposed, int64_t output,
                                               int64_t tap) {
  int64_t source = output * axis.stride + tap * axis.dilation - axis.padding;
  if (transposed) {
    source = output + axis.padding - tap * axis.dilation;
    source = source % axis.stride == 0 ? source / axis.stride : -1;
  }
  return source >= 0 && source < axis.input ? source : -1;
}

// Lists where in the image each tap of an output pixel starts. Padding starts
// at the end of the image.
[[gnu::noinline]] static inline void FindTaps(
    const QuantizedConvolutionParams& params, int64_t pixel,
    int64_t* __restrict offsets) {
  const auto& [depth, height, width] = params.window.axes;
  const bool transposed = params.transposed != 0;
  const int64_t channels = params.groups * params.group_inputs;
  const int64_t padding = params.window.inputs() * channels;
  const int64_t line = pixel / width.output;
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < depth.kernel; ++i) {
    const int64_t z = SourceOf(depth, transposed, line / height.output, i);
    WHITTLE_SCALAR_LOOP
    for (int64_t j = 0; j < height.kernel; ++j) {
      const int64_t y = SourceOf(height, transposed, line % height.output, j);
      WHITTLE_SCALAR_LOOP
      for (int64_t k = 0; k < width.kernel; ++k) {
        const int64_t x = SourceOf(width, transposed, pixel % width.output, k);
        *offsets++ =
            (z | y | x) < 0
                ? padding
                : ((z * height.input + y) * width.input + x) * channels;
      }
    }
  }
  *offsets = padding;  // For the spare element of an odd depth.
}

// Copies `count` channels of each tap into a row, neighbours in one piece.
static inline void GatherRow(const int16_t* image, const int64_t* offsets,
                             int64_t taps, int64_t count, int16_t* row) {
  WHITTLE_SCALAR_LOOP
  for (int64_t tap = 0, end = 0; tap < taps; tap = end) {
    ++end;
    while (end < taps && offsets[end] == offsets[end - 1] + count) ++end;
    std::memcpy(row + tap * count, image + offsets[tap],
                (end - tap) * count * sizeof(*row));
  }
  if (taps * count % 2 != 0) row[taps * count] = 0;
}

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_QUANTIZED_QUANTIZED_TAPS_H_
