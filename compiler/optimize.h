// The optimizer. docs/optimizer.md is its manual.

#ifndef WHITTLE_COMPILER_OPTIMIZE_H_
#define WHITTLE_COMPILER_OPTIMIZE_H_

#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/expected_outputs.h"
#include "compiler/narrowing.h"
#include "compiler/passes/pipeline.h"
#include "compiler/source_model.h"
#include "model/examples.h"

namespace whittle::compiler {

struct OptimizeRequest {
  std::string model;
  std::string init_net;
  std::string output;
  std::vector<MethodFile>
      methods;         // Joined to `model`, which may then be empty.
  std::string bundle;  // If it is set, the examples are written there.
  model::InputFlags inputs;
  std::string verify_input;  // Caffe2's way to give them: JSON, or its file.
  std::vector<std::string> expected_outputs;  // As ExpectedOutputs reads them.
  std::string input_ranks;  // As DeclareInputRanks takes them.
  PassOptions passes;
  NarrowingRequest narrowing;
  std::optional<double> tolerance;  // The default depends on `narrowing`.
  bool compact = false;             // Otherwise a .ptl file is written.
  bool checksum = false;
  bool replay = false;  // A .ptl file has it in any case.
  bool strict = false;
  bool print_graph = false;
};

// From file to file, and says what it did in `report`. After an error, nothing
// is written. `used`, if it is given, gets the examples.
absl::Status Optimize(const OptimizeRequest& request, std::ostream& report,
                      std::vector<model::Example>* used = nullptr);

// The program that Optimize would write with the default options, verified on
// `examples` and against `expected`, if it is given. It takes the source's
// graph. `saves_memory` is as in PassOptions.
absl::StatusOr<model::Model> OptimizeInMemory(
    SourceModel& source, const std::vector<model::Example>& examples,
    const ExpectedOutputs* expected = nullptr, bool saves_memory = false);

// The program that a device gets for a model file: a lite interpreter file as
// it is, and any other as Optimize would write it by default. Nothing has run.
absl::StatusOr<model::Model> OpenAsShipped(const std::string& path,
                                           const std::string& init_net = "");

// Words the error with which a command gives up on a model.
absl::Status NothingWritten(const std::string& model,
                            const absl::Status& error);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_OPTIMIZE_H_
