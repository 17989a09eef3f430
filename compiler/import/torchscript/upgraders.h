// PyTorch has changed the meaning of a few operators, and a file from before a
// change keeps the old one. The lite loader follows the same table.

#ifndef WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_UPGRADERS_H_
#define WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_UPGRADERS_H_

#include "catalog/catalog.h"

namespace whittle::compiler::torchscript {

// The operator with the meaning that `op` had at that operator version. It
// takes the same arguments, though more of them may be optional.
const catalog::Operator& AsOfVersion(const catalog::Operator& op, int version);

}  // namespace whittle::compiler::torchscript

#endif  // WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_UPGRADERS_H_
