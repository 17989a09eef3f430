#include "compiler/import/onnx/support/node_call.h"

#include <algorithm>

namespace whittle::compiler::onnx {
namespace {

template <typename T>
const T& Only(const std::vector<T>& items, std::string_view name) {
  if (items.size() != 1) Damaged("the attribute ", name, " has the wrong type");
  return items[0];
}

}  // namespace

const Operand& NodeCall::optional(size_t index) const {
  static const Operand* const none = new Operand();
  return index < inputs.size() ? inputs[index] : *none;
}

const Operand& NodeCall::input(size_t index) const {
  if (!has(index)) Damaged("input ", index, " is missing");
  return inputs[index];
}

const Attribute& NodeCall::Get(std::string_view name) const {
  const auto found = attributes.find(name);
  if (found == attributes.end()) Damaged("the attribute ", name, " is missing");
  return found->second;
}

int64_t NodeCall::Integer(std::string_view name, int64_t otherwise) const {
  return Has(name) ? Only(Get(name).integers, name) : otherwise;
}

double NodeCall::Real(std::string_view name, double otherwise) const {
  return Has(name) ? Only(Get(name).reals, name) : otherwise;
}

std::string NodeCall::String(std::string_view name,
                             std::string_view otherwise) const {
  return Has(name) ? Only(Get(name).strings, name) : std::string(otherwise);
}

int NodeCall::Choice(std::string_view name,
                     std::initializer_list<std::string_view> choices) const {
  const std::string text = String(name);
  if (text.empty()) return 0;
  const auto* const found = std::ranges::find(choices, text);
  if (found == choices.end())
    Unsupported("Whittle lacks its ", name, " \"", text, "\"");
  return static_cast<int>(found - choices.begin());
}

Ints NodeCall::Integers(std::string_view name) const {
  if (!Has(name)) return {};
  const std::vector<int64_t>& integers = Get(name).integers;
  return {integers.begin(), integers.end()};
}

Ints NodeCall::Integers(std::string_view name, size_t or_input) const {
  return has(or_input) ? input(or_input).ToInts() : Integers(name);
}

ElementType NodeCall::Type(std::string_view name, ElementType otherwise) const {
  const auto number = static_cast<int32_t>(Integer(name));
  return number == 0 ? otherwise : static_cast<ElementType>(number);
}

Operands NodeCall::Run(std::string_view graph,
                       const Operands& arguments) const {
  if (!Get(graph).graph) Damaged("the attribute ", graph, " is not a graph");
  return Get(graph).graph(arguments);
}

const NodeCall* ProducerOf(const Operand& operand, std::string_view type,
                           int output) {
  const NodeCall* const producer = operand.producer;
  return producer != nullptr && producer->type == type &&
                 operand.output_index == output
             ? producer
             : nullptr;
}

}  // namespace whittle::compiler::onnx
