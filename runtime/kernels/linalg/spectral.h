// Eigenvalues and singular values. The buffers are as matrix.h says. These
// kernels spoil their matrices, and fail for one that is not finite.
//
// A vector's sign is a by-product of the steps that found it, so they take
// those of syevd and gesdd in MKL, PyTorch's LAPACK on x86-64, for up to 25
// values.

#ifndef WHITTLE_RUNTIME_KERNELS_LINALG_SPECTRAL_H_
#define WHITTLE_RUNTIME_KERNELS_LINALG_SPECTRAL_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"
#include "runtime/kernels/linalg/matrix.h"

namespace whittle::kernels {

struct EigenParams {
  MatrixSizes sizes;
  int64_t upper;  // Which triangle is read.
};
// Buffers: the symmetric matrices; their rising eigenvalues; identities, which
// become the vectors; scratch for two columns.
inline constexpr Kernel<EigenParams> kSymmetricEigen{"symmetric_eigen",
                                                     kFloats};

struct SvdParams {
  MatrixSizes sizes;
  int64_t full;  // Whether U and V are square.
};
// Buffers: the matrices; their k falling singular values; identities, which
// become U and the transpose of V; scratch of k * (k + 4).
inline constexpr Kernel<SvdParams> kSvd{"svd", kFloats};

// The values alone, in a fraction of the code. Buffers: matrices that are not
// wide, and their falling singular values.
inline constexpr Kernel<MatrixSizes> kSingularValues{"singular_values",
                                                     kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_LINALG_SPECTRAL_H_
