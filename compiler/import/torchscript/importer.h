// Full TorchScript: the files of torch.jit.save, which hold source and no
// bytecode. docs/exporting.md says what is imported.

#ifndef WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_IMPORTER_H_
#define WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_IMPORTER_H_

#include "absl/status/statusor.h"
#include "compiler/graph/module.h"
#include "compiler/import/importer.h"
#include "model/file.h"

namespace whittle::compiler::torchscript {

extern const Importer kImporter;

// Unlike kImporter, it keeps the methods that give the bundled inputs.
absl::StatusOr<graph::Module> ImportWithBundledInputs(
    const model::ModelFile& file);

}  // namespace whittle::compiler::torchscript

#endif  // WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_IMPORTER_H_
