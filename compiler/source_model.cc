#include "compiler/source_model.h"

#include <iostream>
#include <memory>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "compiler/import/caffe2/importer.h"
#include "compiler/import/lite/importer.h"
#include "compiler/import/onnx/importer.h"
#include "compiler/import/pt2/importer.h"
#include "compiler/import/torchscript/importer.h"
#include "compiler/lower/lower.h"
#include "util/progress.h"
#include "util/status_macros.h"

namespace whittle::compiler {
namespace {

// The first that recognises a file gets it.
constexpr const Importer* kImporters[] = {
    &caffe2::kImporter,
    &pt2::kImporter,
    &onnx::kImporter,
    &torchscript::kImporter,
};

// The loader says what a file is if it is no model, but knows only the format
// that a device reads.
absl::Status WithFormats(const absl::Status& refusal) {
  if (!absl::StrContains(refusal.message(), ": this is ")) return refusal;
  std::string message =
      absl::StrCat(refusal.message(),
                   "\nWhittle reads these formats: lite interpreter file");
  for (const Importer* importer : kImporters)
    absl::StrAppend(&message, ", ", importer->format);
  return {refusal.code(), message};
}

absl::StatusOr<Imported> Import(const Importer& importer,
                                const model::ModelFile& file,
                                const std::string& init_net) {
  if (init_net.empty()) return importer.import(file);
  WHITTLE_ASSIGN_OR_RETURN(const model::ModelFile weights,
                           model::ModelFile::Map(init_net));
  return caffe2::ImportWithInitNet(file, weights);
}

}  // namespace

const Importer* FindImporter(const model::ModelFile& file) {
  for (const Importer* importer : kImporters) {
    if (importer->recognizes(file)) return importer;
  }
  return nullptr;
}

absl::StatusOr<std::map<std::string, std::string>> MatchInitNets(
    const std::vector<std::string>& paths,
    const std::vector<std::string>& init_nets) {
  std::map<std::string, std::string> by_model;
  auto next = init_nets.begin();
  for (const std::string& path : paths) {
    if (next == init_nets.end()) break;
    WHITTLE_ASSIGN_OR_RETURN(const model::ModelFile file,
                             model::ModelFile::Map(path));
    if (FindImporter(file) == &caffe2::kImporter) by_model[path] = *next++;
  }
  if (next == init_nets.end()) return by_model;
  return absl::InvalidArgumentError(
      absl::StrCat("no Caffe2 predict net is left for the init net ", *next,
                   "; give one init_net for each, in the same order"));
}

SourceModel::SourceModel(model::Model original,
                         std::optional<graph::Module> imported)
    : original_(std::move(original)),
      imported_(std::move(imported)),
      files_{original_.file()} {}

absl::StatusOr<SourceModel> SourceModel::Open(const std::string& path,
                                              const std::string& init_net) {
  WHITTLE_ASSIGN_OR_RETURN(const model::ModelFile file,
                           model::ModelFile::Map(path));
  return Open(file, init_net);
}

absl::StatusOr<SourceModel> SourceModel::Open(const model::ModelFile& file,
                                              const std::string& init_net) {
  const Importer* const importer = FindImporter(file);
  if (!init_net.empty() && importer != &caffe2::kImporter) {
    return file.Named(absl::InvalidArgumentError(
        "this is not a Caffe2 predict net, so it takes no init_net"));
  }
  if (importer == nullptr) {
    absl::StatusOr<model::Model> model = model::Model::Load(file);
    if (!model.ok()) return WithFormats(model.status());
    return SourceModel(*std::move(model), std::nullopt);
  }
  std::optional<util::Activity> activity("importing " + file.name());
  absl::StatusOr<Imported> imported = Import(*importer, file, init_net);
  if (!imported.ok()) return file.Named(imported.status());
  activity.reset();
  return Adopt(file, *std::move(imported));
}

absl::StatusOr<SourceModel> SourceModel::Join(
    const std::string& path, const std::vector<MethodFile>& methods) {
  std::vector<MethodFile> all = methods;
  if (!path.empty() || all.empty()) all.insert(all.begin(), {"", path});
  std::vector<pt2::Part> parts;
  for (const MethodFile& method : all) {
    WHITTLE_ASSIGN_OR_RETURN(const model::ModelFile file,
                             model::ModelFile::Map(method.path));
    parts.push_back({file, method.name});
  }
  std::optional<util::Activity> activity("importing the methods");
  WHITTLE_ASSIGN_OR_RETURN(Imported imported, pt2::ImportJoined(parts));
  activity.reset();
  WHITTLE_ASSIGN_OR_RETURN(SourceModel joined,
                           Adopt(parts[0].file, std::move(imported)));
  for (size_t i = 1; i < parts.size(); ++i)
    joined.files_.push_back(parts[i].file);
  return joined;
}

absl::StatusOr<SourceModel> SourceModel::Adopt(const model::ModelFile& file,
                                               Imported imported) {
  for (const std::string& warning : imported.warnings)
    std::cerr << file.name() << ": warning: " << warning << "\n";
  const util::Activity activity("lowering " + file.name());
  absl::StatusOr<std::unique_ptr<core::Program>> program =
      Lower(imported.module);
  if (!program.ok()) return file.Named(program.status());
  return SourceModel(
      model::Model(*std::move(program), file, std::move(imported.examples)),
      std::move(imported.module));
}

absl::StatusOr<graph::Module> SourceModel::TakeGraph() {
  if (!imported_) return ImportBytecode(original_);
  return *std::exchange(imported_, std::nullopt);
}

}  // namespace whittle::compiler
