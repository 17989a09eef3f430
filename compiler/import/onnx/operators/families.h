// The tables of handlers, a family to a file, and what one family borrows from
// another.

#ifndef WHITTLE_COMPILER_IMPORT_ONNX_OPERATORS_FAMILIES_H_
#define WHITTLE_COMPILER_IMPORT_ONNX_OPERATORS_FAMILIES_H_

#include <span>
#include <string_view>

#include "compiler/import/onnx/support/node_call.h"

namespace whittle::compiler::onnx {

using Handlers = std::span<const Handler>;

Handlers AttentionHandlers();
Handlers ControlFlowHandlers();
Handlers ElementwiseHandlers();
Handlers FusedHandlers();
Handlers GeneratorHandlers();
Handlers IndexingHandlers();
Handlers LayerHandlers();
Handlers NormalizationHandlers();
Handlers PoolingHandlers();
Handlers QuantizationHandlers();
Handlers QuantizedHandlers();
Handlers RecurrentHandlers();
Handlers ReductionHandlers();
Handlers ResizeHandlers();
Handlers SequenceHandlers();
Handlers ShapingHandlers();
Handlers SignalHandlers();
Handlers SlicingHandlers();
Handlers VisionHandlers();

// Each of these gives the node's outputs in place of its handler, if it can.
bool ComputeWithSizes(NodeCall& call, const Handler& handler);
bool FuseDynamicLayer(NodeCall& call);

// elementwise.cc
Term HardSigmoidOf(const Term& x, double alpha, double beta);
// An activation that an attribute names. It takes the parameters that it needs
// from the front of `parameters`.
Term Activated(const Term& x, std::string_view name,
               std::span<const double>& parameters);

// shaping.cc. For a vector whose length is not known.
Argument ListOfInts(const Term& vector);

// layers.cc and pooling.cc. The attributes are those of `call`.
Ints KernelOf(const NodeCall& call, const Operand& weight);
Operand Convolved(const NodeCall& call, const Operand& x, const Operand& weight,
                  const Term& bias);
Term Multiplied(const Operand& a, const Operand& b);
Operand GemmOf(const NodeCall& call, const Operand& a, const Operand& b,
               const Operand& addend);
Operand Averaged(const NodeCall& call, const Operand& x);
Operand GloballyAveraged(const Operand& x);

// quantization.cc
struct Quantization {
  Operand scale;
  Operand zero_point;  // It may be None.
  int64_t axis = 1;    // Along which there is more than one scale, if so.
  int64_t block_size = 0;
};
Operand Quantized(const Operand& x, const Quantization& quantization,
                  ElementType type);
Operand Dequantized(const Operand& q, const Quantization& quantization);
// What DynamicQuantizeLinear and then DequantizeLinear make of it.
Operand DynamicallyRounded(const Operand& x);
// If the matrix is a dequantized constant, the same of its transpose. Integer
// layers are found by that pattern. Otherwise None.
Term TransposedQuantizedWeight(const Operand& matrix);

}  // namespace whittle::compiler::onnx

#endif  // WHITTLE_COMPILER_IMPORT_ONNX_OPERATORS_FAMILIES_H_
