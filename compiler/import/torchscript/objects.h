// Gives saved objects their attributes. A class's __setstate__ runs here, once,
// so the module that is imported has none.

#ifndef WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_OBJECTS_H_
#define WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_OBJECTS_H_

#include <vector>

#include "compiler/import/torchscript/emitter.h"
#include "runtime/core/program.h"

namespace whittle::compiler::torchscript {

// Takes objects as ReadPickle gives them. Returns false if that needs an
// operator or class that Whittle lacks, which the translation then lists.
bool RestoreObjects(const std::vector<core::PendingState>& objects,
                    Translation& translation);

}  // namespace whittle::compiler::torchscript

#endif  // WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_OBJECTS_H_
