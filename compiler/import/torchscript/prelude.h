// Builtins that are written in TorchScript, and so cost the device no byte:
// those that mean nothing on one CPU, those of old files, and rare ones.

#ifndef WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_PRELUDE_H_
#define WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_PRELUDE_H_

#include <string_view>
#include <vector>

#include "compiler/import/torchscript/definitions.h"

namespace whittle::compiler::torchscript {

// The definitions of a name such as "prim::shape". They are chosen by type,
// along with the catalog's overloads, which win a tie.
std::vector<Function> PreludeFunctions(std::string_view name);

}  // namespace whittle::compiler::torchscript

#endif  // WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_PRELUDE_H_
