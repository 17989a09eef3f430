// Files from PyTorch 1.0 to 1.2. There, model.json lists the modules and the
// tensors, and each module has a record with the source of its methods.

#ifndef WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_LEGACY_H_
#define WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_LEGACY_H_

#include "compiler/import/torchscript/archive.h"
#include "compiler/import/torchscript/emitter.h"
#include "compiler/import/torchscript/pickles.h"

namespace whittle::compiler::torchscript {

// Defines a class for each module, and sets the constants. Gives what data.pkl
// would in a newer file.
Unpickled ReadLegacyModule(const Archive& archive, Translation& translation);

}  // namespace whittle::compiler::torchscript

#endif  // WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_LEGACY_H_
