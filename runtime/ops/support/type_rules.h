// What an operator's declaration tells the compiler's type inference, beyond
// the dtypes of its results. The operator test checks both against every call
// that succeeds. Leaving one out only loses a fact.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_TYPE_RULES_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_TYPE_RULES_H_

#include <cstdint>

namespace whittle::ops {

// How the first result follows from the arguments. An in-place form always has
// the sizes of its first argument.
enum class ShapeRule : uint8_t {
  kUnknown,
  kSameSizes,   // Those of the first argument.
  kSameRank,    // That of the first argument.
  kBroadcast,   // Of all the tensor arguments.
  kGivenSizes,  // The first list of ints has them, where they are not negative.
  kMatrix,
  kMatMul,              // (a, b), whose batch dimensions broadcast.
  kLinear,              // (input, weight, ...)
  kConvolution,         // (input, weight, ...), with or without a batch.
  kBatchedConvolution,  // The same, but the input must have a batch.
  kTranspose,           // (input, dim, dim)
  kPermute,             // (input, dims)
  kSelect,              // (input, dim, ...)
  kUnsqueeze,           // (input, dim)
  kFlatten,             // (input, first dim, last dim)
  kSqueeze,             // Its rank depends on which sizes are 1.

  // The operators with which a model looks at shapes.
  kSizes,    // (tensor) gives its sizes, and (tensor, dim) one of them.
  kLength,   // (list)
  kItem,     // (list, index)
  kEquals,   // (a, b), for ints or lists of ints.
  kDiffers,  // Its negation.
};

// What the dtype of the first argument must be, or else the operator fails.
enum class InputDType : uint8_t {
  kAny,
  kFloating,
  kFloat32,
  kOfWeight,  // That of the second argument.
};

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_TYPE_RULES_H_
