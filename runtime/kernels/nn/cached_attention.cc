#include "runtime/kernels/nn/cached_attention.h"

#include <cstring>
#include <limits>

#include "runtime/kernels/elementwise/fast_math.h"
#include "runtime/kernels/support/half.h"
#include "runtime/kernels/support/inner_loops.h"
#include "runtime/kernels/support/parallel.h"
#include "runtime/kernels/support/simd.h"

#ifndef WHITTLE_CACHED_ATTENTION_TYPES_
#define WHITTLE_CACHED_ATTENTION_TYPES_
namespace whittle::kernels {
namespace {

using Params = CachedAttentionParams;

// A tile has so many queries, of one head of keys.
constexpr int kTileRows = 4;
// The softmax takes so many keys at a time, and rescales its earlier sums.
constexpr int64_t kBlockKeys = platform::ForStack(64, 16);

// A tile with fewer queries repeats its last.
struct Tile {
  const float* queries[kTileRows];
  float* results[kTileRows];
  int64_t count;  // Of the block's keys.
  // The scores of the block, and then its weights.
  alignas(64) float weights[kBlockKeys][kTileRows];
  float kept[kTileRows];  // The weight of the earlier blocks' results.
};

inline float ToFloat(float value) { return value; }
template <typename Half>
float ToFloat(Half value) {
  return value.ToFloat();
}

}  // namespace
}  // namespace whittle::kernels
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/nn/cached_attention.cc"
#include "hwy/foreach_target.h"
#include "runtime/kernels/gemm/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace whittle::kernels::HWY_NAMESPACE {
namespace {

template <typename T>
void Score(const Params& params, const void* first_key, Tile& tile) {
  constexpr int kKeys = kSumsAtOnce / kTileRows;
  const int64_t stride = params.strides[Params::kKey][2];
  const int64_t depth = params.depth;
  const int64_t whole = depth / kLanes * kLanes;
  for (int64_t first = 0; first < tile.count; first += kKeys) {
    const T* keys[kKeys];
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < kKeys; ++i) {
      keys[i] = static_cast<const T*>(first_key) +
                Least(first + i, tile.count - 1) * stride;
    }
    Vector sums[kSumsAtOnce];
    WHITTLE_UNROLLED_LOOP
    for (Vector& sum : sums) sum = hn::Zero(kTag);
    WHITTLE_SCALAR_LOOP
    for (int64_t k = 0; k < whole; k += kLanes) {
      WHITTLE_UNROLLED_LOOP
      for (int i = 0; i < kSumsAtOnce; ++i) {
        if (i % kTileRows == 0)
          __builtin_prefetch(keys[i / kTileRows] + 8 * stride + k);
        sums[i] =
            hn::MulAdd(VectorAt(keys[i / kTileRows] + k),
                       VectorAt(tile.queries[i % kTileRows] + k), sums[i]);
      }
    }
    AddLanesOfEach(sums);
    float* const scores = &tile.weights[0][0] + first * kTileRows;
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < kSumsAtOnce / kLanes; ++i)
      Put(sums[i], scores + i * kLanes);
    WHITTLE_SCALAR_LOOP
    for (int64_t k = whole; k < depth; ++k) {
      WHITTLE_SCALAR_LOOP
      for (int i = 0; i < kSumsAtOnce; ++i)
        scores[i] +=
            ToFloat(keys[i / kTileRows][k]) * tile.queries[i % kTileRows][k];
    }
  }
}

void Exponentiate(float* values, int64_t count) {
  WHITTLE_SCALAR_LOOP
  for (; count > 0; count -= kLanes, values += kLanes) {
    WHITTLE_VECTOR_LOOP
    for (int i = 0; i < kLanes; ++i) values[i] = FastExp(values[i]);
  }
}

// Adds the block to kVectors vectors of each result.
template <int kVectors, typename T>
HWY_INLINE void MixColumns(const T* values, int64_t stride, int64_t column,
                           const Tile& tile) {
  Vector sums[kTileRows][kVectors];
  WHITTLE_UNROLLED_LOOP
  for (int i = 0; i < kTileRows * kVectors; ++i) {
    const int row = i / kVectors;
    sums[row][i % kVectors] =
        hn::Mul(VectorAt(tile.results[row] + column + i % kVectors * kLanes),
                Splat(tile.kept[row]));
  }
  values += column;
  WHITTLE_SCALAR_LOOP
  for (int64_t key = 0; key < tile.count; ++key, values += stride) {
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < kVectors; ++i) {
      if (i * kLanes % 16 == 0)
        __builtin_prefetch(values + 8 * stride + i * kLanes);
      const Vector value = VectorAt(values + i * kLanes);
      WHITTLE_UNROLLED_LOOP
      for (int row = 0; row < kTileRows; ++row)
        sums[row][i] =
            hn::MulAdd(value, Splat(tile.weights[key][row]), sums[row][i]);
    }
  }
  WHITTLE_UNROLLED_LOOP
  for (int i = 0; i < kTileRows * kVectors; ++i) {
    Put(sums[i / kVectors][i % kVectors],
        tile.results[i / kVectors] + column + i % kVectors * kLanes);
  }
}

