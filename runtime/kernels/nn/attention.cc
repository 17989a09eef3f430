#include "runtime/kernels/nn/attention.h"

#include <limits>

#include "runtime/kernels/elementwise/fast_math.h"
#include "runtime/kernels/support/loops.h"
#include "runtime/kernels/support/parallel.h"
#include "runtime/kernels/support/variants.h"
#include "runtime/kernels/support/vectorised.h"

namespace whittle::kernels {
namespace {

using Params = AttentionParams;

template <typename T>
constexpr T kUnseen = -std::numeric_limits<T>::infinity();

template <typename T>
struct ScoreRow {
  T* scores;
  int64_t seen;    // The first keys, which a causal query sees.
  int64_t padded;  // A multiple of kStride.
  const T* mask;
  const uint8_t* hidden;
};

// Turns one query's products into its weights.
template <typename T>
[[gnu::always_inline]] inline void Weigh(const Params* params,
                                         const ScoreRow<T>* row) {
  constexpr int kLanes = Params::kStride;
  const auto [scores, seen, padded, mask, hidden] = *row;
  const auto scale = static_cast<T>(params->scale);
  const auto fill = static_cast<T>(params->fill);
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < padded; ++i)
    scores[i] = Choose(static_cast<int32_t>(i) < static_cast<int32_t>(seen),
                       scores[i] * scale, kUnseen<T>);
  if (hidden != nullptr) {
    WHITTLE_VECTOR_LOOP
    for (int64_t i = 0; i < seen; ++i)
      scores[i] = Choose(hidden[i] != 0, fill, scores[i]);
  }
  if (mask != nullptr) {
    WHITTLE_VECTOR_LOOP
    for (int64_t i = 0; i < seen; ++i) scores[i] += mask[i];
  }

  // The peak may pass over a NaN, which reaches the total anyway.
  T lanes[kLanes];
  for (T& lane : lanes) lane = kUnseen<T>;
  WHITTLE_SCALAR_LOOP
  for (const T* part = scores; part != scores + padded; part += kLanes) {
    WHITTLE_VECTOR_LOOP
    for (int i = 0; i < kLanes; ++i)
      lanes[i] = part[i] > lanes[i] ? part[i] : lanes[i];
  }
  WHITTLE_UNROLLED_LOOP
  for (int half = kLanes / 2; half > 0; half /= 2) {
    for (int i = 0; i < half; ++i)
      lanes[i] = lanes[i + half] > lanes[i] ? lanes[i + half] : lanes[i];
  }
  const bool is_blind = params->safe != 0 && lanes[0] == kUnseen<T>;
  const T peak = is_blind ? 0 : lanes[0];

  for (T& lane : lanes) lane = 0;
  WHITTLE_SCALAR_LOOP
  for (T* part = scores; part != scores + padded; part += kLanes) {
    WHITTLE_VECTOR_LOOP
    for (int i = 0; i < kLanes; ++i)
      lanes[i] += part[i] = FastExp(part[i] - peak);
  }
  WHITTLE_UNROLLED_LOOP
  for (int half = kLanes / 2; half > 0; half /= 2) {
    for (int i = 0; i < half; ++i) lanes[i] += lanes[i + half];
  }
  const T inverse = is_blind ? 1 : 1 / lanes[0];
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < padded; ++i) scores[i] *= inverse;
}

template <typename T>
struct Job {
  const Params& params;
  Buffers buffers;
  MultiplyFunction<T> multiply;
  void (*weigh)(const Params*, const ScoreRow<T>*);
  int64_t blocks;  // In one matrix.

  // An operand's matrix, from `row` on. Its data is null if it is absent.
  template <typename Element>
  Matrix<Element> Operand(int operand, int64_t matrix, int64_t row) const {
    const int64_t* const strides = params.strides[operand];
    const int64_t rows = params.rank - 2;
    int64_t offset = row * strides[rows];
    WHITTLE_SCALAR_LOOP
    for (int64_t dim = rows - 1; dim >= 0; --dim) {
      const int64_t sharing = dim == rows - 1 ? params.sharing[operand] : 1;
      offset += matrix % params.sizes[dim] / sharing * strides[dim];
      matrix /= params.sizes[dim];
    }
    const int buffer = operand == Params::kResult ? 0 : operand + 1;
    return {buffers.at<Element>(buffer) + offset, strides[rows],
            strides[rows + 1]};
  }
};

