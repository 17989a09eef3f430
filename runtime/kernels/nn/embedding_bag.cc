#include "runtime/kernels/nn/embedding_bag.h"

#include <algorithm>
#include <cmath>

#include "runtime/kernels/support/loops.h"
#include "runtime/platform/wide_float.h"

namespace whittle::kernels {
namespace {

// Sums are kept wide, for this many columns at a time.
constexpr int64_t kColumns = platform::ForStack(256, 32);

template <typename T>
struct Bag {
  const T* table;
  const int64_t* indices;
  const T* weights;
  int64_t first;
  int64_t end;
};

template <typename T>
void SumRows(const EmbeddingBagParams& params, const Bag<T>& bag, double scale,
             T* out) {
  for (int64_t start = 0; start < params.width; start += kColumns) {
    const int64_t count = std::min(kColumns, params.width - start);
    platform::WideFloat<T> sums[kColumns];
    std::fill_n(sums, count, 0.0);
    for (int64_t i = bag.first; i < bag.end; ++i) {
      if (bag.indices[i] == params.skipped_row) continue;
      const T* const row = bag.table + bag.indices[i] * params.width + start;
      const platform::WideFloat<T> weight =
          bag.weights != nullptr ? bag.weights[i] : 1;
      WHITTLE_VECTOR_LOOP
      for (int64_t column = 0; column < count; ++column)
        sums[column] += weight * row[column];
    }
    WHITTLE_SCALAR_LOOP
    for (int64_t column = 0; column < count; ++column)
      out[start + column] = static_cast<T>(sums[column] * scale);
  }
}

template <typename T>
void MaxRows(const EmbeddingBagParams& params, const Bag<T>& bag, T* out,
             int64_t* winners) {
  std::fill_n(out, params.width, 0);
  bool first = true;
  for (int64_t i = bag.first; i < bag.end; ++i) {
    const int64_t index = bag.indices[i];
    if (index == params.skipped_row) continue;
    const T* const row = bag.table + index * params.width;
    WHITTLE_SCALAR_LOOP
    for (int64_t column = 0; column < params.width; ++column) {
      if (first || row[column] > out[column]) {
        out[column] = row[column];
        winners[column] = index;
      }
    }
    first = false;
  }
}

template <typename T>
bool EmbeddingBag(const EmbeddingBagParams& params, Buffers buffers) {
  auto* const bag_of_index = buffers.at<int64_t>(1);
  auto* const bag_sizes = buffers.at<int64_t>(2);
  const auto* const offsets = buffers.at<const int64_t>(6);
  const auto mode = static_cast<BagMode>(params.mode);
  Bag<T> bag = {buffers.at<const T>(4), buffers.at<const int64_t>(5),
                buffers.at<const T>(7), 0, 0};
  if (params.offset_count > 0 && offsets[0] != 0) return false;
  for (int64_t b = 0; b < params.bags; ++b) {
    bag.first = bag.end;
    bag.end = b + 1 < params.offset_count ? offsets[b + 1] : params.index_count;
    if (bag.end < bag.first || bag.end > params.index_count) return false;
    int64_t size = 0;
    for (int64_t i = bag.first; i < bag.end; ++i) {
      if (bag.indices[i] < 0 || bag.indices[i] >= params.rows) return false;
      if (bag.indices[i] != params.skipped_row) ++size;
      if (bag_of_index != nullptr) bag_of_index[i] = b;
    }
    if (bag_sizes != nullptr) bag_sizes[b] = size;
    T* const out = buffers.at<T>(0) + b * params.width;
    if (mode == BagMode::kMax) {
      MaxRows(params, bag, out, buffers.at<int64_t>(3) + b * params.width);
    } else {
      SumRows(params, bag, mode == BagMode::kMean && size > 0 ? 1.0 / size : 1,
              out);
    }
  }
  return true;
}

template <typename T>
double RowNorm(const T* row, int64_t width, double power) {
  double total = 0;
  for (int64_t i = 0; i < width; ++i) {
    const double size = std::fabs(row[i]);
    total = std::isinf(power) ? std::max(total, size)
                              : total + std::pow(size, power);
  }
  return std::isinf(power) ? total : std::pow(total, 1 / power);
}

template <typename T>
bool EmbeddingRenorm(const EmbeddingRenormParams& params, Buffers buffers) {
  for (int64_t i = 0; i < params.index_count; ++i) {
    int64_t index = buffers.at<const int64_t>(1)[i];
    if (index < 0) index += params.rows;
    if (index < 0 || index >= params.rows) return false;
    T* const row = buffers.at<T>(0) + index * params.width;
    const double norm = RowNorm(row, params.width, params.power);
    if (!(norm > params.limit)) continue;
    const auto scale = static_cast<T>(params.limit / (norm + 1e-7));
    WHITTLE_SCALAR_LOOP
    for (int64_t column = 0; column < params.width; ++column)
      row[column] *= scale;
  }
  return true;
}

}  // namespace

WHITTLE_KERNEL(embedding_bag, WHITTLE_FLOATS, EmbeddingBag<T>)
WHITTLE_KERNEL(embedding_renorm, WHITTLE_FLOATS, EmbeddingRenorm<T>)

}  // namespace whittle::kernels
