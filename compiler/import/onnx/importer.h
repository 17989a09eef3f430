// Imports ONNX models. docs/onnx.md says what it takes.

#ifndef WHITTLE_COMPILER_IMPORT_ONNX_IMPORTER_H_
#define WHITTLE_COMPILER_IMPORT_ONNX_IMPORTER_H_

#include "compiler/import/importer.h"

namespace whittle::compiler::onnx {

extern const Importer kImporter;

}  // namespace whittle::compiler::onnx

#endif  // WHITTLE_COMPILER_IMPORT_ONNX_IMPORTER_H_
