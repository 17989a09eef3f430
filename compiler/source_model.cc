#include "compiler/source_model.h"

#include <memory>
#include <utility>

#include "compiler/import/lite/importer.h"
#include "compiler/import/pt2/importer.h"
#include "compiler/lower/lower.h"
#include "util/progress.h"
#include "util/status_macros.h"

namespace whittle::compiler {
namespace {

// The first that recognises a file gets it.
constexpr const Importer* kImporters[] = {
    &pt2::kImporter,
};

}  // namespace

const Importer* FindImporter(const model::ModelFile& file) {
  for (const Importer* importer : kImporters) {
    if (importer->recognizes(file)) return importer;
  }
  return nullptr;
}

SourceModel::SourceModel(model::Model original,
                         std::optional<graph::Module> imported)
    : original_(std::move(original)), imported_(std::move(imported)) {}

absl::StatusOr<SourceModel> SourceModel::Open(const std::string& path) {
  WHITTLE_ASSIGN_OR_RETURN(const model::ModelFile file,
                           model::ModelFile::Map(path));
  return Open(file);
}

absl::StatusOr<SourceModel> SourceModel::Open(const model::ModelFile& file) {
  const Importer* const importer = FindImporter(file);
  if (importer == nullptr) {
    // The loader says what a file is if it is no model.
    WHITTLE_ASSIGN_OR_RETURN(model::Model model, model::Model::Load(file));
    return SourceModel(std::move(model), std::nullopt);
  }
  const util::Activity activity("importing " + file.name());
  absl::StatusOr<Imported> imported = importer->import(file);
  if (!imported.ok()) return file.Named(imported.status());
  absl::StatusOr<std::unique_ptr<core::Program>> program =
      Lower(imported->module);
  if (!program.ok()) return file.Named(program.status());
  return SourceModel(
      model::Model(*std::move(program), file, std::move(imported->examples)),
      std::move(imported->module));
}

absl::StatusOr<graph::Module> SourceModel::TakeGraph() {
  if (!imported_) return ImportBytecode(original_);
  return *std::exchange(imported_, std::nullopt);
}

}  // namespace whittle::compiler
