#include "runtime/kernels/quantized/quantized_convolution.h"

#include <cstring>

#include "runtime/kernels/quantized/quantized_taps.h"
#include "runtime/kernels/support/parallel.h"
#include "runtime/kernels/support/variants.h"

namespace whittle::kernels {
namespace {

struct ImageJob {
  const QuantizedConvolutionParams& params;
  Buffers buffers;
  uint8_t* out;
  QuantizedFunction multiply;
};

void ConvolvePixels(const void* job, int64_t begin, int64_t end, int thread) {
  const auto& [params, buffers, out, multiply] =
      *static_cast<const ImageJob*>(job);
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
      multiply(product);
    }
  }
}

void Convolve(const QuantizedConvolutionParams& params, Buffers buffers,
              QuantizedFunction multiply) {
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
                          buffers.at<uint8_t>(0) + index * outputs, multiply};
    ParallelFor(buffers.threads(), params.window.outputs(),
                outputs * params.depth(), ConvolvePixels, &job);
  }
}

}  // namespace

WHITTLE_KERNEL_WITH_VARIANTS(quantized_convolution, WHITTLE_UNTYPED,
                             WHITTLE_AVX2, Convolve, MultiplyQuantized<kCpu>)

}  // namespace whittle::kernels
