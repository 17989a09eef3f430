#include "runtime/kernels/quantized/quantized_gemm.h"

#include <cstring>

#include "runtime/kernels/support/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/quantized/quantized_gemm.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace whittle::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int64_t kWidth = kQuantizedPanelWidth;
constexpr int kTileRows = 6;
constexpr hn::CappedTag<int32_t, kWidth / 2> kInts;
constexpr hn::RebindToFloat<decltype(kInts)> kReals;
constexpr int64_t kLanes = hn::MaxLanes(kInts);
using Ints = hn::Vec<decltype(kInts)>;

// A lane of `pairs` holds two int16, the first in its low half.
#if HWY_TARGET == HWY_SCALAR
struct Weights {
  int32_t first;
  int32_t second;
};
HWY_INLINE Weights LoadWeights(const int8_t* from, const int16_t* zero_points) {
  return {from[0] - zero_points[0], from[1] - zero_points[1]};
}
HWY_INLINE Ints Dot(Ints pairs, Weights weights) {
  const int32_t both = hn::GetLane(pairs);
  return hn::Set(kInts, static_cast<int16_t>(both) * weights.first +
                            (both >> 16) * weights.second);
}
#else
constexpr hn::Repartition<int16_t, decltype(kInts)> kShorts;
using Weights = hn::Vec<decltype(kShorts)>;
HWY_INLINE Weights LoadWeights(const int8_t* from, const int16_t* zero_points) {
  const hn::Rebind<int8_t, decltype(kShorts)> bytes;
  return hn::Sub(hn::PromoteTo(kShorts, hn::LoadU(bytes, from)),
                 hn::LoadU(kShorts, zero_points));
}
HWY_INLINE Ints Dot(Ints pairs, Weights weights) {
  return hn::WidenMulPairwiseAdd(kInts, hn::BitCast(kShorts, pairs), weights);
}
#endif

const int8_t* WeightsOf(const QuantizedPanel* panel) {
  return reinterpret_cast<const int8_t*>(panel + 1);
}

// sums[row][channel], for `Rows` rows and one panel.
template <int Rows>
HWY_NOINLINE void SumRows(const int16_t* input, int64_t depth,
                          const QuantizedPanel* panel, int32_t* sums) {
  WHITTLE_SCALAR_LOOP
  for (int64_t first = 0; first < kWidth; first += 2 * kLanes) {
    Ints left[Rows];
    Ints right[Rows];
    WHITTLE_UNROLLED_LOOP
    for (int row = 0; row < Rows; ++row)
      left[row] = right[row] = hn::Zero(kInts);
    const int8_t* weights = WeightsOf(panel) + 2 * first;
    WHITTLE_SCALAR_LOOP
    for (const int16_t* at = input; at != input + depth;
         at += 2, weights += 2 * kWidth) {
      const Weights a = LoadWeights(weights, panel->zero_points[first]);
      const Weights b =
          LoadWeights(weights + 2 * kLanes, panel->zero_points[first + kLanes]);
      WHITTLE_UNROLLED_LOOP
      for (int row = 0; row < Rows; ++row) {
        int32_t pair = 0;
        std::memcpy(&pair, at + row * depth, sizeof(pair));
        left[row] = hn::Add(left[row], Dot(hn::Set(kInts, pair), a));
        right[row] = hn::Add(right[row], Dot(hn::Set(kInts, pair), b));
      }
    }
    WHITTLE_UNROLLED_LOOP
    for (int row = 0; row < Rows; ++row) {
      hn::StoreU(left[row], kInts, sums + row * kWidth + first);
      hn::StoreU(right[row], kInts, sums + row * kWidth + first + kLanes);
    }
  }
}

// One row of sums, where each channel has its own inputs.
HWY_INLINE void SumChannels(const int16_t* input, const int64_t* offsets,
                            int64_t depth, const QuantizedPanel* panel,
                            int32_t* sums) {
  const hn::RebindToUnsigned<decltype(kInts)> words;
  const hn::Rebind<uint16_t, decltype(kInts)> halves;
  const auto* const bits = reinterpret_cast<const uint16_t*>(input);
  WHITTLE_SCALAR_LOOP
  for (int64_t first = 0; first < kWidth; first += kLanes) {
    Ints sum = hn::Zero(kInts);
    WHITTLE_SCALAR_LOOP
    for (int64_t i = 0; i < depth; i += 2) {
      const auto low =
          hn::PromoteTo(words, hn::LoadU(halves, bits + offsets[i] + first));
      const auto high = hn::PromoteTo(
          words, hn::LoadU(halves, bits + offsets[i + 1] + first));
      const Ints pairs =
          hn::BitCast(kInts, hn::Or(low, hn::ShiftLeft<16>(high)));
      sum = hn::Add(
          sum, Dot(pairs, LoadWeights(WeightsOf(panel) + i * kWidth + 2 * first,
                                      panel->zero_points[first])));
    }
    hn::StoreU(sum, kInts, sums + first);
  }
}

// An output is (sum + whole_bias) * factor + real_bias, before any rounding.
struct ChannelTerms {
  int32_t whole_biases[kWidth];
  float factors[kWidth];
};

// The order of the operations is QNNPACK's, since it decides the rounding.
HWY_INLINE void ComputeTerms(const QuantizedPanel* panel,
                             const Requantization& how, ChannelTerms& terms) {
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < kWidth; i += kLanes) {
    auto factor = hn::Mul(hn::LoadU(kReals, panel->scales + i),
                          hn::Set(kReals, how.input_scale));
    Ints bias = hn::Zero(kInts);
    if (how.output_scale != 0) {
      bias = hn::NearestInt(hn::Mul(hn::LoadU(kReals, panel->biases + i),
                                    hn::Div(hn::Set(kReals, 1.0F), factor)));
      factor = hn::Mul(factor, hn::Set(kReals, 1 / how.output_scale));
    }
    hn::StoreU(bias, kInts, terms.whole_biases + i);
    hn::StoreU(factor, kReals, terms.factors + i);
  }
}

