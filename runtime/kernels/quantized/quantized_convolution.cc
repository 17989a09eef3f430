#include "runtime/kernels/quantized/quantized_convolution.h"

#include <cmath>

namespace whittle::kernels {
namespace {

// Rounds to the nearest, ties to even, and saturates. NaN gives the least.
[[gnu::always_inline]] inline int32_t Nearest(float x) {
  constexpr float kNoFraction = 0x1p23F;
  constexpr float kLargest = 0x1.fffffep30F;
  const float shift =
      std::fabs(x) < kNoFraction ? std::copysign(kNoFraction, x) : 0;
  x = x > -kLargest ? x : -kLargest;
  x = x < kLargest ? x : kLargest;
  x += shift;
  return static_cast<int32_t>(x - shift);
}

// The order of the operations is QNNPACK's, since it decides the rounding. The
// context is the Requantization.
void FindTerms(const IntegerLayer& layer, const QuantizedPanel& panel,
               int64_t /*first*/, int64_t /*count*/, PanelTerms& terms) {
  const auto how = *static_cast<const Requantization*>(layer.context);
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < kQuantizedPanelWidth; ++i) {
    const float scale = panel.scales[i] * how.input_scale;
    terms.offsets[i] = Nearest(panel.biases[i] * (1 / scale));
    terms.factors[i] = scale * (1 / how.output_scale);
    terms.biases[i] = 0;
  }
}

[[gnu::noinline]] void Convolve(const QuantizedConvolutionParams& params,
                                Buffers buffers,
                                const LayerRoutines* routines) {
  const Requantization& how = params.requantization;
  RunConvolution({.shape = params,
                  .input = buffers.at<uint8_t>(2),
                  .weights = buffers.at<void>(3),
                  .out = buffers.at<void>(0),
                  .scratch = buffers.at<int64_t>(1),
                  .output = {static_cast<float>(how.least - how.zero_point),
                             static_cast<float>(how.greatest - how.zero_point),
                             1, how.zero_point},
                  .scale = 1,
                  .zero_point = params.input_zero_point,
                  .terms = FindTerms,
                  .context = &how},
                 *routines, buffers.threads());
}

}  // namespace

WHITTLE_KERNEL_WITH_VARIANTS(quantized_convolution, WHITTLE_UNTYPED,
                             WHITTLE_INTEGER_CPUS, Convolve,
                             Routines<kCpu>::kLayers)

}  // namespace whittle::kernels
