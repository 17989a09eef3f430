// Sorting, and searching what is sorted. NaN counts as the largest value, and
// equal values keep their order. Indices and counts are int64.

#ifndef WHITTLE_RUNTIME_KERNELS_TENSOR_SORT_H_
#define WHITTLE_RUNTIME_KERNELS_TENSOR_SORT_H_

#include "runtime/kernels/kernel.h"
#include "runtime/kernels/support/lanes.h"

namespace whittle::kernels {

// Gives the values and indices of the first `kept` elements of each sorted
// lane.
struct SortParams {
  Lanes lanes;
  int64_t kept;
  int64_t descending;
};
inline constexpr Kernel<SortParams> kSort{"sort", kNumbersAndBool};

// Gives the value and index of the element that is number `rank`, from 1, in
// each sorted lane. The third output is scratch for `rank` indices.
struct RankParams {
  Lanes lanes;
  int64_t rank;
  int64_t nan_wins;   // A lane with a NaN gives the first of them.
  int64_t skips_nan;  // The rank is that of the median of the numbers.
};
inline constexpr Kernel<RankParams> kElementOfRank{"element_of_rank",
                                                   kNumbersAndBool};

// Gives [count, lanes] quantiles of sorted lanes that are not empty. The second
// input has the `count` fractions, which are invalid outside [0, 1].
enum class Interpolation : int64_t {
  kLinear,
  kLower,
  kHigher,
  kMidpoint,
  kNearest
};
struct QuantileParams {
  Lanes lanes;
  int64_t count;
  Interpolation interpolation;
};
inline constexpr Kernel<QuantileParams> kQuantiles{"quantiles", kFloats};
// The same without each lane's NaNs.
inline constexpr Kernel<QuantileParams> kQuantilesOfNumbers{
    "quantiles_of_numbers", kFloats};

// For each of [rows, count] values, gives where it would go in its row of
// [rows, length] boundaries, which an optional third input puts in order. Finds
// that input invalid if it points outside the row.
struct SearchParams {
  int64_t rows;
  int64_t count;
  int64_t length;
  int64_t after_equals;
};
inline constexpr Kernel<SearchParams> kSearchSorted{"search_sorted",
                                                    kNumbersAndBool};

// Tells whether each of `count` values is one of `length` others.
struct MembershipParams {
  int64_t count;
  int64_t length;
  int64_t invert;
};
inline constexpr Kernel<MembershipParams> kIsMember{"is_member",
                                                    kNumbersAndBool};

// Finds the runs of equal neighbours among that many elements. Gives each run's
// value, each element's run, each run's length and the number of runs. An
// optional second input says where each element was before it was sorted.
inline constexpr Kernel<int64_t> kFindRuns{"find_runs", kNumbersAndBool};

// Adds the second input's weights, or ones, to the bins that the first names.
// Finds a bin that does not exist invalid.
struct BinParams {
  int64_t count;
  int64_t bins;
};
inline constexpr Kernel<BinParams> kAddToBins{"add_to_bins", kFloats | 1U << 4};

// From the values and indices of sorted lanes that are not empty, gives the
// commonest value, the smallest of equals, and the index of its last copy.
inline constexpr Kernel<Lanes> kCommonest{"commonest", kNumbersAndBool};

// Like kFindRuns, for the rows of a matrix, which it sorts first if asked to.
// In place of each run's value it gives the number of a row. The fifth output
// is scratch for one index a row.
struct RowRunsParams {
  int64_t rows;
  int64_t columns;
  int64_t sorts;
};
inline constexpr Kernel<RowRunsParams> kFindRowRuns{"find_row_runs",
                                                    kNumbersAndBool};

// Adds each value in [low, high] to one of the equal bins. Equal bounds stand
// for those of the data. Finds bounds that are not finite invalid.
struct HistogramParams {
  int64_t count;
  int64_t bins;
  double low;
  double high;
};
inline constexpr Kernel<HistogramParams> kHistogram{"histogram", kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_TENSOR_SORT_H_