template <typename T>
void Mix(const Params& params, const void* first_value, Tile& tile) {
  constexpr int kVectors = kHas32Registers ? 4 : 2;
  const T* const values = static_cast<const T*>(first_value);
  const int64_t stride = params.strides[Params::kValue][2];
  int64_t column = 0;
  WHITTLE_SCALAR_LOOP
  for (; column + kVectors * kLanes <= params.width;
       column += kVectors * kLanes)
    MixColumns<kVectors>(values, stride, column, tile);
  WHITTLE_SCALAR_LOOP
  for (; column + kLanes <= params.width; column += kLanes)
    MixColumns<1>(values, stride, column, tile);
  WHITTLE_SCALAR_LOOP
  for (; column < params.width; ++column) {
    float sums[kTileRows];
    for (int row = 0; row < kTileRows; ++row)
      sums[row] = tile.results[row][column] * tile.kept[row];
    WHITTLE_SCALAR_LOOP
    for (int64_t key = 0; key < tile.count; ++key) {
      const float value = ToFloat(values[key * stride + column]);
      for (int row = 0; row < kTileRows; ++row)
        sums[row] += value * tile.weights[key][row];
    }
    for (int row = 0; row < kTileRows; ++row)
      tile.results[row][column] = sums[row];
  }
}

}  // namespace
}  // namespace whittle::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whittle::kernels {
namespace {

// A value for each query of a tile.
using Lanes [[gnu::vector_size(kTileRows * sizeof(float))]] = float;

constexpr float kUnseen = -std::numeric_limits<float>::infinity();

struct Routines {
  int64_t element_size;
  void (*score)(const Params& params, const void* first_key, Tile& tile);
  // It may go on to a multiple of 16 values.
  void (*exponentiate)(float* values, int64_t count);
  void (*mix)(const Params& params, const void* first_value, Tile& tile);
};

template <typename T, Cpu kCpu>
constexpr Routines kRoutines = {sizeof(T),
                                WHITTLE_SIMD_FUNCTION(kCpu, Score<T>),
                                WHITTLE_SIMD_FUNCTION(kCpu, Exponentiate),
                                WHITTLE_SIMD_FUNCTION(kCpu, Mix<T>)};

// The softmax of a tile, over the blocks so far.
class Softmax {
 public:
  // Turns the block's scores into weights, such that the results are those of
  // the keys up to here. A query that has seen none gets `blind` times them.
  void Weigh(Tile& tile, const Routines& routines, float blind) {
    Lanes* const scores = reinterpret_cast<Lanes*>(tile.weights);
    const Lanes earlier = peaks_;
    // The peak may pass over a NaN, which reaches the total anyway.
    WHITTLE_SCALAR_LOOP
    for (int64_t key = 0; key < tile.count; ++key)
      peaks_ = scores[key] > peaks_ ? scores[key] : peaks_;
    const Lanes shift = peaks_ > kUnseen ? peaks_ : Lanes{};
    WHITTLE_SCALAR_LOOP
    for (int64_t key = 0; key < tile.count; ++key) scores[key] -= shift;
    routines.exponentiate(tile.weights[0], tile.count * kTileRows);
    alignas(64) Lanes fading[4] = {earlier - shift};
    routines.exponentiate(reinterpret_cast<float*>(fading), kTileRows);
    const Lanes kept = totals_ *= fading[0];
    WHITTLE_SCALAR_LOOP
    for (int64_t key = 0; key < tile.count; ++key) totals_ += scores[key];
    const Lanes inverse = totals_ == 0 ? blind + Lanes{} : 1 / totals_;
    WHITTLE_SCALAR_LOOP
    for (int64_t key = 0; key < tile.count; ++key) scores[key] *= inverse;
    for (int row = 0; row < kTileRows; ++row)
      tile.kept[row] = kept[row] * inverse[row];
  }

