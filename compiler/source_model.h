#ifndef WHITTLE_COMPILER_SOURCE_MODEL_H_
#define WHITTLE_COMPILER_SOURCE_MODEL_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/graph/module.h"
#include "model/examples.h"
#include "model/model.h"

namespace whittle::compiler {

// A user's model file, ready for the passes.
struct SourceModel {
  graph::Module module;
  model::Model
      original;  // Runs as the file does, whatever happens to `module`.
  // The given inputs, or else the file's own. There may be none.
  std::vector<model::Example> examples;
  int64_t file_size = 0;
};

// Reads a lite interpreter file or a torch.export archive, told by its content.
absl::StatusOr<SourceModel> LoadSourceModel(const std::string& path,
                                            const model::InputFlags& inputs);

// A .ptl file that has nothing but the examples, as its bundled inputs.
absl::StatusOr<std::string> BundleExamples(
    const std::vector<model::Example>& examples);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_SOURCE_MODEL_H_
