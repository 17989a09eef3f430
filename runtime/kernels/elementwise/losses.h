// Losses before their reduction. The map kernels take the input and the target.

#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_LOSSES_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_LOSSES_H_

#include "runtime/kernels/elementwise/map.h"
#include "runtime/kernels/kernel.h"
#include "runtime/kernels/support/lanes.h"

namespace whittle::kernels {

// A third input, beta: the error is squared below it.
inline constexpr MapKernel kSmoothError{"smooth_error", kFloats};
// Finds a probability outside [0, 1] invalid.
inline constexpr MapKernel kBinaryEntropy{"binary_entropy", kFloats};
// A third input: the weight of the positive class.
inline constexpr MapKernel kLogitEntropy{"logit_entropy", kFloats};
// A third input: 1 if the target is a logarithm.
inline constexpr MapKernel kDivergence{"divergence", kFloats};

// Outputs: a loss and a weight for each lane. Inputs: log-probabilities along
// the lanes, an int64 class for each lane, and optional weights of the classes.
// Finds a class that does not exist invalid.
struct ClassLossParams {
  Lanes lanes;
  int64_t ignored_class;
  double smoothing;
};
inline constexpr Kernel<ClassLossParams> kClassLoss{"class_loss", kFloats};

// Connectionist temporal classification. Outputs: a loss for each sequence, and
// scratch of 2 * max_labels + 1. Inputs: log-probabilities [steps, batch,
// classes], then int64 labels, input lengths and label counts. Finds a length
// or a label that is out of range invalid.
struct CtcParams {
  int64_t steps;
  int64_t batch;
  int64_t classes;
  int64_t max_labels;  // In each row, or in all if the labels are not padded.
  int64_t padded;
  int64_t blank;
  int64_t zeroes_infinity;
  int64_t per_label;  // Divides each loss by its count of labels.
};
inline constexpr Kernel<CtcParams> kCtcLoss{"ctc_loss", kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_LOSSES_H_
