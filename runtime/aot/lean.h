// The kernels of a model that is compiled for the least memory. Each stands in
// for one of the interpreter's, on one thread, with next to no scratch memory
// and with weights that are not padded. Their inner loops suit a 32-bit CPU
// whose floating-point unit has only float32.

#ifndef WHITTLE_RUNTIME_AOT_LEAN_H_
#define WHITTLE_RUNTIME_AOT_LEAN_H_

#include <cstdint>

#include "runtime/kernels/conv/convolution.h"
#include "runtime/kernels/gemm/matmul.h"
#include "runtime/kernels/kernel.h"
#include "runtime/kernels/quantized/integer_routines.h"

namespace whittle::kernels {

// These have the parameters and buffers of kMatMul and kConvolution, but use no
// scratch.
inline constexpr Kernel<MatMulParams> kLeanMatMul{"lean_matmul", kFloat32};
inline constexpr Kernel<ConvolutionParams> kLeanConvolution{"lean_convolution",
                                                            kFloat32};

struct LeanLayerParams {
  // As a WindowAxis.
  struct Axis {
    int32_t input, output, kernel, stride, padding, dilation;
  };

  int32_t depth() const { return down.kernel * across.kernel * group_inputs; }
  int32_t padded_depth() const { return (depth() + 7) & ~7; }
  int32_t outputs() const { return groups * group_outputs; }
  int32_t scratch_bytes() const { return 4 * padded_depth(); }

  Axis down;
  Axis across;
  int32_t batch;
  int32_t groups;
  int32_t group_inputs;
  int32_t group_outputs;
  // The input's strides.
  int32_t pixel_step;
  int32_t channel_step;
  // An input stands for (int8(byte ^ flip) - zero_point) * scale.
  int32_t flip;
  int32_t zero_point;
  float scale;
  IntegerOutput output;
  // In the weights, where the terms start: a float32 scale for each output
  // channel, then a float32 bias for each, and then any int32 zero points.
  // The terms come last, since a kernel reads up to 7 bytes beyond a row.
  int32_t terms_offset;
  int32_t has_weight_zeros;
  // Between the weights of two taps of a depthwise layer. It is 0 if all taps
  // have the same, as those of an average do.
  int32_t tap_step;
};

// They give the bits that kIntegerConvolution does.
// Buffers: the output with its channels last, scratch; the input, the weights.

// The weights are int8 [outputs, taps, inputs of a group].
inline constexpr Kernel<LeanLayerParams> kLeanIntegerLayer{"lean_integer_layer",
                                                           kUntyped};
// The weights are int8 [taps, channels]. It uses no scratch.
inline constexpr Kernel<LeanLayerParams> kLeanIntegerDepthwise{
    "lean_integer_depthwise", kUntyped};

struct LeanQuantizeParams {
  int32_t count;
  IntegerOutput output;
};
// Buffers: bytes; reals.
inline constexpr Kernel<LeanQuantizeParams> kLeanQuantize{"lean_quantize",
                                                          kUntyped};

struct LeanDequantizeParams {
  int32_t count;
  int32_t flip;  // As for a layer's input.
  int32_t zero_point;
  float scale;
};
// Buffers: reals; bytes.
inline constexpr Kernel<LeanDequantizeParams> kLeanDequantize{"lean_dequantize",
                                                              kUntyped};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_AOT_LEAN_H_
