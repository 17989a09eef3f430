#ifndef WHITTLE_MODEL_NESTING_H_
#define WHITTLE_MODEL_NESTING_H_

#include "absl/status/status.h"
#include "runtime/core/program.h"

namespace whittle::model {

// Host tools walk values by recursion, which a device never does without a
// limit. This refuses a program whose values are nested too deeply for that,
// hold themselves, or share so much that a walk would never end.
absl::Status CheckNesting(const core::Program& program);
// The same for what a method of it returned.
absl::Status CheckNesting(const core::Program& program,
                          const core::Value& result);

}  // namespace whittle::model

#endif  // WHITTLE_MODEL_NESTING_H_
