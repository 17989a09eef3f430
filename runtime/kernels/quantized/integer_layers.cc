#include "runtime/kernels/quantized/integer_layers.h"

#include <cstring>

#include "runtime/kernels/quantized/decomposed.h"
#include "runtime/kernels/quantized/quantized_taps.h"
#include "runtime/kernels/support/parallel.h"
#include "runtime/kernels/support/variants.h"
#include "runtime/kernels/support/vectorised.h"

namespace whittle::kernels {
namespace {

enum LayerBuffer {
  kOut,
  kTiles,
  kSteps,
  kImage,
  kOffsets,
  kInput,
  kWeights,
  kBias,
  kScales,
  kZeroPoints
};

[[gnu::always_inline]] inline uint8_t ByteOf(float real,
                                             const IntegerOutput& how) {
  return RoundWithin(real * how.factor, how.min, how.max) + how.zero_point;
}

[[gnu::always_inline]] inline void ToSteps(const uint8_t* bytes, int64_t count,
                                           Steps steps, int16_t* out) {
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < count; ++i)
    out[i] = static_cast<int16_t>(steps(bytes[i]));
}

struct Job;
struct Tile;
using StepsFunction = decltype(&ToSteps);
using FinishFunction = void (*)(const Job* job, const Tile* tile,
                                const float* sums);

struct Job {
  // `row` counts from the start of the result.
  float ScaleOf(int64_t row) const {
    return static_cast<float>(OfChannel(buffers.at<double>(kScales),
                                        params.shape.requantization.input_scale,
                                        row * params.scales_rows));
  }
  double ZeroPointOf(int64_t row) const {
    return OfChannel(buffers.at<double>(kZeroPoints),
                     params.shape.input_zero_point, row * params.scales_rows);
  }
  Steps StepsOf(int64_t row) const {
    return {params.shape.type, static_cast<int32_t>(ZeroPointOf(row))};
  }
  bool HasValidZeroPoints() const {
    const IntegerType type = params.shape.type;
    WHITTLE_SCALAR_LOOP
    for (int64_t row = 0; row < params.shape.batch; ++row) {
      const double zero = ZeroPointOf(row);
      if (!(zero >= LeastOf(type) && zero <= GreatestOf(type)) ||
          zero != static_cast<int32_t>(zero))
        return false;
    }
    return true;
  }

