#include "runtime/kernels/reduction/cumulative.h"

#include <cmath>

#include "runtime/kernels/elementwise/fast_math.h"
#include "runtime/kernels/reduction/accumulate.h"

namespace whittle::kernels {
namespace {

template <typename T>
struct LogSumExpFold : SumFold<T> {
  static constexpr double kStart = -HUGE_VAL;
  static double Join(double a, double b) { return LogAddExp(a, b); }
};

template <typename Fold, typename T = typename Fold::In>
void Scan(const Lanes& lanes, Buffers buffers) {
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    typename Fold::Total total = Fold::kStart;
    int64_t at = lanes.Start(lane);
    WHITTLE_PLAIN_LOOP
    for (int64_t i = 0; i < lanes.length; ++i, at += lanes.inner) {
      total = Fold::Join(total, Fold::Term(buffers.at<T>(2)[at]));
      buffers.at<T>(0)[at] = static_cast<T>(total);
    }
  }
}

template <typename T, bool Largest>
void ScanExtreme(const Lanes& lanes, Buffers buffers) {
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    T best = {};
    int64_t index = 0;
    int64_t at = lanes.Start(lane);
    WHITTLE_PLAIN_LOOP
    for (int64_t i = 0; i < lanes.length; ++i, at += lanes.inner) {
      const T x = buffers.at<T>(2)[at];
      if (i == 0 || IsNan(x) || (Largest ? x >= best : x <= best)) {
        best = x;
        index = i;
      }
      buffers.at<T>(0)[at] = best;
      buffers.at<int64_t>(1)[at] = index;
    }
  }
}

}  // namespace

WHITTLE_KERNEL(running_sum, WHITTLE_NUMBERS_AND_BOOL, Scan<SumFold<T>>)
WHITTLE_KERNEL(running_product, WHITTLE_NUMBERS_AND_BOOL, Scan<ProductFold<T>>)
WHITTLE_KERNEL(running_log_sum_exp, WHITTLE_FLOATS, Scan<LogSumExpFold<T>>)
WHITTLE_KERNEL(running_max, WHITTLE_NUMBERS_AND_BOOL, ScanExtreme<T, true>)
WHITTLE_KERNEL(running_min, WHITTLE_NUMBERS_AND_BOOL, ScanExtreme<T, false>)

}  // namespace whittle::kernels
