// The optimizer, from file to file. docs/optimizer.md is its manual.

#ifndef WHITTLE_COMPILER_OPTIMIZE_H_
#define WHITTLE_COMPILER_OPTIMIZE_H_

#include <iosfwd>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "compiler/passes/narrow_weights.h"
#include "compiler/passes/pipeline.h"
#include "compiler/source_model.h"
#include "model/examples.h"

namespace whittle::compiler {

struct OptimizeRequest {
  std::string model;
  std::string output;
  std::string bundle;  // If it is set, the examples are written there.
  model::InputFlags inputs;
  PassOptions passes;
  WeightFormat weights = WeightFormat::kUnchanged;
  std::optional<double> tolerance;  // The default depends on `weights`.
  bool strict = false;
  bool print_graph = false;
};

// Says what it does in `report`, as it goes. After an error, nothing is
// written.
absl::Status Optimize(const OptimizeRequest& request, std::ostream& report);

// The same in memory, without the request's paths. Returns the file's bytes.
absl::StatusOr<std::string> OptimizeSource(const OptimizeRequest& request,
                                           SourceModel& source,
                                           std::ostream& report);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_OPTIMIZE_H_