// Writes the first `count` channels of one row, at element `index` of `out`.
HWY_INLINE void StoreRow(const int32_t* sums, const QuantizedPanel* panel,
                         const ChannelTerms& terms, const Requantization& how,
                         void* out, int64_t index, int64_t count) {
  const hn::Rebind<uint8_t, decltype(kInts)> bytes;
  const bool real = how.output_scale == 0;
  const int64_t size = real ? sizeof(float) : 1;
  uint8_t* const row = static_cast<uint8_t*>(out) + index * size;
  float spare[kWidth];
  void* const to = count == kWidth ? static_cast<void*>(row) : spare;
  const auto low =
      hn::Set(kReals, static_cast<float>(how.least - how.zero_point));
  const auto high =
      hn::Set(kReals, static_cast<float>(how.greatest - how.zero_point));
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < kWidth; i += kLanes) {
    const Ints sum = hn::Add(hn::LoadU(kInts, sums + i),
                             hn::LoadU(kInts, terms.whole_biases + i));
    const auto value = hn::Mul(hn::ConvertTo(kReals, sum),
                               hn::LoadU(kReals, terms.factors + i));
    if (real) {
      hn::StoreU(hn::Add(value, hn::LoadU(kReals, panel->biases + i)), kReals,
                 static_cast<float*>(to) + i);
      continue;
    }
    const Ints integer =
        hn::Add(hn::NearestInt(hn::Min(hn::Max(value, low), high)),
                hn::Set(kInts, how.zero_point));
    hn::StoreU(hn::DemoteTo(bytes, hn::And(integer, hn::Set(kInts, 0xFF))),
               bytes, static_cast<uint8_t*>(to) + i);
  }
  if (count != kWidth) std::memcpy(row, spare, count * size);
}

void MultiplyPanels(const QuantizedProduct& product) {
  const QuantizedProduct job = product;  // Stores of bytes cannot alias a copy.
  const int64_t depth = EvenDepth(job.depth);
  WHITTLE_SCALAR_LOOP
  for (int64_t first = 0; first < job.channels; first += kWidth) {
    const auto* const panel = reinterpret_cast<const QuantizedPanel*>(
        static_cast<const char*>(job.weights) +
        PackedWeightsSize(first, depth));
    ChannelTerms terms;
    ComputeTerms(panel, job.requantization, terms);
    WHITTLE_SCALAR_LOOP
    for (int64_t row = 0; row < job.rows;) {
      int32_t sums[kTileRows * kWidth];
      int rows = 1;
      if (job.offsets != nullptr) {
        SumChannels(job.input + first, job.offsets + row * depth, depth, panel,
                    sums);
      } else if (row + kTileRows <= job.rows) {
        SumRows<kTileRows>(job.input + row * depth, depth, panel, sums);
        rows = kTileRows;
      } else {
        SumRows<1>(job.input + row * depth, depth, panel, sums);
      }
      WHITTLE_SCALAR_LOOP
      for (int i = 0; i < rows; ++i, ++row) {
        StoreRow(sums + i * kWidth, panel, terms, job.requantization, job.out,
                 row * job.out_stride + first,
                 Least(kWidth, job.channels - first));
      }
    }
  }
}

}  // namespace
}  // namespace whittle::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whittle::kernels {
namespace {

void PackWeights(const PackWeightsParams& params, Buffers buffers) {
  constexpr int64_t kWidth = kQuantizedPanelWidth;
  const int64_t depth = params.depth;
  const int64_t group_size = PackedWeightsSize(params.channels, depth);
  // Weights are kept as int8, so a uint8 one and its zero point both lose 128.
  const int shift = params.type == IntegerType::kUInt8 ? 128 : 0;
  const float* const biases = buffers.at<float>(4);
  std::memset(buffers.at<char>(0), 0, params.groups * group_size);
  for (int64_t index = 0; index < params.groups * params.channels; ++index) {
    const int64_t channel = index % params.channels;
    const int64_t lane = channel % kWidth;
    auto* const panel = reinterpret_cast<QuantizedPanel*>(
        buffers.at<char>(0) + index / params.channels * group_size +
        PackedWeightsSize(channel - lane, depth));
    panel->scales[lane] = params.scheme.ScaleAt(buffers.at<void>(2), index);
    panel->biases[lane] = biases != nullptr ? biases[index] : 0;
    const float zero = params.scheme.ZeroPointAt(buffers.at<void>(3), index);
    panel->zero_points[lane][0] = panel->zero_points[lane][1] =
        static_cast<int16_t>(RoundWithin(zero, INT8_MIN, UINT8_MAX) - shift);
    const uint8_t* const from = buffers.at<uint8_t>(1) + index * depth;
    uint8_t* const to = reinterpret_cast<uint8_t*>(panel + 1) + 2 * lane;
    WHITTLE_SCALAR_LOOP
    for (int64_t i = 0; i < depth; ++i)
      to[(i & ~1) * kWidth + (i & 1)] = from[i] ^ shift;
  }
}

}  // namespace

template <Cpu kCpu>
void MultiplyQuantized(const QuantizedProduct& product) {
  WHITTLE_SIMD_FUNCTION(kCpu, MultiplyPanels)(product);
}
WHITTLE_INSTANTIATE(WHITTLE_AVX2, MultiplyQuantized)

WHITTLE_KERNEL(pack_quantized_weights, WHITTLE_UNTYPED, PackWeights)

}  // namespace whittle::kernels
#endif
