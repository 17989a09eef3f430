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

// A torch.export archive whose program is to be the method `name`.
struct MethodFile {
  std::string name;
  std::string path;
};

class SourceModel {
 public:
  // Errors start with the file's name. `init_net` is the path of the other file
  // of a Caffe2 model, or empty.
  static absl::StatusOr<SourceModel> Open(const std::string& path,
                                          const std::string& init_net = "");
  static absl::StatusOr<SourceModel> Open(const model::ModelFile& file,
                                          const std::string& init_net = "");

  // One model of several torch.export archives. That at `path`, which may be
  // empty, keeps its methods' names.
  static absl::StatusOr<SourceModel> Join(
      const std::string& path, const std::vector<MethodFile>& methods);

  // Runs as the file does, whatever happens to its graph.
  const model::Model& original() const { return original_; }

  // All that it was read from.
  const std::vector<model::ModelFile>& files() const { return files_; }

  // The graph, for the passes to change. Call it once.
  absl::StatusOr<graph::Module> TakeGraph();

 private:
  SourceModel(model::Model original, std::optional<graph::Module> imported);
  // Prints the import's warnings.
  static absl::StatusOr<SourceModel> Adopt(const model::ModelFile& file,
                                           Imported imported);

  model::Model original_;
  std::optional<graph::Module> imported_;
  std::vector<model::ModelFile> files_;
};

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_SOURCE_MODEL_H_