  const IntegerLayerParams& params;
  Buffers buffers;
  QuantizedFunction multiply;
  StepsFunction to_steps;
  FinishFunction finish;
  int64_t first_row = 0;  // Of the image that a convolution works on.
};

// A part of the result.
struct Tile {
  int64_t first_row;
  int64_t rows;
  int64_t first_channel;
  int64_t channels;
};

// Multiplications and additions are statements of their own, which keeps them
// from becoming an FMA on some CPUs only.
[[gnu::always_inline]] inline void Finish(const Job* job, const Tile* tile,
                                          const float* sums) {
  const IntegerOutput how = job->params.output;
  const int64_t stride =
      job->params.shape.groups * job->params.shape.group_outputs;
  const int64_t count = tile->channels;
  const float* const bias = job->buffers.at<float>(kBias) + tile->first_channel;
  WHITTLE_SCALAR_LOOP
  for (int64_t row = tile->first_row; row < tile->first_row + tile->rows;
       ++row, sums += kIntegerTileWidth) {
    const float scale = job->ScaleOf(row);
    const int64_t first = row * stride + tile->first_channel;
    if (how.is_real != 0) {
      float* const out = job->buffers.at<float>(kOut) + first;
      WHITTLE_VECTOR_LOOP
      for (int64_t i = 0; i < count; ++i) {
        float real = sums[i] * scale;
        real += bias[i];
        real = real < how.min ? how.min : real;
        out[i] = real > how.max ? how.max : real;
      }
    } else {
      uint8_t* const out = job->buffers.at<uint8_t>(kOut) + first;
      WHITTLE_VECTOR_LOOP
      for (int64_t i = 0; i < count; ++i) {
        const float product = sums[i] * scale;
        out[i] = ByteOf(product + bias[i], how);
      }
    }
  }
}

// `weights` counts the bytes before the tile's first panel. The next two
// arguments are as in QuantizedProduct.
[[gnu::noinline]] void ComputeTile(const Job& job, const Tile& tile,
                                   int64_t weights, const int16_t* input,
                                   const int64_t* offsets, int thread) {
  float* const sums =
      job.buffers.at<float>(kTiles) + thread * job.params.tile_size();
  job.multiply({.input = input,
                .offsets = offsets,
                .rows = tile.rows,
                .depth = job.params.shape.depth(),
                .channels = tile.channels,
                .weights = job.buffers.at<char>(kWeights) + weights,
                .out = sums,
                .out_stride = kIntegerTileWidth,
                .requantization = {.input_scale = 1}});
  job.finish(&job, &tile, sums);
}

// The items are tiles, so that a single row is shared out too.
void MultiplyTiles(const void* context, int64_t begin, int64_t end,
                   int thread) {
  const Job& job = *static_cast<const Job*>(context);
  const QuantizedConvolutionParams& shape = job.params.shape;
  const int64_t depth = shape.group_inputs;
  const int64_t block = job.params.block();
  const int64_t across = DivideUp(shape.group_outputs, kIntegerTileWidth);
  int16_t* const steps =
      job.buffers.at<int16_t>(kSteps) + thread * job.params.steps_size();
  WHITTLE_SCALAR_LOOP
  for (int64_t item = begin; item < end; ++item) {
    const int64_t row = item / across * block;
    const int64_t channel = item % across * kIntegerTileWidth;
    const Tile tile = {row, Least(block, shape.batch - row), channel,
                       Least(kIntegerTileWidth, shape.group_outputs - channel)};
    const bool has_new_rows = item == begin || channel == 0;
    WHITTLE_SCALAR_LOOP
    for (int64_t i = 0; has_new_rows && i < tile.rows; ++i) {
      int16_t* const to = steps + i * EvenDepth(depth);
      to[EvenDepth(depth) - 1] = 0;
      job.to_steps(job.buffers.at<uint8_t>(kInput) + (row + i) * depth, depth,
                   job.StepsOf(row + i), to);
    }
    ComputeTile(job, tile, PackedWeightsSize(channel, depth), steps, nullptr,
                thread);
  }
}

bool Linear(const IntegerLayerParams& params, Buffers buffers,
            QuantizedFunction multiply, StepsFunction to_steps,
            FinishFunction finish) {
  const Job job = {params, buffers, multiply, to_steps, finish};
  const QuantizedConvolutionParams& shape = params.shape;
  if (!job.HasValidZeroPoints()) return false;
  if (shape.batch == 0) return true;
  ParallelFor(buffers.threads(),
              DivideUp(shape.batch, params.block()) *
                  DivideUp(shape.group_outputs, kIntegerTileWidth),
              shape.batch * shape.group_inputs * shape.group_outputs,
              MultiplyTiles, &job);
  return true;
}

void ConvolvePixels(const void* context, int64_t begin, int64_t end,
                    int thread) {
  const Job& job = *static_cast<const Job*>(context);
  const QuantizedConvolutionParams& shape = job.params.shape;
  const int16_t* const image = job.buffers.at<int16_t>(kImage);
  int64_t* const offsets =
      job.buffers.at<int64_t>(kOffsets) + thread * shape.offsets_size();
  int16_t* const steps =
      job.buffers.at<int16_t>(kSteps) + thread * job.params.steps_size();
  const bool channelwise = shape.channelwise();
  const int64_t depth = shape.depth();
  const int64_t block = job.params.block();
  const int64_t groups = channelwise ? 1 : shape.groups;
  const int64_t channels = channelwise ? shape.groups : shape.group_outputs;
  for (int64_t pixel = begin; pixel < end; pixel += block) {
    const int64_t rows = Least(block, end - pixel);
    for (int64_t group = 0; group < groups; ++group) {
      WHITTLE_SCALAR_LOOP
      for (int64_t i = 0; i < rows; ++i) {
        const int64_t start = i * EvenDepth(depth);
        FindTaps(shape, pixel + i, offsets + (channelwise ? start : 0));
        if (channelwise) continue;
        GatherRow(image + group * shape.group_inputs, offsets,
                  shape.window.taps(), shape.group_inputs, steps + start);
      }
      WHITTLE_SCALAR_LOOP
      for (int64_t first = 0; first < channels; first += kIntegerTileWidth) {
        ComputeTile(job,
                    {job.first_row + pixel, rows, group * channels + first,
                     Least(kIntegerTileWidth, channels - first)},
                    group * PackedWeightsSize(channels, depth) +
                        PackedWeightsSize(first, depth),
                    channelwise ? image + first : steps,
                    channelwise ? offsets : nullptr, thread);
      }
    }
  }
}

bool Convolve(const IntegerLayerParams& params, Buffers buffers,
              QuantizedFunction multiply, StepsFunction to_steps,
              FinishFunction finish) {
  Job job = {params, buffers, multiply, to_steps, finish};
  const QuantizedConvolutionParams& shape = params.shape;
  if (!job.HasValidZeroPoints()) return false;
  const int64_t count =
      shape.window.inputs() * shape.groups * shape.group_inputs;
  const int64_t pixels = shape.window.outputs();
  int16_t* const image = buffers.at<int16_t>(kImage);
  std::memset(image + count, 0, (shape.image_size() - count) * sizeof(*image));
  WHITTLE_SCALAR_LOOP
  for (int64_t index = 0; index < shape.batch; ++index) {
    job.to_steps(buffers.at<uint8_t>(kInput) + index * count, count,
                 job.StepsOf(0), image);
    job.first_row = index * pixels;
    ParallelFor(buffers.threads(), pixels,
                pixels * shape.groups * shape.group_outputs * shape.depth(),
                ConvolvePixels, &job);
  }
  return true;
}

[[gnu::always_inline]] inline void AddBytes(const IntegerAddParams* params,
                                            const uint8_t* a, const uint8_t* b,
                                            uint8_t* out) {
  const auto [count, first, second, how] = *params;
  const Steps a_steps(first.type, first.zero_point);
  const Steps b_steps(second.type, second.zero_point);
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < count; ++i) {
    const float x = static_cast<float>(a_steps(a[i])) * first.scale;
    const float y = static_cast<float>(b_steps(b[i])) * second.scale;
    out[i] = ByteOf(x + y, how);
  }
}

