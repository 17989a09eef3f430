// The one way in for a user's model file, whatever its format.

#ifndef WHITTLE_COMPILER_SOURCE_MODEL_H_
#define WHITTLE_COMPILER_SOURCE_MODEL_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/graph/module.h"
#include "compiler/import/importer.h"
#include "model/file.h"
#include "model/model.h"

namespace whittle::compiler {

// The importer that recognises the file's content. It is null for a lite
// interpreter file, which the runtime loads itself, and for what is no model.
const Importer* FindImporter(const model::ModelFile& file);

// For a command that takes several models: the Caffe2 models among `paths` get
// the init nets in order. Returns those by their models' paths.
absl::StatusOr<std::map<std::string, std::string>> MatchInitNets(
    const std::vector<std::string>& paths,
    const std::vector<std::string>& init_nets);

class SourceModel {
 public:
  // Errors start with the file's name. `init_net` is the path of the other file
  // of a Caffe2 model, or empty.
  static absl::StatusOr<SourceModel> Open(const std::string& path,
                                          const std::string& init_net = "");
  static absl::StatusOr<SourceModel> Open(const model::ModelFile& file,
                                          const std::string& init_net = "");

  // Runs as the file does, whatever happens to its graph.
  const model::Model& original() const { return original_; }

  // The graph, for the passes to change. Call it once.
  absl::StatusOr<graph::Module> TakeGraph();

 private:
  SourceModel(model::Model original, std::optional<graph::Module> imported);

  model::Model original_;
  std::optional<graph::Module> imported_;
};

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_SOURCE_MODEL_H_
