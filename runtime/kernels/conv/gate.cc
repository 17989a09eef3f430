#include "runtime/kernels/conv/gate.h"

#include "runtime/kernels/gemm/gemm.h"
#include "runtime/kernels/support/variants.h"
#include "runtime/kernels/support/vectorised.h"

namespace whittle::kernels {
namespace {

[[gnu::always_inline]] inline void Gate(const GateParams& params,
                                        Buffers buffers) {
  const auto [images, lines, channels, lanes] = params;
  float* __restrict out = buffers.at<float>(0);
  const float* __restrict in = buffers.at<float>(1);
  const float* __restrict gate = buffers.at<float>(2);
  for (int64_t image = 0; image < images; ++image, gate += channels) {
    WHITTLE_SCALAR_LOOP
    for (int64_t line = 0; line < lines; ++line) {
      if (lanes == 1) {
        WHITTLE_VECTOR_LOOP
        for (int64_t i = 0; i < channels; ++i) out[i] = in[i] * gate[i];
      } else {
        WHITTLE_SCALAR_LOOP
        for (int64_t i = 0; i < channels; ++i) {
          using Lanes [[gnu::vector_size(kPanelWidth * sizeof(float))]] = float;
          Lanes weights;
          std::memcpy(&weights, in + i * kPanelWidth, sizeof(weights));
          weights *= gate[i];
          std::memcpy(out + i * kPanelWidth, &weights, sizeof(weights));
        }
      }
      in += channels * lanes;
      out += channels * lanes;
    }
  }
}

}  // namespace

WHITTLE_KERNEL_WITH_VARIANTS(gate_channels, WHITTLE_FLOAT32,
                             WHITTLE_VECTOR_CPUS, kVectorised<kCpu, Gate>)

}  // namespace whittle::kernels
