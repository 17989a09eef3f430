#include "compiler/source_model.h"

#include <map>
#include <utility>

#include "compiler/emit/lite_file.h"
#include "compiler/graph/constants.h"
#include "compiler/import/bytecode.h"
#include "compiler/import/pt2.h"
#include "host/files.h"
#include "host/status_macros.h"

namespace whittle::compiler {
namespace {

absl::StatusOr<SourceModel> LoadExport(std::string_view bytes,
                                       const std::string& path,
                                       const host::InputFlags& inputs) {
  WHITTLE_ASSIGN_OR_RETURN(ImportedExport imported,
                           ImportExportArchive(bytes, path));
  WHITTLE_ASSIGN_OR_RETURN(const std::string lite,
                           EmitLiteFile(imported.module));
  WHITTLE_ASSIGN_OR_RETURN(host::Model original,
                           host::Model::FromBytes(lite, path));
  if (!inputs.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(imported.examples, host::GivenExamples(inputs));
  }
  return SourceModel{std::move(imported.module), std::move(original),
                     std::move(imported.examples), std::ssize(bytes)};
}

}  // namespace

absl::StatusOr<SourceModel> LoadSourceModel(const std::string& path,
                                            const host::InputFlags& inputs) {
  WHITTLE_ASSIGN_OR_RETURN(const std::string bytes, host::ReadFile(path));
  if (IsExportArchive(bytes)) return LoadExport(bytes, path, inputs);
  WHITTLE_ASSIGN_OR_RETURN(host::Model original,
                           host::Model::FromBytes(bytes, path));
  WHITTLE_ASSIGN_OR_RETURN(graph::Module module, ImportBytecode(original));
  WHITTLE_ASSIGN_OR_RETURN(std::vector<host::Example> examples,
                           host::ExamplesFor(original, inputs));
  return SourceModel{std::move(module), std::move(original),
                     std::move(examples), std::ssize(bytes)};
}

absl::StatusOr<std::string> BundleExamples(
    const std::vector<host::Example>& examples) {
  std::map<std::string, std::vector<core::Value>> calls;
  for (const host::Example& example : examples)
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
