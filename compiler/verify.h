// Checks that an optimised model does what the original does.

#ifndef WHITTLE_COMPILER_VERIFY_H_
#define WHITTLE_COMPILER_VERIFY_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/difference.h"
#include "model/examples.h"
#include "model/model.h"

namespace whittle::compiler {

struct Verification : Difference {
  int runs = 0;
  // Redrawn runs that were over the tolerance, but tell nothing: on them the
  // original differs from itself about as much after a nudge of its inputs.
  int unstable_runs = 0;
};

// Runs fresh copies of both on each example, and on two more with the floats
// redrawn. It compares the results and whatever is written to the inputs. The
// runs follow one another, so a model's state is compared too.
//
// Fails only if the original cannot run an example, or a limit ends just one of
// the two.
absl::StatusOr<Verification> Verify(const model::Model& original,
                                    const model::Model& optimized,
                                    const std::vector<model::Example>& examples,
                                    double tolerance);

// As for one of those runs.
std::vector<core::Value> WithFloatsRedrawn(std::vector<core::Value> inputs);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_VERIFY_H_
