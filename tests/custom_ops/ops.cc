// Two operators, written as a user would in a package of their own.

#include <cmath>
#include <cstdint>

#include "runtime/custom_op.h"

using whittle::DType;

struct SoftClip {
  static constexpr char kSchema[] =
      "demo::soft_clip(Tensor x, float limit=1.) -> Tensor";
  static constexpr DType kDTypes[] = {DType::kFloat32, DType::kFloat64};

  void Prepare(whittle::CustomCall& call) {
    const whittle::CustomArgument x = call.argument(0);
    count = x.element_count;
    limit = call.argument(1).real;
    call.Check(limit > 0, "limit must be positive");
    call.AddOutput(x.shape, x.rank);
  }

  template <typename T>
  void Run(whittle::CustomBuffers buffers) const {
    const T* const x = buffers.input<T>(0);
    T* const out = buffers.output<T>(0);
    for (int64_t i = 0; i < count; ++i)
      out[i] = x[i] / (1 + std::abs(x[i]) / static_cast<T>(limit));
  }

  int64_t count;
  double limit;
};
WHITTLE_CUSTOM_OP(SoftClip)

// The sum of the weights of each value in `range`, and the heaviest value.
struct Histogram {
  static constexpr char kSchema[] =
      "demo::histogram(Tensor x, int[] range, Tensor? weights=None) -> "
      "(Tensor, Tensor)";
  static constexpr DType kDTypes[] = {DType::kUInt8, DType::kInt64};
  static constexpr DType kResults[] = {DType::kFloat32, whittle::kSameDType};

  void Prepare(whittle::CustomCall& call) {
    count = call.argument(0).element_count;
    first = call.item(1, 0).integer;
    bins = call.item(1, 1).integer - first;
    const whittle::CustomArgument weights = call.argument(2);
    call.Check(call.argument(1).list_size == 2 && bins > 0 && bins <= 1 << 20,
               "range must be [first, end]");
    call.Check(weights.is_none || (weights.dtype == DType::kFloat32 &&
                                   weights.element_count == count),
               "weights must be float32, one for each value");
    call.AddOutput({bins});
    call.AddOutput({});
    call.SetScratch(bins * static_cast<int64_t>(sizeof(double)));
  }

  template <typename T>
  bool Run(whittle::CustomBuffers buffers) const {
    const T* const x = buffers.input<T>(0);
    const float* const weights = buffers.input<float>(2);
    double* const sums = buffers.scratch<double>();
    for (int64_t bin = 0; bin < bins; ++bin) sums[bin] = 0;
    for (int64_t i = 0; i < count; ++i) {
      if (x[i] < first || x[i] >= first + bins) return false;
      sums[x[i] - first] += weights != nullptr ? weights[i] : 1;
    }
    int64_t fullest = 0;
    for (int64_t bin = 0; bin < bins; ++bin) {
      buffers.output<float>(0)[bin] = static_cast<float>(sums[bin]);
      if (sums[bin] > sums[fullest]) fullest = bin;
    }
    *buffers.output<T>(1) = static_cast<T>(first + fullest);
    return true;
  }

  int64_t count;
  int64_t first;
  int64_t bins;
};
WHITTLE_CUSTOM_OP(Histogram)
