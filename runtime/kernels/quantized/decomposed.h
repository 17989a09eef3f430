// Quantization as torch.export has it: the integers are a plain tensor, and
// their scales and zero points are separate arguments. All data is dense.

#ifndef WHITTLE_RUNTIME_KERNELS_QUANTIZED_DECOMPOSED_H_
#define WHITTLE_RUNTIME_KERNELS_QUANTIZED_DECOMPOSED_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"
#include "runtime/kernels/support/lanes.h"

namespace whittle::kernels {

// Scales or zero points: a float64 buffer has one for each channel, and without
// it all channels have `number`.
inline double OfChannel(const double* buffer, double number, int64_t channel) {
  return buffer != nullptr ? buffer[channel] : number;
}

struct DecomposedParams {
  Lanes lanes;  // They run along the channels.
  double scale;
  double zero_point;
  // The rest, but for the dtype, is for quantizing.
  double least;
  double greatest;
  DType dtype;         // Of the integers: uint8, int8, int16 or int32.
  bool shifts_first;   // The zero point is added before rounding.
  bool keeps_float64;  // The arithmetic is not rounded to float32.
};

// integer = clamp(round(real * (1 / scale)) + zero point). NaN gives `least`.
// Buffers: integers, and optionally a bool for each that needed no clamping;
// float32 reals, and optionally scales and zero points.
inline constexpr Kernel<DecomposedParams> kDecomposedQuantize{
    "decomposed_quantize", kUntyped};

// real = (integer - zero point) * scale.
// Buffers: reals; integers, and optionally scales and zero points.
inline constexpr Kernel<DecomposedParams> kDecomposedDequantize{
    "decomposed_dequantize", kFloats};

// The ways in which PyTorch fits a range of reals to one of integers.
enum class RangeFit : int32_t {
  kAffine,       // The least real becomes the least integer.
  kSymmetric,    // The largest magnitude takes half of the range.
  kByMagnitude,  // It becomes the greatest integer, and `eps` bounds it.
  kNearerEnd,    // The end with less error fixes the zero point.
};

struct ChooseScalesParams {
  int64_t rows;
  int64_t length;
  RangeFit fit;
  float least;
  float greatest;
  float eps;         // The least scale.
  float zero_point;  // Where the fit does not choose one.
};

// Buffers: a float64 scale and an int64 zero point for each row; float32 rows.
inline constexpr Kernel<ChooseScalesParams> kChooseScales{"choose_scales",
                                                          kUntyped};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_QUANTIZED_DECOMPOSED_H_
