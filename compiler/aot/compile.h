// The ahead-of-time compiler, from file to files. docs/compiler.md is its
// manual.

#ifndef WHITTLE_COMPILER_AOT_COMPILE_H_
#define WHITTLE_COMPILER_AOT_COMPILE_H_

#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "catalog/cpu_features.h"
#include "model/examples.h"

namespace whittle::aot {

struct CompileRequest {
  bool saves_memory() const { return optimize_for == "memory"; }

  std::string model;
  std::string init_net;
  std::string name;  // The default is the model's file name.
  std::string version = "v1";
  std::string method = "forward";
  std::string prefix;  // The default is made from the name.
  model::InputFlags inputs;
  std::vector<std::string> expected_outputs;
  std::string cpu_features = catalog::kDefaultCpuFeatures;
  int max_threads = 1;
  std::string optimize_for = "speed";  // Or "memory".
  bool embed_weights = false;
  std::string clang;

  // Those that are unset go beside the model, and empty ones are not written.
  std::optional<std::string> source;
  std::optional<std::string> model_file;
  std::optional<std::string> llvm;
  std::string runner;
};

// Says what it does in `report`, as it goes. After an error in the model,
// nothing is written.
absl::Status Compile(const CompileRequest& request, std::ostream& report);

// The same, but it returns the files by their paths.
absl::StatusOr<std::map<std::string, std::string>> CompileToFiles(
    const CompileRequest& request, std::ostream& report);

}  // namespace whittle::aot

#endif  // WHITTLE_COMPILER_AOT_COMPILE_H_
