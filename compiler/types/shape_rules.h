// The shapes of tensors, as ops::ShapeRule describes them.

#ifndef WHITTLE_COMPILER_TYPES_SHAPE_RULES_H_
#define WHITTLE_COMPILER_TYPES_SHAPE_RULES_H_

#include "compiler/types/scope.h"

namespace whittle::types {

// Narrows the first output of an operator, which must have been defined, and
// those inputs that it would fail on otherwise.
void ApplyShapeRule(const Node& node, Scope& scope);

// The position that a constant index names among `count`, if it is in range. A
// negative one counts from the end.
std::optional<int> PositionNamed(const Fact& index, int64_t count);

}  // namespace whittle::types

#endif  // WHITTLE_COMPILER_TYPES_SHAPE_RULES_H_
