#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_QUANTIZED_FORM_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_QUANTIZED_FORM_H_

#include <cstdint>

namespace whittle::ops {

// How an operator runs when it is handed a quantized tensor. The ordinary ones
// know nothing of quantization: runtime/ops/support/quantization_hooks.cc
// adapts their arguments and results, and their declarations say how.
enum class QuantizedForm : uint8_t {
  kRefused,
  // It is made for them, or looks only at metadata.
  kAsIs,
  // It views, moves or selects the integers, which keep their meaning.
  kOnIntegers,
  // The same, once they are dense in the format that they suggest.
  kOnDenseIntegers,
  // The rest work in float32, and their results are rounded.
  // It averages distances from the zero point, so that ties stay exact.
  kOnSteps,
  // The same, where each output may be the average of an equal block.
  kOnBlocks,
  // It works on the real values. The result is quantized like the first tensor,
  kOnReals,
  // or so that it spans [0, 1),
  kToUnitRange,
  // or [-1, 1).
  kToSignedUnitRange,
};

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_QUANTIZED_FORM_H_
