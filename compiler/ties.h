// Where a value lies halfway between two integers, its last bit decides which
// one a quantizer gives. An integer layer's sums are exact and a float32
// layer's are not, so the two round some values differently, and each layer
// after them turns such a step into more. The same holds for a model
// that rounds to 16-bit floats. This measures how much that can matter.

#ifndef WHITTLE_COMPILER_TIES_H_
#define WHITTLE_COMPILER_TIES_H_

#include "model/model.h"

namespace whittle::compiler {

inline constexpr int kTieBreakers = 6;

// Whether it has a quantizer or 16-bit floats, which WithOtherTies affects.
bool HasTies(const model::Model& model);

// A copy that differs in one thing: values within a small share of a step
// of a tie, at most 1/256 of an integer's or 1/4 of a 16-bit float's, are all
// rounded up or all rounded down. `breaker` is below kTieBreakers, and chooses
// the share and the direction.
model::Model WithOtherTies(const model::Model& model, int breaker);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_TIES_H_
