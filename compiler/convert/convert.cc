#include "compiler/convert/convert.h"

#include <memory>
#include <ostream>
#include <utility>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "compiler/emit/lite_file.h"
#include "compiler/import/torchscript/importer.h"
#include "compiler/lower/lower.h"
#include "compiler/source_model.h"
#include "model/model.h"
#include "model/values.h"
#include "util/files.h"
#include "util/progress.h"
#include "util/status_macros.h"

namespace whittle::compiler {
namespace {

bool IsInTrainingMode(const core::Value& module) {
  for (int slot = 0; slot < module.size(); ++slot) {
    if (graph::AttributeName(module, slot) == "training")
      return module[slot].flag();
  }
  return false;
}

absl::StatusOr<absl::Cord> Translate(const model::ModelFile& file,
                                     std::ostream& warnings) {
  WHITTLE_ASSIGN_OR_RETURN(const graph::Module module,
                           torchscript::ImportWithBundledInputs(file));
  WHITTLE_ASSIGN_OR_RETURN(const std::unique_ptr<core::Program> program,
                           Lower(module));
  if (IsInTrainingMode(module.object())) {
    warnings
        << "warning: " << file.name()
        << " was saved in training mode; call model.eval() before saving\n";
  }
  return EmitLiteFile(*program, {module.extra_files});
}

absl::StatusOr<absl::Cord> LiteBytes(const model::ModelFile& file,
                                     std::ostream& warnings) {
  const Importer* const importer = FindImporter(file);
  if (importer == nullptr) {
    // The loader says what a file is if it is no model.
    WHITTLE_RETURN_IF_ERROR(model::Model::Load(file).status());
    return model::BytesOf(file.stored());
  }
  if (importer != &torchscript::kImporter) {
    return file.Named(absl::InvalidArgumentError(
        absl::StrCat("this is not TorchScript (", importer->format,
                     "); give it to optimized_model or whittle optimize")));
  }
  absl::StatusOr<absl::Cord> bytes = Translate(file, warnings);
  if (!bytes.ok()) return file.Named(bytes.status());
  return bytes;
}

}  // namespace

absl::Status ConvertToLite(const ConvertRequest& request,
                           std::ostream& warnings) {
  WHITTLE_ASSIGN_OR_RETURN(const model::ModelFile file,
                           model::ModelFile::Map(request.model));
  const util::Activity activity("converting " + request.model);
  WHITTLE_ASSIGN_OR_RETURN(absl::Cord bytes, LiteBytes(file, warnings));
  const auto read_back = [](const std::string& path,
                            const std::string& written) -> absl::Status {
    WHITTLE_ASSIGN_OR_RETURN(const model::ModelFile result,
                             model::ModelFile::Map(written, path));
    return model::Model::Load(result).status();
  };
  return util::WriteLargeFiles({{request.output, std::move(bytes)}}, read_back);
}

}  // namespace whittle::compiler
