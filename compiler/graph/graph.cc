#include "compiler/graph/graph.h"

#include <bit>

namespace whittle::graph {

void Var::ReplaceUsesWith(Var* other) {
  while (other != this && !uses_.empty())
    uses_.back().node->SetInput(uses_.back().index, other);
}

void Node::Attach(int i) {
  std::vector<Use>& uses = inputs_[i]->uses_;
  use_positions_[i] = static_cast<int>(uses.size());
  uses.push_back({this, i});
}

void Node::Detach(int i) {
  std::vector<Use>& uses = inputs_[i]->uses_;
  const Use moved = uses.back();
  uses[use_positions_[i]] = moved;
  moved.node->use_positions_[moved.index] = use_positions_[i];
  uses.pop_back();
}

void Node::AddInput(Var* var) {
  inputs_.push_back(var);
  use_positions_.push_back(0);
  Attach(static_cast<int>(inputs_.size()) - 1);
}

void Node::SetInput(int i, Var* var) {
  Detach(i);
  inputs_[i] = var;
  Attach(i);
}

void Node::EraseInput(int i) {
  for (; i + 1 < std::ssize(inputs_); ++i) SetInput(i, inputs_[i + 1]);
  Detach(i);
  inputs_.pop_back();
  use_positions_.pop_back();
}

Var* Node::AddOutput() { return outputs_.emplace_back(graph_->NewVar(this)); }

void Node::EraseOutput(int i) { outputs_.erase(outputs_.begin() + i); }

Block* Node::AddBlock() { return blocks_.emplace_back(graph_->NewBlock(this)); }

bool Node::EndsRun() const {
  if (kind == NodeKind::kIf) return block(0)->EndsRun() && block(1)->EndsRun();
  return kind == NodeKind::kRaise ||
         (kind == NodeKind::kOperator && op == nullptr);
}

void Node::Unlink() {
  if (owner_ != nullptr && kind != NodeKind::kResults) {
    (previous_ != nullptr ? previous_->next_ : owner_->first_) = next_;
    (next_ != nullptr ? next_->previous_ : owner_->last_) = previous_;
  }
  owner_ = nullptr;
  previous_ = next_ = nullptr;
}

void Node::Erase() {
  for (Block* inner : blocks_) {
    inner->results_->Erase();
    while (inner->last_ != nullptr) inner->last_->Erase();
  }
  while (!inputs_.empty()) EraseInput(static_cast<int>(inputs_.size()) - 1);
  Unlink();
}

std::vector<Node*> Block::nodes() const {
  std::vector<Node*> nodes;
  for (Node* node = first_; node != nullptr; node = node->next())
    nodes.push_back(node);
  return nodes;
}

Var* Block::AddParameter() {
  return parameters_.emplace_back(graph_->NewVar(nullptr));
}

void Block::EraseParameter(int i) {
  parameters_.erase(parameters_.begin() + i);
}

void Block::Insert(Node* node, Node* before) {
  node->Unlink();
  node->owner_ = this;
  node->next_ = before;
  node->previous_ = before != nullptr ? before->previous_ : last_;
  (node->previous_ != nullptr ? node->previous_->next_ : first_) = node;
  (before != nullptr ? before->previous_ : last_) = node;
}

Var* Graph::Constant(const core::Value& value) {
  int64_t bits = value.integer();
  std::string text;
  if (value.is(core::Kind::kDouble)) {
    bits = std::bit_cast<int64_t>(value.real());
  } else if (core::String* string = value.string()) {
    text.assign(string->data(), string->size);
  } else if (value.cell() != nullptr) {
    bits = reinterpret_cast<intptr_t>(value.cell());
  }
  Var*& var = pool_[{value.kind(), bits, text}];
  if (var == nullptr) {
    var = constants_.emplace_back(NewVar(nullptr));
    var->constant_ = value;
  }
  return var;
}

std::vector<Var*> Graph::Constants() const {
  std::vector<Var*> used;
  for (Var* var : constants_) {
    if (!var->uses().empty()) used.push_back(var);
  }
  return used;
}

void Graph::ReleaseUnusedConstants() {
  std::erase_if(pool_, [](const auto& entry) {
    Var& var = *entry.second;
    const core::Value& value = *var.constant_;
    if (!var.uses().empty() ||
        (value.tensor() == nullptr && value.sequence() == nullptr))
      return false;
    var.constant_ = core::Value();
    return true;
  });
}

Node* Graph::NewNode(NodeKind kind) {
  Node& node = nodes_.emplace_back();
  node.kind = kind;
  node.id_ = node_count() - 1;
  node.graph_ = this;
  return &node;
}

Var* Graph::NewVar(Node* producer) {
  Var& var = vars_.emplace_back();
  var.id_ = var_count() - 1;
  var.producer_ = producer;
  return &var;
}

Block* Graph::NewBlock(Node* owner) {
  Block& block = blocks_.emplace_back();
  block.graph_ = this;
  block.owner_ = owner;
  block.results_ = NewNode(NodeKind::kResults);
  block.results_->owner_ = &block;
  return &block;
}

void ForEachNode(const Block* block, const std::function<void(Node*)>& visit) {
  for (Node* node : block->nodes()) {
    if (node->owner() == nullptr) continue;
    visit(node);
    for (const Block* inner : node->blocks()) ForEachNode(inner, visit);
  }
}

}  // namespace whittle::graph
