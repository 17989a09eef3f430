// The 8-bit kernels of lean.h.

#include <bit>

#include "runtime/aot/lean.h"
#include "runtime/aot/lean_sums.h"

namespace whittle::kernels {
namespace {

using lean::Load;
using Axis = LeanLayerParams::Axis;

enum LayerBuffer { kOut, kScratch, kInput, kWeights };
using lean::kChunk;
constexpr int32_t kLanes = 4;

// Adding this leaves the rounded value in the low bits.
constexpr float kNoFraction = 0x1.8p23F;

// Keeps gcc from fusing a product with the sum that follows. clang fuses only
// within an expression.
template <typename Real>
[[gnu::always_inline]] inline Real Rounded(Real product) {
#if !defined(__clang__)
  __asm__("" : "+m"(product));
#endif
  return product;
}

class Layer {
 public:
  Layer(const LeanLayerParams& params, Buffers buffers)
      : params_(params),
        scales_(reinterpret_cast<const float*>(buffers.at<char>(kWeights) +
                                               params.terms_offset)),
        biases_(scales_ + params.outputs()),
        out_(buffers.at<uint8_t>(kOut)) {}

  int32_t WeightZero(int32_t channel) const {
    return Load<int32_t>(biases_ + params_.outputs() + channel);
  }

  // Writes `count` channels, of which the first is element `at` of the output.
  // It gives the bits that integer_routines-inl.h does.
  [[gnu::noinline]] void Finish(const int32_t* sums, int32_t channel,
                                int32_t count, int32_t at) const {
    const IntegerOutput how = params_.output;
    const float scale = params_.scale;
    const float* const scales = scales_ + channel;
    const float* const biases = biases_ + channel;
    const auto real_of = [&](int32_t i) {
      const float product = static_cast<float>(sums[i]) * scales[i] * scale;
      return Rounded(product) + biases[i];
    };
    if (how.is_real != 0) {
      WHITTLE_SCALAR_LOOP
      for (int32_t i = 0; i < count; ++i) {
        const float real = real_of(i);
        const float raised = real < how.min ? how.min : real;
        reinterpret_cast<float*>(out_)[at + i] =
            raised > how.max ? how.max : raised;
      }
      return;
    }
    // The bits of such sums are in the order of their values, and integers are
    // compared in fewer instructions.
    const auto least = std::bit_cast<int32_t>(how.min + kNoFraction);
    const auto greatest = std::bit_cast<int32_t>(how.max + kNoFraction);
    const auto byte_of = [&](auto bits) {
      using Bits = decltype(bits);
      bits = bits > least ? bits : least - Bits{};
      return (bits < greatest ? bits : greatest - Bits{}) + how.zero_point;
    };
    uint8_t* const out = out_ + at;
    int32_t i = 0;
#if defined(__ARM_FEATURE_MVE)
    using lean::Ints;
    using Reals [[gnu::vector_size(16)]] = float;
    for (; i + kLanes <= count; i += kLanes) {
      const Reals product =
          __builtin_convertvector(Load<Ints>(sums + i), Reals) *
          Load<Reals>(scales + i) * scale;
      const Reals steps =
          (Rounded(product) + Load<Reals>(biases + i)) * how.factor;
      const Ints bytes =
          byte_of(std::bit_cast<Ints>(Rounded(steps) + kNoFraction));
      vstrbq_u32(out + i, std::bit_cast<uint32x4_t>(bytes));
    }
#endif
    WHITTLE_SCALAR_LOOP
    for (; i < count; ++i) {
      const float steps = real_of(i) * how.factor;
      out[i] = static_cast<uint8_t>(
          byte_of(std::bit_cast<int32_t>(Rounded(steps) + kNoFraction)));
    }
  }

 private:
  const LeanLayerParams& params_;
  const float* const scales_;
  const float* const biases_;
  uint8_t* const out_;
};

// The taps of one output along an axis that fall within the input.
struct Taps {
  Taps(const Axis& axis, int32_t output)
      : start(output * axis.stride - axis.padding), end(axis.kernel) {
    while (begin < end && start + begin * axis.dilation < 0) ++begin;
    while (end > begin && start + (end - 1) * axis.dilation >= axis.input)
      --end;
  }

