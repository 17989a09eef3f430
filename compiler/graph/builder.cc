#include "compiler/graph/builder.h"

#include <stdexcept>
#include <utility>

#include "catalog/catalog.h"
#include "compiler/graph/constants.h"
#include "runtime/core/signature.h"

namespace whittle::graph {

Builder Builder::Before(Node* node) {
  Builder builder(node->owner());
  builder.before_ = node;
  return builder;
}

Var* Builder::Constant(const core::Value& value) {
  return block_->graph().Constant(value);
}

Var* Builder::String(std::string_view text) { return Constant(StringOf(text)); }

Var* Builder::IntList(const std::vector<int64_t>& items) {
  return Constant(IntListOf(items));
}

Node* Builder::Add(NodeKind kind, const std::vector<Var*>& inputs,
                   int output_count) {
  Node* const node = block_->graph().NewNode(kind);
  for (Var* input : inputs) node->AddInput(input);
  for (int i = 0; i < output_count; ++i) node->AddOutput();
  block_->Insert(node, before_);
  return node;
}

Node* Builder::TryOperator(std::string_view name, std::vector<Var*> inputs) {
  const catalog::Operator* const op = catalog::FindOperator(name);
  if (op == nullptr) return nullptr;
  const core::OperatorEntry entry = {
      .name = op->signature.c_str(),  // Only the signature is read.
      .out_count = static_cast<uint8_t>(op->out_count())};
  core::OperatorUse use = {.entry = &entry};
  core::RunContext context;
  if (!core::BindDefaults(use, static_cast<int>(inputs.size()), context))
    return nullptr;
  for (int64_t i = 0; i < use.defaults.size(); ++i)
    inputs.insert(inputs.end() - entry.out_count, Constant(use.defaults[i]));
  Node* const node = Add(NodeKind::kOperator, inputs,
                         static_cast<int>(op->schema.results.size()));
  node->name = name;
  node->op = op;
  return node;
}

Var* Builder::Call(std::string_view name, std::vector<Var*> inputs) {
  const Node* const node = TryOperator(name, std::move(inputs));
  if (node == nullptr)
    throw std::logic_error("no such call of " + std::string(name));
  return node->outputs().empty() ? nullptr : node->output();
}

Node* Builder::MissingOperator(std::string name,
                               const std::vector<Var*>& inputs) {
  Node* const node = Add(NodeKind::kOperator, inputs, 0);
  node->name = std::move(name);
  return node;
}

Node* Builder::If(Var* condition, int output_count) {
  Node* const node = Add(NodeKind::kIf, {condition}, output_count);
  node->AddBlock();
  node->AddBlock();
  return node;
}

Node* Builder::Loop(Var* limit, Var* condition,
                    const std::vector<Var*>& carried) {
  Node* const node = Add(NodeKind::kLoop, {limit, condition}, 0);
  Block* const body = node->AddBlock();
  body->AddParameter();
  for (Var* var : carried) {
    node->AddInput(var);
    node->AddOutput();
    body->AddParameter();
  }
  return node;
}

void Builder::Raise(Var* message, std::string_view class_name) {
  Add(NodeKind::kRaise, {message, String(class_name)}, 0);
}

Var* Builder::GetAttribute(Var* object, int slot) {
  Node* const node = Add(NodeKind::kGetAttribute, {object});
  node->index = slot;
  return node->output();
}

void Builder::SetAttribute(Var* object, int slot, Var* value) {
  Add(NodeKind::kSetAttribute, {object, value}, 0)->index = slot;
}

Var* Builder::Tuple(const std::vector<Var*>& items) {
  return Add(NodeKind::kMakeTuple, items)->output();
}

Var* Builder::List(std::string type, const std::vector<Var*>& items) {
  Node* const node = Add(NodeKind::kMakeList, items);
  node->types = {std::move(type)};
  return node->output();
}

Var* Builder::Dict(std::string type, const std::vector<Var*>& keys_and_values) {
  Node* const node = Add(NodeKind::kMakeDict, keys_and_values);
  node->types = {std::move(type)};
  return node->output();
}

Var* Builder::Dim(Var* tensor) {
  return Add(NodeKind::kDim, {tensor})->output();
}

}  // namespace whittle::graph
