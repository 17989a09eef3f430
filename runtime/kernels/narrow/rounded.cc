#include "runtime/kernels/narrow/rounded.h"

#include <cstring>

#include "runtime/kernels/support/parallel.h"
#include "runtime/kernels/support/target.h"

namespace whittle::kernels {
namespace {

constexpr int64_t kMostTileRows = 4;
// Their integers stay in the second-level cache while the panels pass by.
constexpr int64_t kBlockRows = 128;
// With few rows, the weights are prefetched this far ahead.
constexpr int64_t kPrefetchBytes = 1024;
// As so many multiplications of floats.
constexpr int64_t kCostOfRounding = 32;
constexpr int64_t kCostOfReading = 8;

struct Tile {
  NarrowPanel panels[kMostPanels];
  const RoundedBlock* blocks;
  int64_t row_blocks;
  int64_t ahead;  // How far from a weight to prefetch.
};

struct RoundedRoutines {
  void (*round)(const float* reals, int offset, RoundedBlock& block);
  // These give the sums as [rows][panels * kPanelWidth].
  void (*multiply_rows)(const Tile& tile, float* out);
  void (*multiply_row)(const Tile& tile, float* out);
  int rows;
  int panels;
  int offset;
};

constexpr int OffsetOf(Narrow form, int of_bytes) {
  return form == Narrow::kInt4 ? kNibbleOffset : of_bytes;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WHITTLE_VECTORS(lanes, rows, panels)             \
  constexpr int kLanes = lanes;                          \
  constexpr int kRows = rows;                            \
  constexpr int kPanels = panels;                        \
  using Ints [[gnu::vector_size(4 * kLanes)]] = int32_t; \
  using Reals [[gnu::vector_size(4 * kLanes)]] = float;
// NOLINTEND(bugprone-macro-parentheses)

namespace plain {
namespace {

WHITTLE_VECTORS(4, 1, 1)

[[gnu::noinline]] Reals WidenScales(const char* from) {
  Reals scales = {};
  WHITTLE_SCALAR_LOOP
  for (int i = 0; i < kLanes; ++i)
    scales[i] = reinterpret_cast<const Float16*>(from)[i].ToFloat();
  return scales;
}

// Two products of bytes fit in an int16, since no input is -128.
template <Narrow kForm>
struct Dot {
  static constexpr int kOffset = OffsetOf(kForm, 0);
  [[gnu::always_inline]] static Ints Add(Ints sums, Ints weights, Ints inputs) {
    using Shorts [[gnu::vector_size(4 * kLanes)]] = int16_t;
    const auto a = __builtin_bit_cast(Shorts, weights);
    const auto b = __builtin_bit_cast(Shorts, inputs);
    const auto pairs = __builtin_bit_cast(
        Ints, (a << 8 >> 8) * (b << 8 >> 8) + (a >> 8) * (b >> 8));
    return sums + (pairs << 16 >> 16) + (pairs >> 16);
  }
  [[gnu::always_inline]] static Ints End(Ints sums) { return sums; }
};

}  // namespace
#include "runtime/kernels/narrow/rounded_tiles-inl.h"
}  // namespace plain

#if defined(__x86_64__)
WHITTLE_BEGIN_TARGET("avx2,fma,f16c")
namespace on_avx2 {
namespace {

WHITTLE_VECTORS(8, kMostTileRows, 1)

[[gnu::always_inline]] inline Reals WidenScales(const char* from) {
  return _mm256_cvtph_ps(
      _mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
}

// The instruction multiplies unsigned bytes with signed ones, and saturates at
// int16. A whole block of nibbles stays below that, and a pair of bytes does if
// the weight's sign is moved to the input.
template <Narrow kForm>
struct Dot {
  static constexpr int kOffset = OffsetOf(kForm, 0);
  [[gnu::always_inline]] static Ints Widen(__m256i shorts) {
    return __builtin_bit_cast(Ints,
                              _mm256_madd_epi16(shorts, _mm256_set1_epi16(1)));
  }
  [[gnu::always_inline]] static Ints Add(Ints sums, Ints weights, Ints inputs) {
    const auto a = __builtin_bit_cast(__m256i, weights);
    const auto b = __builtin_bit_cast(__m256i, inputs);
    if (kForm == Narrow::kInt8) {
      return sums + Widen(_mm256_maddubs_epi16(_mm256_abs_epi8(a),
                                               _mm256_sign_epi8(b, a)));
    }
    return __builtin_bit_cast(
        Ints, _mm256_add_epi16(__builtin_bit_cast(__m256i, sums),
                               _mm256_maddubs_epi16(a, b)));
  }
  [[gnu::always_inline]] static Ints End(Ints sums) {
    return kForm == Narrow::kInt8 ? sums
                                  : Widen(__builtin_bit_cast(__m256i, sums));
  }
};

}  // namespace
#include "runtime/kernels/narrow/rounded_tiles-inl.h"
}  // namespace on_avx2
WHITTLE_END_TARGET

WHITTLE_BEGIN_TARGET("avx2,fma,f16c,avxvnni")
namespace on_avx_vnni {
namespace {

WHITTLE_VECTORS(8, kMostTileRows, 1)
using on_avx2::WidenScales;

template <Narrow kForm>
struct Dot {
  static constexpr int kOffset = OffsetOf(kForm, 128);
  [[gnu::always_inline]] static Ints Add(Ints sums, Ints weights, Ints inputs) {
    return __builtin_bit_cast(
        Ints, _mm256_dpbusd_avx_epi32(__builtin_bit_cast(__m256i, sums),
                                      __builtin_bit_cast(__m256i, weights),
                                      __builtin_bit_cast(__m256i, inputs)));
  }
  [[gnu::always_inline]] static Ints End(Ints sums) { return sums; }
};

}  // namespace
#include "runtime/kernels/narrow/rounded_tiles-inl.h"
}  // namespace on_avx_vnni
WHITTLE_END_TARGET

WHITTLE_BEGIN_TARGET("fma,avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")
namespace on_avx512_vnni {
namespace {

WHITTLE_VECTORS(16, kMostTileRows, kMostPanels)

[[gnu::always_inline]] inline Reals WidenScales(const char* from) {
  return _mm512_maskz_cvtph_ps(
      UINT16_MAX, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
}

template <Narrow kForm>
struct Dot {
  static constexpr int kOffset = OffsetOf(kForm, 128);
  [[gnu::always_inline]] static Ints Add(Ints sums, Ints weights, Ints inputs) {
    return __builtin_bit_cast(
        Ints, _mm512_dpbusd_epi32(__builtin_bit_cast(__m512i, sums),
                                  __builtin_bit_cast(__m512i, weights),
                                  __builtin_bit_cast(__m512i, inputs)));
  }
  [[gnu::always_inline]] static Ints End(Ints sums) { return sums; }
};

}  // namespace
#include "runtime/kernels/narrow/rounded_tiles-inl.h"
}  // namespace on_avx512_vnni
WHITTLE_END_TARGET

#elif defined(__aarch64__)
WHITTLE_BEGIN_DOTPROD
namespace on_dotprod {
namespace {

WHITTLE_VECTORS(4, kMostTileRows, 1)

[[gnu::always_inline]] inline Reals WidenScales(const char* from) {
  return vcvt_f32_f16(
      vreinterpret_f16_u16(vld1_u16(reinterpret_cast<const uint16_t*>(from))));
}

template <Narrow kForm>
struct Dot {
  static constexpr int kOffset = OffsetOf(kForm, 0);
  [[gnu::always_inline]] static Ints Add(Ints sums, Ints weights, Ints inputs) {
    return vdotq_s32(sums, __builtin_bit_cast(int8x16_t, weights),
                     __builtin_bit_cast(int8x16_t, inputs));
  }
  [[gnu::always_inline]] static Ints End(Ints sums) { return sums; }
};

}  // namespace
#include "runtime/kernels/narrow/rounded_tiles-inl.h"
}  // namespace on_dotprod
WHITTLE_END_TARGET
#endif

namespace {

template <Narrow kForm, Cpu kCpu>
consteval const RoundedRoutines* RoutinesFor() {
#if defined(__x86_64__)
  if (kCpu == Cpu::kAvx2) return &on_avx2::kRoutines<kForm>;
  if (kCpu == Cpu::kAvxVnni) return &on_avx_vnni::kRoutines<kForm>;
  if (kCpu == Cpu::kAvx512Vnni) return &on_avx512_vnni::kRoutines<kForm>;
#elif defined(__aarch64__)
  if (kCpu == Cpu::kDotprod) return &on_dotprod::kRoutines<kForm>;
#endif
  return &plain::kRoutines<kForm>;
}

struct Job {
  const NarrowLinearParams& params;
  Buffers buffers;
  const RoundedRoutines& routines;
  NarrowPanel first;
  int64_t row_blocks;
  int64_t shares;  // Of the panels, each as wide as a tile.

  RoundedBlock* Row(int64_t row) const {
    return buffers.at<RoundedBlock>(kLinearScratch) + row * row_blocks;
  }
};

void RoundRows(const void* context, int64_t begin, int64_t end, int) {
  const Job& job = *static_cast<const Job*>(context);
  const int64_t depth = job.params.weights.depth;
  for (int64_t row = begin; row < end; ++row) {
    const float* const reals =
        job.buffers.at<float>(kLinearInput) + row * depth;
    RoundedBlock* block = job.Row(row);
    int64_t k = 0;
    WHITTLE_SCALAR_LOOP
    for (; k + kNarrowBlock <= depth; k += kNarrowBlock)
      job.routines.round(reals + k, job.routines.offset, *block++);
    if (k == depth) continue;
    float padded[kNarrowBlock] = {};
    std::memcpy(padded, reals + k, (depth - k) * sizeof(float));
    job.routines.round(padded, job.routines.offset, *block);
  }
}

// An item is a share of the panels, for one block of rows.
void MultiplyItems(const void* context, int64_t begin, int64_t end, int) {
  const Job& job = *static_cast<const Job*>(context);
  const NarrowLinearParams& params = job.params;
  const RoundedRoutines& routines = job.routines;
  const int64_t columns = routines.panels * kPanelWidth;
  Tile tile = {.row_blocks = job.row_blocks,
               .ahead = params.rows > 1 || routines.panels > 1
                            ? routines.panels * job.first.bytes
                            : kPrefetchBytes};
  alignas(64) float sums[kMostTileRows * kMostPanels * kPanelWidth];
  for (int64_t item = begin; item < end; ++item) {
    const int64_t panel = item % job.shares * routines.panels;
    WHITTLE_SCALAR_LOOP
    for (int i = 0; i < routines.panels; ++i)
      tile.panels[i] =
          job.first.After(Least(panel + i, params.weights.panels - 1));
    int64_t row = item / job.shares * kBlockRows;
    for (const int64_t last = Least(row + kBlockRows, params.rows);
         row < last;) {
      const bool is_whole = row + routines.rows <= last;
      tile.blocks = job.Row(row);
      (is_whole ? routines.multiply_rows : routines.multiply_row)(tile, sums);
      WHITTLE_SCALAR_LOOP
      for (int i = 0; i < (is_whole ? routines.rows : 1); ++i) {
        FinishSums(params, job.buffers, sums + i * columns, row++,
                   panel * kPanelWidth, columns);
      }
    }
  }
}

WHITTLE_SMALL_FUNCTION void Multiply(const NarrowLinearParams& params,
                                     Buffers buffers, Narrow form,
                                     const RoundedRoutines* routines) {
  const NarrowShape& shape = params.weights;
  const Job job = {params,
                   buffers,
                   *routines,
                   FirstPanel(form, shape, buffers, kLinearWeights),
                   shape.stored_depth / kNarrowBlock,
                   DivideUp(shape.panels, routines->panels)};
  ParallelFor(buffers.threads(), params.rows,
              kCostOfRounding * params.rows * shape.depth, RoundRows, &job);
  ParallelFor(
      buffers.threads(), DivideUp(params.rows, kBlockRows) * job.shares,
      Greatest(params.rows, kCostOfReading) * params.outputs * shape.depth,
      MultiplyItems, &job);
}

}  // namespace

WHITTLE_KERNEL_WITH_VARIANTS(rounded_int8_linear, WHITTLE_UNTYPED,
                             WHITTLE_ROUNDED_CPUS, Multiply, Narrow::kInt8,
                             RoutinesFor<Narrow::kInt8, kCpu>())
WHITTLE_KERNEL_WITH_VARIANTS(rounded_int4_linear, WHITTLE_UNTYPED,
                             WHITTLE_ROUNDED_CPUS, Multiply, Narrow::kInt4,
                             RoutinesFor<Narrow::kInt4, kCpu>())

}  // namespace whittle::kernels
