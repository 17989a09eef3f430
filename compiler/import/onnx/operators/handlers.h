// Emits PyTorch's operators for one of ONNX's.

#ifndef WHITTLE_COMPILER_IMPORT_ONNX_OPERATORS_HANDLERS_H_
#define WHITTLE_COMPILER_IMPORT_ONNX_OPERATORS_HANDLERS_H_

#include <string_view>

#include "compiler/import/onnx/support/node_call.h"

namespace whittle::compiler::onnx {

// `type` is as in NodeCall.
bool HasHandler(std::string_view type);

// Leaves the call without outputs if no handler takes it.
void RunHandler(NodeCall& call);

}  // namespace whittle::compiler::onnx

#endif  // WHITTLE_COMPILER_IMPORT_ONNX_OPERATORS_HANDLERS_H_
