// The activation functions of torch.nn. Inputs after the first are named in
// the comments.

#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_ACTIVATIONS_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_ACTIVATIONS_H_

#include "runtime/kernels/elementwise/map.h"

namespace whittle::kernels {

inline constexpr MapKernel kRelu{"relu", kNumbers};
// other, alpha
inline constexpr MapKernel kAddRelu{"add_relu", kNumbers};
inline constexpr MapKernel kHardsigmoid{"hardsigmoid", kFloats};
inline constexpr MapKernel kHardswish{"hardswish", kFloats};
inline constexpr MapKernel kSilu{"silu", kFloats};
inline constexpr MapKernel kGelu{"gelu", kFloats};
inline constexpr MapKernel kGeluTanh{"gelu_tanh", kFloats};
inline constexpr MapKernel kMish{"mish", kFloats};
inline constexpr MapKernel kLogSigmoid{"log_sigmoid", kFloats};
// alpha, scale, input scale
inline constexpr MapKernel kElu{"elu", kFloats};
// slope
inline constexpr MapKernel kLeakyRelu{"leaky_relu", kFloats};
// beta, threshold
inline constexpr MapKernel kSoftplus{"softplus", kFloats};
// threshold, value
inline constexpr MapKernel kThreshold{"threshold", kNumbers};
// The largest magnitude that becomes 0, and how much the others lose.
inline constexpr MapKernel kShrink{"shrink", kFloats};
// gate
inline constexpr MapKernel kGlu{"glu", kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_ACTIVATIONS_H_
