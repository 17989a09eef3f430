// Float32 layers whose weights the optimizer has packed, on images with their
// channels last. A linear layer is a convolution of one pixel per row.
//
// Weights are [groups, panels, height, width, inputs, kPanelWidth]: a panel has
// 16 output channels side by side, on every CPU, and zeros fill the last.

#ifndef WHITTLE_RUNTIME_KERNELS_CONV_PACKED_H_
#define WHITTLE_RUNTIME_KERNELS_CONV_PACKED_H_

#include <cstdint>

#include "runtime/kernels/conv/activation.h"
#include "runtime/kernels/conv/window.h"
#include "runtime/kernels/gemm/gemm.h"
#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

struct PackedParams {
  WindowAxis height;
  WindowAxis width;
  int64_t batch;
  int64_t groups;
  int64_t group_inputs;  // Channels in each group.
  int64_t group_outputs;
  // The input's, in elements: batch, row, pixel and channel.
  int64_t strides[4];
  OutputRange range;
  // Elements between the output's pixels, where other layers write theirs. Only
  // kPackedConvolution and kWinograd take any.
  int64_t gap;

  int64_t inputs() const { return groups * group_inputs; }
  int64_t outputs() const { return groups * group_outputs; }
};

// Buffers: output, scratch; input, weight, bias, and an optional addend that is
// laid out like the output.
inline constexpr Kernel<PackedParams> kPackedConvolution{
    "packed_convolution", kFloat32, Chosen::kByShape};
// F(4x4, 3x3), for one group, a 3x3 window with stride and dilation 1, and
// channels in multiples of kPanelWidth.
inline constexpr Kernel<PackedParams> kWinograd{"winograd", kFloat32,
                                                Chosen::kByShape};
// For kPanelWidth groups or more, of one channel each, with up to
// kMaxDepthwiseTaps. Its weights are [height, width, groups], its input's
// channels are dense, and it has no addend.
inline constexpr Kernel<PackedParams> kPackedDepthwise{"packed_depthwise",
                                                       kFloat32};
inline constexpr int64_t kMaxDepthwiseTaps = 128;

// The same three, with an activation after the clamp.
struct ActivatedParams : PackedParams {
  Activation activation;
};
inline constexpr Kernel<ActivatedParams> kActivatedConvolution{
    "activated_convolution", kFloat32, Chosen::kByShape};
inline constexpr Kernel<ActivatedParams> kActivatedWinograd{
    "activated_winograd", kFloat32, Chosen::kByShape};
inline constexpr Kernel<ActivatedParams> kActivatedDepthwise{
    "activated_depthwise", kFloat32};

// These give the scratch in elements, or -1 if that overflows.
int64_t PackedConvolutionScratchSize(const PackedParams& params);
int64_t WinogradScratchSize(const PackedParams& params, int threads);
inline int64_t PackedDepthwiseScratchSize(const PackedParams& params) {
  return params.groups;
}

// The input as a dense image of `rows` by `pixels`, inside a frame of zeros
// that starts with the padding.
struct Frame {
  int64_t rows;
  int64_t pixels;
};
int64_t FrameSize(const PackedParams& params, Frame frame);
void FillFrame(const PackedParams& params, Frame frame, const float* input,
               float* out, ThreadPool* threads);

// The activation of a layer that ActivatedParams describe.
inline Activation ActivationOf(const PackedParams& params) {
  return static_cast<const ActivatedParams&>(params).activation;
}

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_CONV_PACKED_H_
