// The discrete Fourier transform along one dimension, in O(n log n) for any n.

#ifndef WHITTLE_RUNTIME_KERNELS_SIGNAL_FFT_H_
#define WHITTLE_RUNTIME_KERNELS_SIGNAL_FFT_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

// What the elements of a signal are.
enum class Samples : int64_t {
  kReal,     // An output of these drops the imaginary parts.
  kComplex,  // A real part, and then an imaginary one.
  // Only for an input: complex, and the first half of a Hermitian signal.
  kHalf,
};

// Operands: the output, scratch of FftScratchSize elements, the input.
struct FftParams {
  // Steps and strides count real numbers.
  struct Signals {
    Samples samples;
    // A shorter input is padded with zeros, and a shorter output is cut off.
    int64_t length;
    int64_t step;
    int64_t strides[kMaxRank];  // From one signal to the next.
  };

  int64_t length;
  int64_t inverse;  // Whether the exponent is positive.
  double scale;
  int64_t threads;  // How many the scratch has room for.
  int64_t rank;     // Of the batch of signals.
  int64_t sizes[kMaxRank];
  Signals input;
  Signals output;
};
inline constexpr Kernel<FftParams> kFft{"fft", kFloats};

inline constexpr int64_t kMaxFftLength = int64_t{1} << 28;

int64_t FftScratchSize(const FftParams& params);

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_SIGNAL_FFT_H_
