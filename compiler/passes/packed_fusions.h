// Fusions into packed layers, which PackLayers makes after it has packed them.

#ifndef WHITTLE_COMPILER_PASSES_PACKED_FUSIONS_H_
#define WHITTLE_COMPILER_PASSES_PACKED_FUSIONS_H_

#include "compiler/passes/pass.h"

namespace whittle::compiler {

// Whether it calls a packed layer, in any of its forms.
bool IsPackedLayer(const Node* node);

// Whether `node` may be computed just before `later`, which follows it in its
// block.
bool CanDelayUntil(const Node& node, const Node& later);

// Fuses SiLU, hardswish, sigmoid, hardsigmoid or GELU into the layer before.
bool FuseActivation(PassContext& context, Node* node);

// Fuses the multiplication that ends a squeeze-and-excitation block into the
// convolution after it. It needs the types.
bool FuseGate(PassContext& context, Node* convolution);

// Lets convolutions write their parts of a concatenation of channels in place.
// It needs the types.
bool FuseConcatenation(PassContext& context, Node* cat);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_PACKED_FUSIONS_H_
