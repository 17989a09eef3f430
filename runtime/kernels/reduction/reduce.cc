#include "runtime/kernels/reduction/reduce.h"

#include <cmath>

#include "runtime/kernels/elementwise/fast_math.h"
#include "runtime/kernels/reduction/accumulate.h"
#include "runtime/kernels/support/variants.h"

namespace whittle::kernels {
namespace {

enum class Finish : uint8_t { kAsItIs, kDivide, kRoot };

template <typename Fold, typename Out, Finish How = Finish::kAsItIs>
[[gnu::noinline]] void Reduce(const ReduceParams& params, Buffers buffers,
                              FoldColumns<Fold> fold_columns) {
  constexpr int64_t kColumns = platform::ForStack(128, 16);
  const auto [outer, length, inner] = params.lanes;
  Out* out = buffers.at<Out>(0);
  const auto* in = buffers.at<const typename Fold::In>(1);
  typename Fold::Total totals[kColumns];
  for (int64_t block = 0; block < outer; ++block, in += length * inner) {
    for (int64_t first = 0; first < inner; first += kColumns) {
      const int64_t width = Smaller(inner - first, kColumns);
      if (inner == 1) {
        totals[0] = FoldRow<Fold>(in, length, fold_columns);
      } else {
        fold_columns(in + first, length, inner, width, totals);
      }
      WHITTLE_PLAIN_LOOP
      for (int64_t i = 0; i < width; ++i) {
        if constexpr (How == Finish::kDivide) totals[i] /= length;
        if constexpr (How == Finish::kRoot) totals[i] = std::sqrt(totals[i]);
        *out++ = static_cast<Out>(totals[i]);
      }
    }
  }
}

template <typename Fold, typename Out>
void ReduceBytes(const ReduceParams& params, Buffers buffers) {
  Reduce<Fold, Out>(params, buffers, kFoldColumns<Fold>);
}

template <typename T>
struct SquaresFold : SumFold<T> {
  static Wide<T> Term(Wide<T> x) { return x * x; }
};

template <typename T>
void FindExtreme(const ReduceParams& params, Buffers buffers) {
  const Lanes lanes = params.lanes;
  const bool largest = params.argument >= 0;
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    const T* const in = buffers.at<T>(2) + lanes.Start(lane);
    T best = in[0];
    int64_t index = 0;
    for (int64_t i = 1; i < lanes.length && !IsNan(best); ++i) {
      const T x = in[i * lanes.inner];
      if (largest ? x <= best : x >= best) continue;
      best = x;
      index = i;
    }
    if (T* const values = buffers.at<T>(0)) values[lane] = best;
    buffers.at<int64_t>(1)[lane] = index;
  }
}

// Of `a`, or of `a - b` if `b` is not null.
template <typename T>
[[gnu::noinline]] T Norm(const T* a, const T* b, int64_t length, int64_t stride,
                         double given_order) {
  const auto order = static_cast<Wide<T>>(given_order);
  Wide<T> total = order == -INFINITY ? INFINITY : 0;
  for (int64_t i = 0; i < length * stride; i += stride) {
    const Wide<T> x = std::fabs(b != nullptr ? a[i] - b[i] : a[i]);
    if (order == 2) {
      total += x * x;
    } else if (order == 1) {
      total += x;
    } else if (order == 0) {
      total += x != 0 ? 1 : 0;
    } else if (std::isinf(order)) {
      total = order > 0 ? Larger(total, x) : Smaller(total, x);
    } else {
      total += std::pow(x, order);
    }
  }
  if (order == 2) return std::sqrt(total);
  return order == 0 || std::isinf(order) ? total : std::pow(total, 1 / order);
}

template <typename T>
void VectorNorm(const ReduceParams& params, Buffers buffers) {
  const Lanes lanes = params.lanes;
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    buffers.at<T>(0)[lane] =
        Norm<T>(buffers.at<T>(1) + lanes.Start(lane), nullptr, lanes.length,
                lanes.inner, params.argument);
  }
}

template <typename T>
void Distances(const DistanceParams& params, Buffers buffers) {
  T* out = buffers.at<T>(0);
  const T* row = buffers.at<T>(1);
  const bool within = buffers.at<T>(2) == nullptr;
  const T* others = buffers.at<T>(within ? 1 : 2);
  for (int64_t batch = 0; batch < params.batches; ++batch) {
    for (int64_t i = 0; i < params.rows; ++i, row += params.length) {
      for (int64_t j = within ? i + 1 : 0; j < params.other_rows; ++j)
        *out++ = Norm(row, others + j * params.length, params.length, 1,
                      params.order);
    }
    others += params.other_rows * params.length;
  }
}

