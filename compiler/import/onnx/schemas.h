// What ONNX's library knows of an operator: the types and shapes of its
// outputs, and the function that defines it. It is asked node by node, so that
// it learns all that the import has computed by then.

#ifndef WHITTLE_COMPILER_IMPORT_ONNX_SCHEMAS_H_
#define WHITTLE_COMPILER_IMPORT_ONNX_SCHEMAS_H_

#include <map>
#include <string_view>

#include "compiler/import/onnx/model.h"
#include "compiler/import/onnx/support/node_call.h"

namespace whittle::compiler::onnx {

// A node's attributes, with a function's references to its own resolved.
using AttributeProtos = std::map<std::string_view, const pb::AttributeProto*>;

// Fills in what the handler left open of the outputs. `schema` may be null.
void InferOutputs(const pb::OpSchema* schema, const AttributeProtos& attributes,
                  NodeCall& call);

// The operator's definition for this call, at the newest opset up to `opset`.
pb::FunctionProto FunctionFor(const pb::OpSchema& schema, int opset,
                              const AttributeProtos& attributes,
                              const NodeCall& call);

// A tensor or a sequence without a variable, whose symbolic sizes are unknown.
Operand Described(const pb::TypeProto& type);

}  // namespace whittle::compiler::onnx

#endif  // WHITTLE_COMPILER_IMPORT_ONNX_SCHEMAS_H_
