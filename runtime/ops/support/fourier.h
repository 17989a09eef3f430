// Fourier transforms over any dimensions. They launch kernels::kFft, and lay
// their results out as PyTorch does with MKL: the transformed dimensions are
// the innermost.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_FOURIER_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_FOURIER_H_

#include <cstdint>

#include "runtime/ops/support/declaration.h"

namespace whittle::ops {

// What a transform divides by. The numbers are PyTorch's.
enum class FourierScaling : uint8_t { kNone, kByRootOfLength, kByLength };

struct Fourier {
  Dims dims;  // Wrapped and distinct.
  // For each of those. The input is cut off or padded with zeros to fit.
  Dims lengths;
  bool inverse;
  FourierScaling scaling;
  // The caller will only view the result as real, so it can be had in a runtime
  // without complex tensors.
  bool stays_inside = false;
};

// Integers count as float32. All but the first need at least one dimension.

// Of a real or complex tensor, with every frequency.
Tensor* FullSpectrum(OperatorCall& call, Tensor* input, const Fourier& fourier);

// Of a real tensor. If `one_sided`, the last of the dimensions has only the
// frequencies that are not negative.
Tensor* SpectrumOfReal(OperatorCall& call, Tensor* input,
                       const Fourier& fourier, bool one_sided);

// The real transform of a Hermitian tensor, of which the last of the dimensions
// has the first half.
Tensor* RealFromHalf(OperatorCall& call, Tensor* input, const Fourier& fourier);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_FOURIER_H_
