#include "runtime/kernels/quantized/layer_taps.h"

#include <cstring>

namespace whittle::kernels {
namespace {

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

// `count` neighbouring rows and `taps` neighbouring taps. Their pixels are
// `row_step` and `tap_step` bytes apart, which are 0 for padding.
struct Patch {
  int64_t row;  // In the block.
  int64_t count;
  int64_t tap;
  int64_t taps;
  const uint8_t* pixel;
  int64_t row_step;
  int64_t tap_step;
};

// Covers the block's rows and taps with patches. A window that lies within its
// line is never split, and all such windows of a line make one patch.
template <typename Visit>
[[gnu::always_inline]] inline void ForEachPatch(const LayerShape& shape,
                                                const RowBlock& block,
                                                Visit visit) {
  const WindowAxis depth = shape.window.axes[0];
  const WindowAxis height = shape.window.axes[1];
  const WindowAxis width = shape.window.axes[2];
  const bool transposed = shape.transposed != 0;
  const int64_t channels = shape.groups * shape.group_inputs;
  const IndexRange whole =
      transposed
          ? IndexRange{}
          : IndicesInside(-width.padding, width.stride, width.output,
                          width.input - (width.kernel - 1) * width.dilation);
  int64_t line = block.first / width.output;
  int64_t begin = block.first % width.output;
  WHITTLE_SCALAR_LOOP
  for (int64_t row = 0; row < block.rows; ++line, begin = 0) {
    const int64_t end = Least(width.output, begin + block.rows - row);
    const int64_t plane = line / height.output;
    const int64_t image = plane / depth.output;
    int64_t tap = 0;
    WHITTLE_SCALAR_LOOP
    for (int64_t i = 0; i < depth.kernel; ++i) {
      const int64_t z = SourceOf(depth, transposed, plane % depth.output, i);
      WHITTLE_SCALAR_LOOP
      for (int64_t j = 0; j < height.kernel; ++j, tap += width.kernel) {
        const int64_t y = SourceOf(height, transposed, line % height.output, j);
        const int64_t start =
            ((image * depth.input + z) * height.input + y) * width.input;
        WHITTLE_SCALAR_LOOP
        for (int64_t x = begin, k = 0; x < end;) {
          Patch patch = {row + x - begin, 1, tap + k, 1, block.padding, 0, 0};
          const int64_t source = SourceOf(width, transposed, x, k);
          if ((z | y) < 0) {
            patch.count = end - x;
            patch.taps = width.kernel;
          } else if (source >= 0) {
            patch.pixel = block.images + (start + source) * channels;
            patch.tap_step = width.dilation * channels;
            if (x >= whole.begin && x < whole.end) {
              patch.count = Least(whole.end, end) - x;
              patch.taps = width.kernel;
              patch.row_step = width.stride * channels;
            } else if (!transposed && width.dilation == 1) {
              patch.taps = Least(width.kernel - k, width.input - source);
            }
          }
          visit(patch);
          k += patch.taps;
          if (k < width.kernel) continue;
          k = 0;
          x += patch.count;
        }
      }
    }
    row += end - begin;
  }
}

// For pieces too short to be worth a call of memcpy. The last move may overlap.
template <int kMove>
void CopyShortPieces(const uint8_t* from, int64_t from_step, int64_t count,
                     int64_t size, uint8_t* to, int64_t to_step) {
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < size; i += kMove) {
    const int64_t at = Least(i, size - kMove);
    WHITTLE_SCALAR_LOOP
    for (int64_t piece = 0; piece < count; ++piece)
      std::memcpy(to + piece * to_step + at, from + piece * from_step + at,
                  kMove);
  }
}

[[gnu::noinline]] void CopyPieces(const uint8_t* from, int64_t from_step,
                                  int64_t count, int64_t size, uint8_t* to,
                                  int64_t to_step) {
  if (size < 8)
    return CopyShortPieces<1>(from, from_step, count, size, to, to_step);
  if (size < 16)
    return CopyShortPieces<8>(from, from_step, count, size, to, to_step);
  if (size < 64)
    return CopyShortPieces<16>(from, from_step, count, size, to, to_step);
  WHITTLE_SCALAR_LOOP
  for (int64_t piece = 0; piece < count; ++piece)
    std::memcpy(to + piece * to_step, from + piece * from_step, size);
}

}  // namespace

void GatherRows(const LayerShape& shape, const RowBlock& block, int64_t stride,
                uint8_t* to) {
  const int64_t inputs = shape.group_inputs;
  ForEachPatch(shape, block, [&](const Patch& patch) {
    uint8_t* const first = to + patch.row * stride + patch.tap * inputs;
    if (patch.tap_step == 0) {
      WHITTLE_SCALAR_LOOP
      for (int64_t i = 0; i < patch.count; ++i)
        std::memset(first + i * stride, *patch.pixel, patch.taps * inputs);
      return;
    }
    const int64_t joined = patch.tap_step == inputs ? patch.taps : 1;
    WHITTLE_SCALAR_LOOP
    for (int64_t k = 0; k < patch.taps; k += joined) {
      CopyPieces(patch.pixel + k * patch.tap_step, patch.row_step, patch.count,
                 joined * inputs, first + k * inputs, stride);
    }
  });
}

void ListTaps(const LayerShape& shape, const RowBlock& block, int64_t stride,
              const uint8_t** to) {
  ForEachPatch(shape, block, [&](const Patch& patch) {
    WHITTLE_SCALAR_LOOP
    for (int64_t k = 0; k < patch.taps; ++k) {
      WHITTLE_SCALAR_LOOP
      for (int64_t i = 0; i < patch.count; ++i) {
        to[(patch.row + i) * stride + patch.tap + k] =
            patch.pixel + k * patch.tap_step + i * patch.row_step;
      }
    }
  });
}

}  // namespace whittle::kernels