template <typename T>
void Variance(const ReduceParams& params, Buffers buffers) {
  const Lanes lanes = params.lanes;
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    const T* const in = buffers.at<T>(2) + lanes.Start(lane);
    Wide<T> mean = 0;
    WHITTLE_PLAIN_LOOP
    for (int64_t i = 0; i < lanes.length; ++i) mean += in[i * lanes.inner];
    mean /= lanes.length;
    Wide<T> squares = 0;
    WHITTLE_PLAIN_LOOP
    for (int64_t i = 0; i < lanes.length; ++i)
      squares += SquaresFold<T>::Term(in[i * lanes.inner] - mean);
    buffers.at<T>(0)[lane] =
        squares / Larger(lanes.length - params.argument, 0.0);
    buffers.at<T>(1)[lane] = mean;
  }
}

template <typename T>
void LogSumExp(const ReduceParams& params, Buffers buffers) {
  const Lanes lanes = params.lanes;
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    const T* const in = buffers.at<T>(1) + lanes.Start(lane);
    T shift = MaxFold<T>::kStart;
    WHITTLE_PLAIN_LOOP
    for (int64_t i = 0; i < lanes.length; ++i)
      shift = Larger(shift, in[i * lanes.inner]);
    if (std::isinf(shift)) shift = 0;
    Wide<T> total = 0;
    for (int64_t i = 0; i < lanes.length; ++i)
      total += std::exp(in[i * lanes.inner] - shift);
    buffers.at<T>(0)[lane] = std::log(total) + shift;
  }
}

}  // namespace

WHITTLE_KERNEL_WITH_VARIANTS(sum, WHITTLE_NUMBERS_AND_BOOL, WHITTLE_VECTOR_CPUS,
                             Reduce<SumFold<T>, T>,
                             kFoldColumns<SumFold<T>, kCpu>)
WHITTLE_KERNEL_WITH_VARIANTS(mean, WHITTLE_FLOATS, WHITTLE_VECTOR_CPUS,
                             Reduce<SumFold<T>, T, Finish::kDivide>,
                             kFoldColumns<SumFold<T>, kCpu>)
WHITTLE_KERNEL_WITH_VARIANTS(product, WHITTLE_NUMBERS_AND_BOOL,
                             WHITTLE_VECTOR_CPUS, Reduce<ProductFold<T>, T>,
                             kFoldColumns<ProductFold<T>, kCpu>)
WHITTLE_KERNEL_WITH_VARIANTS(largest, WHITTLE_NUMBERS_AND_BOOL,
                             WHITTLE_VECTOR_CPUS, Reduce<MaxFold<T>, T>,
                             kFoldColumns<MaxFold<T>, kCpu>)
WHITTLE_KERNEL_WITH_VARIANTS(smallest, WHITTLE_NUMBERS_AND_BOOL,
                             WHITTLE_VECTOR_CPUS, Reduce<MinFold<T>, T>,
                             kFoldColumns<MinFold<T>, kCpu>)
WHITTLE_KERNEL(any_true, WHITTLE_UNTYPED, ReduceBytes<MaxFold<uint8_t>, bool>)
WHITTLE_KERNEL(all_true, WHITTLE_UNTYPED, ReduceBytes<MinFold<uint8_t>, bool>)
WHITTLE_KERNEL(count_true, WHITTLE_UNTYPED,
               ReduceBytes<SumFold<uint8_t>, int64_t>)
WHITTLE_KERNEL(find_extreme, WHITTLE_NUMBERS_AND_BOOL, FindExtreme<T>)
WHITTLE_KERNEL_WITH_VARIANTS(euclidean_norm, WHITTLE_FLOATS,
                             WHITTLE_VECTOR_CPUS,
                             Reduce<SquaresFold<T>, T, Finish::kRoot>,
                             kFoldColumns<SquaresFold<T>, kCpu>)
WHITTLE_KERNEL(vector_norm, WHITTLE_FLOATS, VectorNorm<T>)
WHITTLE_KERNEL(distances, WHITTLE_FLOATS, Distances<T>)
WHITTLE_KERNEL(variance, WHITTLE_FLOATS, Variance<T>)
WHITTLE_KERNEL(log_sum_exp, WHITTLE_FLOATS, LogSumExp<T>)

}  // namespace whittle::kernels