  int32_t start;  // The input of tap 0.
  int32_t begin = 0;
  int32_t end;
};

// What one output pixel reads. Pixels count through the whole batch.
struct Patch {
  [[gnu::noinline]] Patch(const LeanLayerParams& params, int32_t pixel)
      : rows(params.down, pixel / params.across.output % params.down.output),
        columns(params.across, pixel % params.across.output),
        row_step(params.down.dilation * params.across.input *
                 params.pixel_step),
        column_step(params.across.dilation * params.pixel_step) {
    const int32_t image = pixel / params.across.output / params.down.output;
    origin =
        image * params.down.input * params.across.input * params.groups *
            params.group_inputs +
        (rows.start * params.across.input + columns.start) * params.pixel_step;
  }

  int32_t At(int32_t row, int32_t column) const {
    return origin + row * row_step + column * column_step;
  }

  Taps rows;
  Taps columns;
  int32_t row_step;
  int32_t column_step;
  int32_t origin;  // Of the first tap, which may be in the padding.
};

// Writes one pixel's inputs, less their zero point, among operands that are
// zero. Returns their sum.
[[gnu::noinline]] int32_t Gather(const LeanLayerParams& params, int32_t pixel,
                                 const uint8_t* input, int16_t* operands) {
  const Patch patch(params, pixel);
  const int32_t count = params.group_inputs;
  const int32_t step = params.channel_step;
  const int32_t flip = params.flip ^ 128;
  const int32_t zero = params.zero_point + 128;
  int32_t sum = 0;
  for (int32_t row = patch.rows.begin; row < patch.rows.end; ++row) {
    WHITTLE_SCALAR_LOOP
    for (int32_t column = patch.columns.begin; column < patch.columns.end;
         ++column) {
      const uint8_t* const from = input + patch.At(row, column);
      const int32_t first = (row * params.across.kernel + column) * count;
      WHITTLE_SCALAR_LOOP
      for (int32_t i = 0; i < count; ++i) {
        const int32_t operand = (from[i * step] ^ flip) - zero;
        operands[lean::PlaceOf(first + i)] = static_cast<int16_t>(operand);
        sum += operand;
      }
    }
  }
  return sum;
}

// Two pixels at a time.
void IntegerDense(const LeanLayerParams& params, Buffers buffers) {
  const Layer layer(params, buffers);
  const int32_t pixels =
      params.batch * params.down.output * params.across.output;
  const int32_t depth = params.depth();
  const int32_t padded_depth = params.padded_depth();
  const int32_t outputs = params.outputs();
  auto* const operands = buffers.at<int16_t>(kScratch);
  for (int32_t item = 0; item < (pixels + 1) / 2 * params.groups; ++item) {
    const int32_t pixel = item / params.groups * 2;
    const int32_t group = item % params.groups;
    const int32_t pair = pixel + 1 < pixels ? 2 : 1;
    const uint8_t* const input =
        buffers.at<uint8_t>(kInput) +
        group * params.group_inputs * params.channel_step;
    lean::Clear(operands, params.scratch_bytes());
    int32_t totals[2] = {};
    WHITTLE_SCALAR_LOOP
    for (int32_t i = 0; i < pair; ++i)
      totals[i] = Gather(params, pixel + i, input, operands + i * lean::kTurn);

    const int32_t end = (group + 1) * params.group_outputs;
    for (int32_t channel = end - params.group_outputs; channel < end;
         channel += kChunk) {
      const int32_t count = end - channel < kChunk ? end - channel : kChunk;
      int32_t sums[2 * kChunk];
      const int8_t* row = buffers.at<int8_t>(kWeights) + channel * depth;
      WHITTLE_SCALAR_LOOP
      for (int32_t i = 0; i < count; i += 2, row += 2 * depth) {
        lean::SumTwoByTwo(operands, row, i + 1 < count ? row + depth : row,
                          padded_depth, sums + i);
      }
      WHITTLE_SCALAR_LOOP
      for (int32_t i = 0; i < pair; ++i) {
        int32_t* const own = sums + i * kChunk;
        WHITTLE_SCALAR_LOOP
        for (int32_t j = 0; params.has_weight_zeros != 0 && j < count; ++j)
          own[j] -= layer.WeightZero(channel + j) * totals[i];
        layer.Finish(own, channel, count, (pixel + i) * outputs + channel);
      }
    }
  }
}

// Adds one tap to the sums of `count` channels, from `first` on.
[[gnu::noinline]] void AddTap(const LeanLayerParams& params, const Layer& layer,
                              const uint8_t* input, const int8_t* weights,
                              int32_t first, int32_t count, int32_t* sums) {
  const bool has_zeros = params.has_weight_zeros != 0;
  int32_t i = 0;
  if (params.channel_step == 1 && !has_zeros) {
    const lean::TapSummer summer(params.flip, params.zero_point);
    WHITTLE_SCALAR_LOOP
    for (; i + kLanes <= count; i += kLanes)
      summer.Add(input + i, weights + i, sums + i);
  }
  WHITTLE_SCALAR_LOOP
  for (; i < count; ++i) {
    const auto byte =
        static_cast<int8_t>(input[i * params.channel_step] ^ params.flip);
    sums[i] += (byte - params.zero_point) *
               (weights[i] - (has_zeros ? layer.WeightZero(first + i) : 0));
  }
}

void IntegerDepthwise(const LeanLayerParams& params, Buffers buffers) {
  const Layer layer(params, buffers);
  const int32_t pixels =
      params.batch * params.down.output * params.across.output;
  const int32_t channels = params.groups;
  for (int32_t pixel = 0; pixel < pixels; ++pixel) {
    const Patch patch(params, pixel);
    for (int32_t first = 0; first < channels; first += kChunk) {
      const int32_t count =
          channels - first < kChunk ? channels - first : kChunk;
      const uint8_t* const input =
          buffers.at<uint8_t>(kInput) + first * params.channel_step;
      int32_t sums[kChunk];
      lean::Clear(sums, count * static_cast<int32_t>(sizeof(int32_t)));
      for (int32_t row = patch.rows.begin; row < patch.rows.end; ++row) {
        WHITTLE_SCALAR_LOOP
        for (int32_t column = patch.columns.begin; column < patch.columns.end;
             ++column) {
          const int32_t tap = row * params.across.kernel + column;
          AddTap(params, layer, input + patch.At(row, column),
                 buffers.at<int8_t>(kWeights) + tap * params.tap_step + first,
                 first, count, sums);
        }
      }
      layer.Finish(sums, first, count, pixel * channels + first);
    }
  }
}

// NaN gives the least.
void Quantize(const LeanQuantizeParams& params, Buffers buffers) {
  const IntegerOutput how = params.output;
  WHITTLE_SCALAR_LOOP
  for (int32_t i = 0; i < params.count; ++i) {
    float steps = buffers.at<float>(1)[i] * how.factor;
    steps = steps > how.min ? steps : how.min;
    steps = steps < how.max ? steps : how.max;
    buffers.at<uint8_t>(0)[i] = static_cast<uint8_t>(
        std::bit_cast<int32_t>(steps + kNoFraction) + how.zero_point);
  }
}

void Dequantize(const LeanDequantizeParams& params, Buffers buffers) {
  WHITTLE_SCALAR_LOOP
  for (int32_t i = 0; i < params.count; ++i) {
    const int32_t steps = (buffers.at<uint8_t>(1)[i] ^ params.flip ^ 128) -
                          128 - params.zero_point;
    buffers.at<float>(0)[i] = static_cast<float>(steps) * params.scale;
  }
}

}  // namespace

WHITTLE_KERNEL(lean_integer_layer, WHITTLE_UNTYPED, IntegerDense)
WHITTLE_KERNEL(lean_integer_depthwise, WHITTLE_UNTYPED, IntegerDepthwise)
WHITTLE_KERNEL(lean_quantize, WHITTLE_UNTYPED, Quantize)
WHITTLE_KERNEL(lean_dequantize, WHITTLE_UNTYPED, Dequantize)

}  // namespace whittle::kernels
