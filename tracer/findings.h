// What the tracer tells the user about a model, from its run and its flow.

#ifndef WHITTLE_TRACER_FINDINGS_H_
#define WHITTLE_TRACER_FINDINGS_H_

#include <string>
#include <vector>

#include "model/model.h"
#include "tracer/flow.h"
#include "tracer/recording.h"

namespace whittle::tracer {

// One line for each method, branch and loop body that can run and did not. Code
// that only leads to an error, or has no operator, is left out.
std::vector<std::string> DescribeUnrunCode(const model::Model& model,
                                           const Flow& flow,
                                           const Recording& recording);

// Operators that Whittle lacks, each as "OPERATOR, in METHOD".
struct LackedOperators {
  // Their method ran into one, or cannot return without one.
  std::vector<std::string> needed;
  // They could run for some input.
  std::vector<std::string> possible;
};
LackedOperators FindLackedOperators(const model::Model& model, const Flow& flow,
                                    const Recording& recording);

}  // namespace whittle::tracer

#endif  // WHITTLE_TRACER_FINDINGS_H_
