// Imports what torch.export.save wrote, with PyTorch 2.9 or later.

#ifndef WHITTLE_COMPILER_IMPORT_PT2_IMPORTER_H_
#define WHITTLE_COMPILER_IMPORT_PT2_IMPORTER_H_

#include "compiler/import/importer.h"

namespace whittle::compiler::pt2 {

// The module's one method, forward, refuses the inputs that the export is not
// valid for. It uses only operators that both Whittle and PyTorch have.
extern const Importer kImporter;

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_IMPORTER_H_
