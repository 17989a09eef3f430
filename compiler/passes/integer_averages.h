#ifndef WHITTLE_COMPILER_PASSES_INTEGER_AVERAGES_H_
#define WHITTLE_COMPILER_PASSES_INTEGER_AVERAGES_H_

#include "compiler/passes/pass.h"

namespace whittle::compiler {

// Spells the average pooling of a dequantized image as a depthwise convolution
// whose integer weights are all 1. An integer layer can then take its place,
// and the image never exists in float32, at four times the size.
bool SpellAveragesAsLayers(PassContext& context);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_INTEGER_AVERAGES_H_
