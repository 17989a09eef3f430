// Random numbers for dense buffers, from one sequence that all threads share.
// It starts at the same place in every process, so that runs can be repeated,
// and is not fit for secrets.

#ifndef WHITTLE_RUNTIME_KERNELS_TENSOR_RANDOM_H_
#define WHITTLE_RUNTIME_KERNELS_TENSOR_RANDOM_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

// For tools that compare two runs: goes to that position in the sequence.
void SeekRandomSequence(uint64_t position);

// shift + scale * a standard sample
struct RandomParams {
  int64_t count;
  double shift;
  double scale;
  // The bits of a uniform sample, so that no later rounding makes it 1.
  int64_t bits;
};
inline constexpr Kernel<RandomParams> kRandomUniform{"random_uniform", kFloats};
inline constexpr Kernel<RandomParams> kRandomNormal{"random_normal", kFloats};

struct RandomIntegerParams {
  int64_t count;
  int64_t low;
  uint64_t range;  // Not 0.
};
// Both write int64. A permutation takes the count alone.
inline constexpr Kernel<RandomIntegerParams> kRandomIntegers{"random_integers",
                                                             kUntyped};
inline constexpr Kernel<RandomIntegerParams> kRandomPermutation{
    "random_permutation", kUntyped};

// Replaces each float64 probability with 0 or 1. The parameter is their count.
inline constexpr Kernel<int64_t> kRandomBernoulli{"random_bernoulli", kUntyped};

// Buffers: int64 [rows, samples], float64 scratch [2 * classes], and float64
// weights [rows, classes].
struct MultinomialParams {
  int64_t rows;
  int64_t classes;
  int64_t samples;
  int64_t replaces;
};
inline constexpr Kernel<MultinomialParams> kRandomMultinomial{
    "random_multinomial", kUntyped};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_TENSOR_RANDOM_H_
