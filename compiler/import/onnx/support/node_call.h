// One node of an ONNX graph, as the handler of its operator sees it.

#ifndef WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_NODE_CALL_H_
#define WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_NODE_CALL_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/import/onnx/support/emitter.h"
#include "compiler/import/onnx/support/operand.h"
#include "compiler/import/onnx/support/refusal.h"

namespace whittle::compiler::onnx {

using Operands = std::vector<Operand>;

// A single number or string is a list of one.
struct Attribute {
  std::vector<int64_t> integers;
  std::vector<double> reals;
  std::vector<std::string> strings;
  Operand tensor;
  // Emits a subgraph for these inputs, and gives its outputs.
  std::function<Operands(const Operands&)> graph;
};

class NodeCall {
 public:
  explicit NodeCall(Emitter& node_emitter) : emitter(node_emitter) {}

  bool has(size_t index) const { return bool{optional(index)}; }
  const Operand& input(size_t index) const;
  const Operand& optional(size_t index) const;  // None if it is left out.
  bool Wants(size_t output) const {
    return output < wanted.size() && wanted[output];
  }

  // The defaults of ONNX's own operators are among the attributes already.
  bool Has(std::string_view name) const { return attributes.contains(name); }
  const Attribute& Get(std::string_view name) const;
  int64_t Integer(std::string_view name, int64_t otherwise = 0) const;
  bool Flag(std::string_view name) const { return Integer(name) != 0; }
  double Real(std::string_view name, double otherwise = 0) const;
  std::string String(std::string_view name,
                     std::string_view otherwise = "") const;
  // The position of the attribute's text among the choices. The first is the
  // default.
  int Choice(std::string_view name,
             std::initializer_list<std::string_view> choices) const;
  Ints Integers(std::string_view name) const;
  // For what was an attribute in early opsets, and is an input in later ones.
  Ints Integers(std::string_view name, size_t or_input) const;
  // An attribute that names an element type.
  ElementType Type(std::string_view name, ElementType otherwise) const;
  Operands Run(std::string_view graph, const Operands& arguments) const;

  // Each gives the next output. What they leave open comes from ONNX's shape
  // inference, and failing that the type is the first input's.
  void Return(const Term& result, std::optional<Ints> shape = std::nullopt) {
    outputs.emplace_back(result, ElementType::kUndefined, std::move(shape));
  }
  void ReturnOperand(Operand result) { outputs.push_back(std::move(result)); }

  // Makes the inference that of one of ONNX's own operators, with this node's
  // attributes.
  void InferAs(std::string standard_type, Operands operands) {
    inferred_as = std::move(standard_type);
    inferred_from = std::move(operands);
  }

  Emitter& emitter;
  std::string type;  // Such as "Conv", or "com.microsoft.Gelu".
  int version = 0;   // The opset in which the operator last changed.
  Operands inputs;
  std::vector<bool> wanted;  // Whether each output has a name.
  std::map<std::string, Attribute, std::less<>> attributes;

  Operands outputs;
  std::string inferred_as;
  Operands inferred_from;
};

// The node that gave the operand as that output, if it is of that type.
const NodeCall* ProducerOf(const Operand& operand, std::string_view type,
                           int output = 0);

// A handler that returns no output leaves the node to its function in ONNX's
// library.
struct Handler {
  std::string_view type;
  void (*run)(NodeCall& call);
};

}  // namespace whittle::compiler::onnx

#endif  // WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_NODE_CALL_H_
