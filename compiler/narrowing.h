// What the optimizer does for `weights`, `activations` and `calibration`.
// docs/narrow-weights.md is its manual.

#ifndef WHITTLE_COMPILER_NARROWING_H_
#define WHITTLE_COMPILER_NARROWING_H_

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "compiler/graph/module.h"
#include "compiler/passes/pipeline.h"
#include "compiler/verify.h"
#include "compiler/weights/format.h"

namespace whittle::compiler {

struct NarrowingRequest {
  // Whether the result may differ by more than float32's rounding.
  bool narrows() const {
    return weights != WeightFormat::kUnchanged || chooses || activations;
  }
  // Fails if the settings do not go together.
  absl::Status Check(const PassOptions& passes) const;
  double DefaultTolerance() const;
  WeightPlan Plan() const;

  WeightFormat weights = WeightFormat::kUnchanged;
  bool chooses = false;      // weights = "auto"
  bool activations = false;  // They become int8.
  std::vector<std::string> calibration;
  std::optional<int64_t> max_size;
};

struct Narrowing {
  // Runs the passes as far as the choices need, and makes those in the plan and
  // in the module. The pipeline's last passes then carry them out.
  absl::Status Prepare(graph::Module& module, Pipeline& pipeline,
                       WeightPlan& plan) const;

  const NarrowingRequest& request;
  const model::Model& original;
  // It has the answers for the calibration inputs. Null if there are none.
  const Verifier* calibrated;
  double tolerance;
  bool portable;
  std::ostream& report;
};

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_NARROWING_H_
