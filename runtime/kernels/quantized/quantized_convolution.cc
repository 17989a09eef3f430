#include "runtime/kernels/quantized/quantized_convolution.h"

#include <cstring>

#include "runtime/kernels/support/parallel.h"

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

// Lists where in the image each tap of an output pixel starts. Padding starts
// at the end of the image.
[[gnu::noinline]] void FindTaps(const QuantizedConvolutionParams& params,
                                int64_t pixel, int64_t* __restrict offsets) {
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
void GatherRow(const int16_t* image, const int64_t* offsets, int64_t taps,
               int64_t count, int16_t* row) {
  WHITTLE_SCALAR_LOOP
  for (int64_t tap = 0, end = 0; tap < taps; tap = end) {
    ++end;
    while (end < taps && offsets[end] == offsets[end - 1] + count) ++end;
    std::memcpy(row + tap * count, image + offsets[tap],
                (end - tap) * count * sizeof(*row));
  }
  if (taps * count % 2 != 0) row[taps * count] = 0;
}

struct ImageJob {
  const QuantizedConvolutionParams& params;
  Buffers buffers;
  uint8_t* out;
};

void ConvolvePixels(const void* job, int64_t begin, int64_t end, int thread) {
  const auto& [params, buffers, out] = *static_cast<const ImageJob*>(job);
  const int16_t* const image = buffers.at<int16_t>(1);
  int64_t* const offsets =
      buffers.at<int64_t>(2) + thread * params.offsets_size();
  int16_t* const rows = buffers.at<int16_t>(3) + thread * params.rows_size();
  const bool channelwise = params.channelwise();
  const int64_t depth = params.depth();
  const int64_t block = RowsPerBlock(depth);
  const int64_t channels = params.groups * params.group_outputs;
  QuantizedProduct product = {
      .input = channelwise ? image : rows,
      .offsets = channelwise ? offsets : nullptr,
      .depth = depth,
      .channels = channelwise ? channels : params.group_outputs,
      .out_stride = channels,
      .requantization = params.requantization};
  for (int64_t first = begin; first < end; first += block) {
    product.rows = Least(block, end - first);
    for (int64_t group = 0; group * product.channels < channels; ++group) {
      WHITTLE_SCALAR_LOOP
      for (int64_t row = 0; row < product.rows; ++row) {
        const int64_t start = row * EvenDepth(depth);
        FindTaps(params, first + row, offsets + (channelwise ? start : 0));
        if (channelwise) continue;
        GatherRow(image + group * params.group_inputs, offsets,
                  params.window.taps(), params.group_inputs, rows + start);
      }
      product.weights = buffers.at<char>(5) +
                        group * PackedWeightsSize(product.channels, depth);
      product.out = out + first * channels + group * product.channels;
      MultiplyQuantized(product);
    }
  }
}

void Convolve(const QuantizedConvolutionParams& params, Buffers buffers) {
  const int64_t channels = params.groups * params.group_inputs;
  const int64_t count = params.window.inputs() * channels;
  const int64_t outputs =
      params.window.outputs() * params.groups * params.group_outputs;
  const Steps steps(params.type, params.input_zero_point);
  int16_t* const image = buffers.at<int16_t>(1);
  std::memset(image + count, 0,
              (channels + kQuantizedPanelWidth) * sizeof(*image));
  for (int64_t index = 0; index < params.batch; ++index) {
    const uint8_t* const input = buffers.at<uint8_t>(4) + index * count;
    WHITTLE_VECTOR_LOOP
    for (int64_t i = 0; i < count; ++i)
      image[i] = static_cast<int16_t>(steps(input[i]));
    const ImageJob job = {params, buffers,
                          buffers.at<uint8_t>(0) + index * outputs};
    ParallelFor(buffers.threads(), params.window.outputs(),
                outputs * params.depth(), ConvolvePixels, &job);
  }
}

}  // namespace

WHITTLE_KERNEL(quantized_convolution, WHITTLE_UNTYPED, Convolve)

}  // namespace whittle::kernels
