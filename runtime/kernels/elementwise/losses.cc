#include "runtime/kernels/elementwise/losses.h"

#include <algorithm>
#include <cmath>

#include "runtime/kernels/elementwise/fast_math.h"
#include "runtime/kernels/support/loops.h"

namespace whittle::kernels {
namespace {

template <typename T>
bool ClassLoss(const ClassLossParams& params, Buffers buffers) {
  const Lanes lanes = params.lanes;
  const T* const weights = buffers.at<T>(4);
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    const T* const in = buffers.at<T>(2) + lanes.Start(lane);
    const int64_t target = buffers.at<int64_t>(3)[lane];
    double loss = 0;
    T weight = 0;
    if (target != params.ignored_class) {
      if (target < 0 || target >= lanes.length) return false;
      weight = weights != nullptr ? weights[target] : 1;
      loss = (params.smoothing - 1) * weight * in[target * lanes.inner];
      WHITTLE_SCALAR_LOOP
      for (int64_t c = 0; params.smoothing > 0 && c < lanes.length; ++c) {
        loss -= params.smoothing / lanes.length * in[c * lanes.inner] *
                (weights != nullptr ? weights[c] : 1);
      }
    }
    buffers.at<T>(0)[lane] = static_cast<T>(loss);
    buffers.at<T>(1)[lane] = weight;
  }
  return true;
}

// The forward algorithm. Odd states are the labels, and even ones the blanks
// around them. A state depends on earlier ones alone, so one row is enough.
template <typename T>
T LogLikelihood(const CtcParams& params, const T* in, int64_t steps,
                const int64_t* labels, int64_t count, T* states) {
  WHITTLE_SCALAR_LOOP
  for (int64_t s = 0; s <= 2 * count; ++s) states[s] = s == 0 ? 0 : -INFINITY;
  for (; steps > 0; --steps, in += params.batch * params.classes) {
    WHITTLE_SCALAR_LOOP
    for (int64_t s = 2 * count; s >= 0; --s) {
      const bool is_label = s % 2 != 0;
      T sum = s > 0 ? LogAddExp(states[s], states[s - 1]) : states[s];
      if (is_label && s > 1 && labels[s / 2] != labels[s / 2 - 1])
        sum = LogAddExp(sum, states[s - 2]);
      states[s] = sum + in[is_label ? labels[s / 2] : params.blank];
    }
  }
  return count > 0 ? LogAddExp(states[2 * count], states[2 * count - 1])
                   : states[0];
}

template <typename T>
bool CtcLoss(const CtcParams& params, Buffers buffers) {
  const int64_t* labels = buffers.at<int64_t>(3);
  int64_t room = params.max_labels;
  for (int64_t i = 0; i < params.batch; ++i) {
    const int64_t steps = buffers.at<int64_t>(4)[i];
    const int64_t count = buffers.at<int64_t>(5)[i];
    if (steps < 0 || steps > params.steps || count < 0 || count > room)
      return false;
    WHITTLE_SCALAR_LOOP
    for (int64_t at = 0; at < count; ++at) {
      if (labels[at] < 0 || labels[at] >= params.classes) return false;
    }
    T loss = -LogLikelihood(params, buffers.at<T>(2) + i * params.classes,
                            steps, labels, count, buffers.at<T>(1));
    if (params.zeroes_infinity != 0 && loss == INFINITY) loss = 0;
    if (params.per_label != 0 && count > 0) loss /= count;
    buffers.at<T>(0)[i] = loss;
    labels += params.padded != 0 ? room : count;
    if (params.padded == 0) room -= count;
  }
  return true;
}

}  // namespace

WHITTLE_MAP_KERNEL(smooth_error, WHITTLE_FLOATS, [](T x, T y, T beta) -> T {
  const T error = std::fabs(x - y);
  return error < beta ? error * error / (2 * beta) : error - beta / 2;
})
// PyTorch bounds the logarithms, so that a certain mistake costs a finite loss.
WHITTLE_MAP_KERNEL(binary_entropy, WHITTLE_FLOATS, [](T x, T y) {
  return Checked<T>{(y - 1) * std::max<T>(std::log1p(-x), -100) -
                        y * std::max<T>(std::log(x), -100),
                    x >= 0 && x <= 1 && y >= 0 && y <= 1};
})
WHITTLE_MAP_KERNEL(logit_entropy, WHITTLE_FLOATS, [](T x, T y, T weight) -> T {
  return (1 - y) * x + ((weight - 1) * y + 1) * LogAddExp<T>(-x, 0);
})
WHITTLE_MAP_KERNEL(divergence, WHITTLE_FLOATS, [](T x, T y, T is_log) -> T {
  if (is_log != 0) return std::exp(y) * (y - x);
  return (y == 0 ? 0 : y * std::log(y)) - y * x;
})
WHITTLE_KERNEL(class_loss, WHITTLE_FLOATS, ClassLoss<T>)
WHITTLE_KERNEL(ctc_loss, WHITTLE_FLOATS, CtcLoss<T>)

}  // namespace whittle::kernels
