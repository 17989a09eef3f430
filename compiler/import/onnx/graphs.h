// Goes through a model's nodes, and into its subgraphs and functions.

#ifndef WHITTLE_COMPILER_IMPORT_ONNX_GRAPHS_H_
#define WHITTLE_COMPILER_IMPORT_ONNX_GRAPHS_H_

#include <vector>

#include "compiler/import/onnx/model.h"
#include "compiler/import/onnx/support/node_call.h"
#include "compiler/import/onnx/weights.h"

namespace whittle::compiler::onnx {

// The inputs that a caller passes: those without an initializer.
std::vector<const pb::ValueInfoProto*> InputsOf(const pb::GraphProto& graph);

// Emits the main graph, and gives its outputs. `census` is of that model.
Operands EmitModel(const Model& model, const Census& census,
                   const Operands& inputs, Weights& weights, Emitter& emitter);

}  // namespace whittle::compiler::onnx

#endif  // WHITTLE_COMPILER_IMPORT_ONNX_GRAPHS_H_
