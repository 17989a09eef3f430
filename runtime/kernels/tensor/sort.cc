#include "runtime/kernels/tensor/sort.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/kernels/elementwise/fast_math.h"

namespace whittle::kernels {
namespace {

// A heap of indices into one lane, with the one that sorts last on top. It
// needs no memory but its result, and no data makes it slow.
template <typename T>
class IndexHeap {
 public:
  IndexHeap(const T* values, int64_t value_stride, int64_t* slots,
            int64_t slot_stride, bool descending)
      : values_(values),
        value_stride_(value_stride),
        slots_(slots),
        slot_stride_(slot_stride),
        descending_(descending) {}

  T value(int64_t index) const { return values_[index * value_stride_]; }
  int64_t& slot(int64_t position) const {
    return slots_[position * slot_stride_];
  }

  // Keeps the `kept` indices, at least one, that sort first.
  void Select(int64_t length, int64_t kept) {
    WHITTLE_PLAIN_LOOP
    for (int64_t i = 0; i < kept; ++i) slot(i) = i;
    for (int64_t i = kept / 2 - 1; i >= 0; --i) Sink(i, i, kept);
    for (int64_t i = kept; i < length; ++i) {
      if (Precedes(i, slot(0))) Sink(i, 0, kept);
    }
  }

  void Sort(int64_t size) {
    while (--size > 0) Sink(std::exchange(slot(size), slot(0)), 0, size);
  }

 private:
  bool Precedes(int64_t a, int64_t b) const {
    const T x = value(descending_ ? b : a);
    const T y = value(descending_ ? a : b);
    if (x < y) return true;
    if (x > y) return false;
    return IsNan(x) == IsNan(y) ? a < b : IsNan(y);
  }

  // Puts the index at `position` or below it.
  [[gnu::noinline]] void Sink(int64_t index, int64_t position, int64_t size) {
    for (int64_t child = 2 * position + 1; child < size;
         child = 2 * child + 1) {
      if (child + 1 < size && Precedes(slot(child), slot(child + 1))) ++child;
      if (!Precedes(index, slot(child))) break;
      slot(position) = slot(child);
      position = child;
    }
    slot(position) = index;
  }

