// Quantizes a float32 model's activations, by giving it the operators that a
// PT2E export has. The passes then put its layers on integer kernels.

#ifndef WHITTLE_COMPILER_QUANTIZE_ACTIVATIONS_H_
#define WHITTLE_COMPILER_QUANTIZE_ACTIVATIONS_H_

#include <functional>

#include "absl/status/status.h"
#include "compiler/graph/module.h"
#include "compiler/weights/format.h"
#include "runtime/core/observer.h"

namespace whittle::compiler {

// Runs the module as it is on the calibration inputs.
using Calibrate = std::function<absl::Status(core::Observer&)>;

// Rounds the inputs of the layers that may get int8 weights. With `calibrate`,
// which may be empty, the scales are fixed. Without it, those of convolutions
// are found on each call, and linear layers are left to round their own.
absl::Status QuantizeActivations(graph::Module& module, const WeightPlan& plan,
                                 const Calibrate& calibrate);

// Gives int8 weights to those of the layers for which the plan says so.
void QuantizeTheirWeights(graph::Module& module, WeightPlan& plan);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_QUANTIZE_ACTIVATIONS_H_