 private:
  Lanes peaks_ = kUnseen + Lanes{};
  Lanes totals_ = {};
};

// One more than the last element for which shows(element) holds, or else 0.
template <typename T, typename Shows>
[[gnu::always_inline]] inline int64_t EndOfShown(const T* mask, int64_t end,
                                                 Shows shows) {
  constexpr int kAtOnce = 32;
  WHITTLE_SCALAR_LOOP
  for (; end >= kAtOnce; end -= kAtOnce) {
    uint8_t any = 0;
    WHITTLE_VECTOR_LOOP
    for (int i = 0; i < kAtOnce; ++i) any |= shows(mask[end - kAtOnce + i]);
    if (any != 0) break;
  }
  WHITTLE_SCALAR_LOOP
  while (end > 0 && !shows(mask[end - 1])) --end;
  return end;
}

// How many of the keys matter to a query with this row of the mask.
int64_t KeysThatMatter(const Params& params, const char* mask) {
  int64_t end = 0;
  if (mask != nullptr && params.mask_is_bool == 0) {
    end = EndOfShown(reinterpret_cast<const float*>(mask), params.keys,
                     [](float added) { return !(added <= Params::kHides); });
  } else if (mask != nullptr && params.fill <= Params::kHides) {
    end = EndOfShown(mask, params.keys, [](char seen) { return seen != 0; });
  }
  return end > 0 ? end : params.keys;
}

void ScaleAndMask(const Params& params, const char* const* masks, int64_t first,
                  Tile& tile) {
  const float scale = params.scale;
  const Lanes fill = params.fill + Lanes{};
  Lanes* const scores = reinterpret_cast<Lanes*>(tile.weights);
  const auto gather = [&]<typename T>(T, int64_t key) {
    const auto at = [&](int row) {
      return static_cast<float>(reinterpret_cast<const T*>(masks[row])[key]);
    };
    return Lanes{at(0), at(1), at(2), at(3)};
  };
  WHITTLE_SCALAR_LOOP
  for (int64_t key = 0; key < tile.count; ++key) {
    Lanes score = scores[key] * scale;
    if (params.mask_is_bool != 0) {
      score = gather(uint8_t{}, first + key) != 0 ? score : fill;
    } else if (masks[0] != nullptr) {
      score += gather(float{}, first + key);
    }
    scores[key] = score;
  }
}

struct Job {
  const Params& params;
  Buffers buffers;
  const Routines& routines;
  int64_t tiles;  // For one head of keys.

  char* Row(int operand, int64_t element_size, int64_t batch, int64_t head,
            int64_t row) const {
    const int64_t* const strides = params.strides[operand];
    return buffers.at<char>(operand) +
           (batch * strides[0] + head * strides[1] + row * strides[2]) *
               element_size;
  }
};

void AttendTile(const Job& job, int64_t batch, int64_t key_head,
                int64_t first_row) {
  const Params& params = job.params;
  const Routines& routines = job.routines;
  Tile tile = {};
  const char* masks[kTileRows];
  int64_t end = 0;
  WHITTLE_SCALAR_LOOP
  for (int i = 0; i < kTileRows; ++i) {
    const int64_t row =
        Least(first_row + i, params.queries * params.sharing - 1);
    const auto of = [&](int operand, int64_t element_size) {
      return job.Row(operand, element_size, batch,
                     key_head * params.sharing + row % params.sharing,
                     row / params.sharing);
    };
    tile.queries[i] =
        reinterpret_cast<float*>(of(Params::kQuery, sizeof(float)));
    tile.results[i] =
        reinterpret_cast<float*>(of(Params::kResult, sizeof(float)));
    std::memset(tile.results[i], 0, params.width * sizeof(float));
    masks[i] = of(Params::kMask, params.mask_is_bool != 0 ? 1 : sizeof(float));
    if (i == 0 || masks[i] != masks[i - 1])
      end = Greatest(end, KeysThatMatter(params, masks[i]));
  }
  Softmax softmax;
  for (int64_t first = 0; first < end; first += kBlockKeys) {
    const auto cached = [&](int operand) {
      return job.Row(operand, routines.element_size, batch, key_head, first);
    };
    tile.count = Least(kBlockKeys, end - first);
    routines.score(params, cached(Params::kKey), tile);
    ScaleAndMask(params, masks, first, tile);
    const bool fails_if_blind = params.safe == 0 && first + tile.count == end;
    softmax.Weigh(tile, routines,
                  fails_if_blind ? std::numeric_limits<float>::quiet_NaN() : 0);
    routines.mix(params, cached(Params::kValue), tile);
  }
}

void AttendTiles(const void* context, int64_t begin, int64_t end, int) {
  const Job& job = *static_cast<const Job*>(context);
  for (int64_t item = begin; item < end; ++item) {
    const int64_t head = item / job.tiles;
    AttendTile(job, head / job.params.key_heads, head % job.params.key_heads,
               item % job.tiles * kTileRows);
  }
}

WHITTLE_SMALL_FUNCTION void Attend(const Params& params, Buffers buffers,
                                   const Routines* routines) {
  const Job job = {params, buffers, *routines,
                   DivideUp(params.queries * params.sharing, kTileRows)};
  const int64_t items = params.batch * params.key_heads * job.tiles;
  ParallelFor(buffers.threads(), items,
              items * kTileRows * params.keys * (params.depth + params.width),
              AttendTiles, &job);
}

}  // namespace

WHITTLE_KERNEL_WITH_VARIANTS(attend_to_float32, WHITTLE_UNTYPED,
                             WHITTLE_VECTOR_CPUS, Attend,
                             &kRoutines<float, kCpu>)
WHITTLE_KERNEL_WITH_VARIANTS(attend_to_float16, WHITTLE_UNTYPED,
                             WHITTLE_VECTOR_CPUS, Attend,
                             &kRoutines<Float16, kCpu>)
WHITTLE_KERNEL_WITH_VARIANTS(attend_to_bfloat16, WHITTLE_UNTYPED,
                             WHITTLE_VECTOR_CPUS, Attend,
                             &kRoutines<BFloat16, kCpu>)

}  // namespace whittle::kernels
#endif