  const T* values_;
  int64_t value_stride_;
  int64_t* slots_;
  int64_t slot_stride_;
  bool descending_;
};

template <typename T>
void Sort(const SortParams& params, Buffers buffers) {
  const Lanes lanes = params.lanes;
  const int64_t kept = params.kept;
  for (int64_t lane = 0; kept > 0 && lane < lanes.count(); ++lane) {
    const int64_t start = lanes.Start(lane, kept);
    IndexHeap<T> heap(buffers.at<T>(2) + lanes.Start(lane), lanes.inner,
                      buffers.at<int64_t>(1) + start, lanes.inner,
                      params.descending != 0);
    heap.Select(lanes.length, kept);
    heap.Sort(kept);
    WHITTLE_PLAIN_LOOP
    for (int64_t i = 0; i < kept; ++i)
      buffers.at<T>(0)[start + i * lanes.inner] = heap.value(heap.slot(i));
  }
}

template <typename T>
void ElementOfRank(const RankParams& params, Buffers buffers) {
  const Lanes lanes = params.lanes;
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    IndexHeap<T> heap(buffers.at<T>(3) + lanes.Start(lane), lanes.inner,
                      buffers.at<int64_t>(2), 1, false);
    int64_t numbers = 0;
    WHITTLE_PLAIN_LOOP
    for (int64_t i = 0; params.skips_nan != 0 && i < lanes.length; ++i)
      numbers += IsNan(heap.value(i)) ? 0 : 1;
    heap.Select(lanes.length, params.skips_nan != 0
                                  ? Larger<int64_t>((numbers + 1) / 2, 1)
                                  : params.rank);
    int64_t index = heap.slot(0);
    WHITTLE_PLAIN_LOOP
    for (int64_t i = lanes.length - 1; params.nan_wins != 0 && i >= 0; --i) {
      if (IsNan(heap.value(i))) index = i;
    }
    buffers.at<T>(0)[lane] = heap.value(index);
    buffers.at<int64_t>(1)[lane] = index;
  }
}

template <typename T, bool kSkipsNan>
bool Quantiles(const QuantileParams& params, Buffers buffers) {
  const Lanes lanes = params.lanes;
  T* out = buffers.at<T>(0);
  for (int64_t i = 0; i < params.count; ++i) {
    const T fraction = buffers.at<T>(2)[i];
    if (!(fraction >= 0 && fraction <= 1)) return false;
    WHITTLE_PLAIN_LOOP
    for (int64_t lane = 0; lane < lanes.count(); ++lane) {
      const T* const in = buffers.at<T>(1) + lanes.Start(lane);
      int64_t last = lanes.length - 1;
      while (kSkipsNan && last > 0 && IsNan(in[last * lanes.inner])) --last;
      T rank = fraction * last;
      if (params.interpolation == Interpolation::kLower)
        rank = std::floor(rank);
      if (params.interpolation == Interpolation::kHigher)
        rank = std::ceil(rank);
      if (params.interpolation == Interpolation::kNearest)
        rank = std::nearbyint(rank);
      // In a long lane, rounding can take the rank past the end.
      const int64_t below = Smaller<int64_t>(rank, last);
      const int64_t above = Smaller<int64_t>(std::ceil(rank), last);
      const T weight = params.interpolation == Interpolation::kMidpoint
                           ? T{0.5}
                           : rank - below;
      const T low = in[below * lanes.inner];
      const T largest = in[last * lanes.inner];
      if (IsNan(largest)) {
        *out++ = largest;
      } else {
        *out++ = below == above
                     ? low
                     : low + weight * (in[above * lanes.inner] - low);
      }
    }
  }
  return true;
}

template <typename T>
bool SearchSorted(const SearchParams& params, Buffers buffers) {
  const int64_t* const order = buffers.at<int64_t>(3);
  for (int64_t i = 0; i < params.rows * params.count; ++i) {
    const T x = buffers.at<T>(1)[i];
    const int64_t start = i / params.count * params.length;
    int64_t low = 0;
    for (int64_t high = params.length; low < high;) {
      const int64_t middle = low + (high - low) / 2;
      const int64_t at = order != nullptr ? order[start + middle] : middle;
      if (at < 0 || at >= params.length) return false;
      const T boundary = buffers.at<T>(2)[start + at];
      if (params.after_equals != 0 ? boundary > x : boundary >= x) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    buffers.at<int64_t>(0)[i] = low;
  }
  return true;
}

template <typename T>
void IsMember(const MembershipParams& params, Buffers buffers) {
  for (int64_t i = 0; i < params.count; ++i) {
    int64_t at = 0;
    WHITTLE_PLAIN_LOOP
    while (at < params.length && buffers.at<T>(2)[at] != buffers.at<T>(1)[i])
      ++at;
    buffers.at<bool>(0)[i] = (at < params.length) != (params.invert != 0);
  }
}

template <typename T>
void FindRuns(const int64_t& count, Buffers buffers) {
  const T* const in = buffers.at<T>(4);
  const int64_t* const origins = buffers.at<int64_t>(5);
  int64_t* const lengths = buffers.at<int64_t>(2);
  int64_t run = -1;
  WHITTLE_PLAIN_LOOP
  for (int64_t i = 0; i < count; ++i) {
    if (i == 0 || in[i] != in[i - 1]) {
      buffers.at<T>(0)[++run] = in[i];
      lengths[run] = 0;
    }
    ++lengths[run];
    buffers.at<int64_t>(1)[origins != nullptr ? origins[i] : i] = run;
  }
  *buffers.at<int64_t>(3) = run + 1;
}

template <typename T>
bool AddToBins(const BinParams& params, Buffers buffers) {
  const T* const weights = buffers.at<T>(2);
  for (int64_t i = 0; i < params.count; ++i) {
    const int64_t bin = buffers.at<int64_t>(1)[i];
    if (bin < 0 || bin >= params.bins) return false;
    buffers.at<T>(0)[bin] += weights != nullptr ? weights[i] : 1;
  }
  return true;
}

template <typename T>
void Commonest(const Lanes& lanes, Buffers buffers) {
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    const T* const in = buffers.at<T>(2) + lanes.Start(lane);
    int64_t best = 0;
    int64_t longest = 0;
    WHITTLE_PLAIN_LOOP
    for (int64_t i = 0, first = 0; i < lanes.length; ++i) {
      if (in[i * lanes.inner] != in[first * lanes.inner]) first = i;
      if (i - first <= longest) continue;
      longest = i - first;
      best = i * lanes.inner;
    }
    buffers.at<T>(0)[lane] = in[best];
    buffers.at<int64_t>(1)[lane] =
        buffers.at<int64_t>(3)[lanes.Start(lane) + best];
  }
}

template <typename T>
void FindRowRuns(const RowRunsParams& params, Buffers buffers) {
  const int64_t columns = params.columns;
  const auto row = [&](int64_t i) { return buffers.at<T>(5) + i * columns; };
  auto* const order = buffers.at<int64_t>(4);
  WHITTLE_PLAIN_LOOP
  for (int64_t i = 0; i < params.rows; ++i) order[i] = i;
  if (params.sorts != 0) {
    // Unlike std::sort, a heap stays in bounds whatever NaN does to the order.
    std::partial_sort(order, order + params.rows, order + params.rows,
                      [&](int64_t a, int64_t b) {
                        return std::lexicographical_compare(row(a), row(a + 1),
                                                            row(b), row(b + 1));
                      });
  }
  int64_t* const lengths = buffers.at<int64_t>(2);
  int64_t run = -1;
  for (int64_t i = 0; i < params.rows; ++i) {
    if (i == 0 ||
        !std::equal(row(order[i]), row(order[i] + 1), row(order[i - 1]))) {
      buffers.at<int64_t>(0)[++run] = order[i];
      lengths[run] = 0;
    }
    ++lengths[run];
    buffers.at<int64_t>(1)[order[i]] = run;
  }
  *buffers.at<int64_t>(3) = run + 1;
}

template <typename T>
bool Histogram(const HistogramParams& params, Buffers buffers) {
  const T* const in = buffers.at<T>(1);
  T low = params.low;
  T high = params.high;
  if (low == high && params.count > 0) {
    low = high = in[0];
    WHITTLE_PLAIN_LOOP
    for (int64_t i = 0; i < params.count; ++i) {
      low = Smaller(low, in[i]);
      high = Larger(high, in[i]);
    }
  }
  if (low == high) {
    low -= 1;
    high += 1;
  }
  if (!std::isfinite(low) || !std::isfinite(high) || low > high) return false;
  for (int64_t i = 0; i < params.count; ++i) {
    if (!(in[i] >= low && in[i] <= high)) continue;
    const T place = (in[i] - low) * params.bins / (high - low);
    buffers.at<T>(0)[place < params.bins ? static_cast<int64_t>(place)
                                         : params.bins - 1] += 1;
  }
  return true;
}

}  // namespace

