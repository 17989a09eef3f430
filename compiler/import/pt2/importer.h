// Imports what torch.export.save wrote, with PyTorch 2.9 or later.

#ifndef WHITTLE_COMPILER_IMPORT_PT2_IMPORTER_H_
#define WHITTLE_COMPILER_IMPORT_PT2_IMPORTER_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/graph/module.h"
#include "model/examples.h"

namespace whittle::compiler {

struct ImportedExport {
  // Its one method, forward, refuses the inputs that the export is not valid
  // for. It uses only operators that both Whittle and PyTorch have.
  graph::Module module;
  // The sample inputs, if the archive has them.
  std::vector<model::Example> examples;
};

// Also true for the versions that ImportExportArchive refuses.
bool IsExportArchive(std::string_view bytes);

// The result does not refer to `bytes`. Errors start with `name`.
absl::StatusOr<ImportedExport> ImportExportArchive(std::string_view bytes,
                                                   const std::string& name);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_IMPORT_PT2_IMPORTER_H_