template <typename T>
void AttendBlock(const Job<T>& job, int64_t matrix, int64_t first, int64_t rows,
                 T* scores) {
  const Params& p = job.params;
  const int64_t keys = p.causal != 0 ? Least(p.keys, first + rows) : p.keys;
  const int64_t stride = DivideUp(keys, Params::kStride) * Params::kStride;
  T* const scratch = scores + p.scores_size();
  const auto key = job.template Operand<T>(Params::kKey, matrix, 0);
  job.multiply({.rows = keys > 0 ? rows : 0,
                .columns = keys,
                .depth = p.depth,
                .a = job.template Operand<T>(Params::kQuery, matrix, first),
                .b = {key.data, key.column_stride, key.row_stride},
                .c = scores,
                .c_row_stride = stride,
                .scratch = scratch});
  const auto mask = job.template Operand<T>(Params::kMask, matrix, first);
  const auto hidden =
      job.template Operand<uint8_t>(Params::kHidden, matrix, first);
  for (int64_t i = 0; i < rows; ++i) {
    const ScoreRow<T> row = {scores + i * stride,
                             p.causal != 0 ? Least(keys, first + i + 1) : keys,
                             stride, mask.at(i, 0), hidden.at(i, 0)};
    job.weigh(&p, &row);
  }
  const auto result = job.template Operand<T>(Params::kResult, matrix, first);
  job.multiply({.rows = rows,
                .columns = p.width(),
                .depth = keys,
                .a = {scores, stride, 1},
                .b = job.template Operand<T>(Params::kValue, matrix, 0),
                .c = const_cast<T*>(result.data),
                .c_row_stride = result.row_stride,
                .scratch = scratch});
}

template <typename T>
void AttendBlocks(const void* argument, int64_t begin, int64_t end,
                  int thread) {
  const auto& job = *static_cast<const Job<T>*>(argument);
  const int64_t queries = job.params.queries();
  const int64_t rows = DivideUp(queries, job.blocks);
  T* const scratch =
      job.buffers.template at<T>(1) + thread * job.params.scratch_size();
  for (int64_t block = begin; block < end; ++block) {
    const int64_t first = block % job.blocks * rows;
    AttendBlock(job, block / job.blocks, first, Least(rows, queries - first),
                scratch);
  }
}

template <typename T>
[[gnu::noinline]] void Attend(const Params& params, Buffers buffers,
                              MultiplyFunction<T> multiply,
                              void (*weigh)(const Params*,
                                            const ScoreRow<T>*)) {
  int64_t matrices = 1;
  WHITTLE_SCALAR_LOOP
  for (int dim = 0; dim < params.rank - 2; ++dim) matrices *= params.sizes[dim];
  if (matrices == 0 || params.queries() == 0 || params.width() == 0) return;
  const Job<T> job = {params, buffers, multiply, weigh,
                      DivideUp(params.queries(), Params::kMostRows)};
  ParallelFor(buffers.threads(), matrices * job.blocks,
              matrices * params.queries() * params.keys *
                  (params.depth + params.width()),
              AttendBlocks<T>, &job);
}

}  // namespace

WHITTLE_KERNEL_WITH_VARIANTS(attention, WHITTLE_FLOATS, WHITTLE_VECTOR_CPUS,
                             Attend<T>, kMultiply<T, kCpu>,
                             kVectorised<kCpu, Weigh<T>>)
WHITTLE_MAP_KERNEL(hide_nonzero, WHITTLE_FLOATS,
                   [](T mask) -> T { return mask != 0 ? kUnseen<T> : 0; })

}  // namespace whittle::kernels