WHITTLE_KERNEL(sort, WHITTLE_NUMBERS_AND_BOOL, Sort<T>)
WHITTLE_KERNEL(element_of_rank, WHITTLE_NUMBERS_AND_BOOL, ElementOfRank<T>)
WHITTLE_KERNEL(quantiles, WHITTLE_FLOATS, Quantiles<T, false>)
WHITTLE_KERNEL(quantiles_of_numbers, WHITTLE_FLOATS, Quantiles<T, true>)
WHITTLE_KERNEL(search_sorted, WHITTLE_NUMBERS_AND_BOOL, SearchSorted<T>)
WHITTLE_KERNEL(is_member, WHITTLE_NUMBERS_AND_BOOL, IsMember<T>)
WHITTLE_KERNEL(find_runs, WHITTLE_NUMBERS_AND_BOOL, FindRuns<T>)
WHITTLE_KERNEL(add_to_bins, WHITTLE_FLOATS, AddToBins<T>)
WHITTLE_KERNEL_FOR(int64, int64_t, add_to_bins, AddToBins<T>)
WHITTLE_KERNEL(commonest, WHITTLE_NUMBERS_AND_BOOL, Commonest<T>)
WHITTLE_KERNEL(find_row_runs, WHITTLE_NUMBERS_AND_BOOL, FindRowRuns<T>)
WHITTLE_KERNEL(histogram, WHITTLE_FLOATS, Histogram<T>)

}  // namespace whittle::kernels
