#include "compiler/source_model.h"

#include <map>
#include <utility>

#include "compiler/emit/lite_file.h"
#include "compiler/graph/constants.h"
#include "compiler/import/lite/importer.h"
#include "compiler/import/pt2/importer.h"
#include "util/files.h"
#include "util/status_macros.h"

namespace whittle::compiler {
namespace {

absl::StatusOr<SourceModel> LoadExport(std::string_view bytes,
                                       const std::string& path,
                                       const model::InputFlags& inputs) {
  WHITTLE_ASSIGN_OR_RETURN(ImportedExport imported,
                           ImportExportArchive(bytes, path));
  WHITTLE_ASSIGN_OR_RETURN(const std::string lite,
                           EmitLiteFile(imported.module));
  WHITTLE_ASSIGN_OR_RETURN(model::Model original,
                           model::Model::FromBytes(lite, path));
  if (!inputs.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(imported.examples,
                             model::ExamplesFor(original, inputs));
  }
  return SourceModel{std::move(imported.module), std::move(original),
                     std::move(imported.examples), std::ssize(bytes)};
}

}  // namespace

absl::StatusOr<SourceModel> LoadSourceModel(const std::string& path,
                                            const model::InputFlags& inputs) {
  WHITTLE_ASSIGN_OR_RETURN(const std::string bytes, util::ReadFile(path));
  if (IsExportArchive(bytes)) return LoadExport(bytes, path, inputs);
  WHITTLE_ASSIGN_OR_RETURN(model::Model original,
                           model::Model::FromBytes(bytes, path));
  WHITTLE_ASSIGN_OR_RETURN(graph::Module module, ImportBytecode(original));
  WHITTLE_ASSIGN_OR_RETURN(std::vector<model::Example> examples,
                           model::ExamplesFor(original, inputs));
  return SourceModel{std::move(module), std::move(original),
                     std::move(examples), std::ssize(bytes)};
}

absl::StatusOr<std::string> BundleExamples(
    const std::vector<model::Example>& examples) {
  std::map<std::string, std::vector<core::Value>> calls;
  for (const model::Example& example : examples)
    calls[example.method].push_back(
        graph::SequenceOf(core::Kind::kTuple, example.inputs));
  graph::Module bundle{std::string_view("__torch__.ExampleInputs")};
  for (const auto& [method, inputs] : calls) {
    graph::Graph& graph =
        bundle.AddMethod("get_all_bundled_inputs_for_" + method).graph;
    graph.body()->AddResult(
        graph.Constant(graph::SequenceOf(core::Kind::kList, inputs)));
  }
  return EmitLiteFile(bundle);
}

}  // namespace whittle::compiler