void Add(const IntegerAddParams& params, Buffers buffers,
         decltype(&AddBytes) add_bytes) {
  add_bytes(&params, buffers.at<uint8_t>(1), buffers.at<uint8_t>(2),
            buffers.at<uint8_t>(0));
}

void LookUp(const int64_t& params, Buffers buffers) {
  const int64_t count = params;  // Stores of bytes cannot alias a copy.
  uint8_t* const out = buffers.at<uint8_t>(0);
  const uint8_t* const in = buffers.at<uint8_t>(1);
  const uint8_t* const table = buffers.at<uint8_t>(2);
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < count; ++i) out[i] = table[in[i]];
}

}  // namespace

WHITTLE_KERNEL_WITH_VARIANTS(integer_linear, WHITTLE_UNTYPED, WHITTLE_AVX2,
                             Linear, MultiplyQuantized<kCpu>,
                             kVectorised<kCpu, ToSteps>,
                             kVectorised<kCpu, Finish>)
WHITTLE_KERNEL_WITH_VARIANTS(integer_convolution, WHITTLE_UNTYPED, WHITTLE_AVX2,
                             Convolve, MultiplyQuantized<kCpu>,
                             kVectorised<kCpu, ToSteps>,
                             kVectorised<kCpu, Finish>)
WHITTLE_KERNEL_WITH_VARIANTS(integer_add, WHITTLE_UNTYPED, WHITTLE_VECTOR_CPUS,
                             Add, kVectorised<kCpu, AddBytes>)
WHITTLE_KERNEL(look_up_bytes, WHITTLE_UNTYPED, LookUp)

}  // namespace whittle::kernels
