// The special functions behind densities, their integrals and their quantiles.

#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_DISTRIBUTION_FUNCTIONS_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_DISTRIBUTION_FUNCTIONS_H_

#include "runtime/kernels/elementwise/map.h"

namespace whittle::kernels {

inline constexpr MapKernel kBesselI1{"bessel_i1", kFloats};
// These are times exp(-|x|).
inline constexpr MapKernel kBesselI0Scaled{"bessel_i0_scaled", kFloats};
inline constexpr MapKernel kBesselI1Scaled{"bessel_i1_scaled", kFloats};
// erfc(x) * exp(x * x)
inline constexpr MapKernel kErfcScaled{"erfc_scaled", kFloats};
inline constexpr MapKernel kLogNormalCdf{"log_normal_cdf", kFloats};
inline constexpr MapKernel kNormalQuantile{"normal_quantile", kFloats};
// The sum of (k + q)^-s, from s and q.
inline constexpr MapKernel kZeta{"zeta", kFloats};
// x, and an order of at least 1.
inline constexpr MapKernel kPolygamma{"polygamma", kFloats};
// x, and the dimension.
inline constexpr MapKernel kMultivariateLogGamma{"multivariate_log_gamma",
                                                 kFloats};
// The regularized incomplete gamma functions, from a and x.
inline constexpr MapKernel kLowerGamma{"lower_gamma", kFloats};
inline constexpr MapKernel kUpperGamma{"upper_gamma", kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_DISTRIBUTION_FUNCTIONS_H_
