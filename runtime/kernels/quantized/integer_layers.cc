#include "runtime/kernels/quantized/integer_layers.h"

#include <cstring>

#include "runtime/kernels/quantized/decomposed.h"
#include "runtime/kernels/quantized/pieces.h"

namespace whittle::kernels {
namespace {

enum LayerBuffer {
  kOut,
  kScratch,
  kInput,
  kWeights,
  kBias,
  kScales,
  kZeroPoints
};

// The context is the bias.
void FindTerms(const IntegerLayer& layer, const QuantizedPanel& panel,
               int64_t first, int64_t count, PanelTerms& terms) {
  terms = {};
  std::memcpy(terms.factors, panel.scales, sizeof(panel.scales));
  std::memcpy(terms.biases, static_cast<const float*>(layer.context) + first,
              count * sizeof(float));
}

[[gnu::noinline]] bool RunLayer(const IntegerLayerParams& params,
                                Buffers buffers, decltype(&RunLinear) run,
                                const LayerRoutines* routines) {
  const double* const scales = buffers.at<double>(kScales);
  const double* const zero_points = buffers.at<double>(kZeroPoints);
  const IntegerType type = params.shape.type;
  const bool by_row = params.scales_rows != 0;
  if (params.shape.batch == 0) return true;
  WHITTLE_SCALAR_LOOP
  for (int64_t row = 0; row < (by_row ? params.shape.batch : 1); ++row) {
    const double zero = OfChannel(zero_points, params.zero_point, row);
    if (!(zero >= LeastOf(type) && zero <= GreatestOf(type)) ||
        zero != static_cast<int32_t>(zero))
      return false;
  }
  run({.shape = params.shape,
       .input = buffers.at<uint8_t>(kInput),
       .weights = buffers.at<void>(kWeights),
       .out = buffers.at<void>(kOut),
       .scratch = buffers.at<int64_t>(kScratch),
       .output = params.output,
       .scale = static_cast<float>(OfChannel(scales, params.scale, 0)),
       .zero_point =
           static_cast<int32_t>(OfChannel(zero_points, params.zero_point, 0)),
       .scales = by_row ? scales : nullptr,
       .zero_points = by_row ? zero_points : nullptr,
       .terms = FindTerms,
       .context = buffers.at<float>(kBias)},
      *routines, buffers.threads());
  return true;
}

[[gnu::noinline]] void Add(const IntegerAddParams& params, Buffers buffers,
                           AddRoutine* add) {
  ForEachPiece(buffers.threads(), params.count,
               [&](int64_t first, int64_t count) {
                 const auto operand = [&](const IntegerAddParams::Operand& own,
                                          int index) {
                   const int32_t flip = -LeastOf(own.type);
                   return ByteOperand{buffers.at<uint8_t>(index) + first, flip,
                                      own.zero_point + flip, own.scale};
                 };
                 add(operand(params.a, 1), operand(params.b, 2), count,
                     params.output, buffers.at<uint8_t>(0) + first);
               });
}

void LookUp(const int64_t& params, Buffers buffers) {
  ForEachPiece(buffers.threads(), params, [&](int64_t first, int64_t count) {
    uint8_t* const out = buffers.at<uint8_t>(0) + first;
    const uint8_t* const in = buffers.at<uint8_t>(1) + first;
    const uint8_t* const table = buffers.at<uint8_t>(2);
    WHITTLE_SCALAR_LOOP
    for (int64_t i = 0; i < count; ++i) out[i] = table[in[i]];
  });
}

}  // namespace

WHITTLE_KERNEL_WITH_VARIANTS(integer_linear, WHITTLE_UNTYPED,
                             WHITTLE_INTEGER_CPUS, RunLayer, RunLinear,
                             Routines<kCpu>::kLayers)
WHITTLE_KERNEL_WITH_VARIANTS(integer_convolution, WHITTLE_UNTYPED,
                             WHITTLE_INTEGER_CPUS, RunLayer, RunConvolution,
                             Routines<kCpu>::kLayers)
WHITTLE_KERNEL_WITH_VARIANTS(integer_add, WHITTLE_UNTYPED, WHITTLE_VECTOR_CPUS,
                             Add, Routines<kCpu>::kAdd)
WHITTLE_KERNEL(look_up_bytes, WHITTLE_UNTYPED, LookUp)

}  // namespace whittle::kernels
