#include "compiler/graph/rank_analysis.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <set>
#include <string_view>
#include <unordered_map>

#include "catalog/catalog.h"
#include "compiler/graph/effects.h"
#include "runtime/core/tensor.h"

namespace whittle::graph {
namespace {

using core::Value;

bool Has(Ranks ranks, int rank) { return (ranks & OnlyRank(rank)) != 0; }
int Lowest(Ranks ranks) { return std::countr_zero(ranks); }
int Highest(Ranks ranks) { return static_cast<int>(std::bit_width(ranks)) - 1; }
Ranks From(int rank) {
  return rank <= core::kMaxRank ? kAnyRank >> rank << rank : 0;
}

// Leaving an operator out of these lists only loses a fact.
bool KeepsRank(const Node& node) {
  static const auto& names =
      *new std::set<std::string_view>{"_native_batch_norm_legit",
                                      "_native_batch_norm_legit_no_training",
                                      "abs",
                                      "adaptive_avg_pool1d",
                                      "adaptive_avg_pool2d",
                                      "avg_pool1d",
                                      "avg_pool2d",
                                      "batch_norm",
                                      "clamp_max",
                                      "clamp_min",
                                      "clone",
                                      "constant_pad_nd",
                                      "contiguous",
                                      "detach",
                                      "dropout",
                                      "elu",
                                      "exp",
                                      "gelu",
                                      "group_norm",
                                      "hardsigmoid",
                                      "hardswish",
                                      "hardtanh",
                                      "instance_norm",
                                      "layer_norm",
                                      "leaky_relu",
                                      "log_softmax",
                                      "max_pool1d",
                                      "max_pool2d",
                                      "max_pool3d",
                                      "mish",
                                      "narrow",
                                      "native_batch_norm",
                                      "neg",
                                      "pad",
                                      "permute",
                                      "prelu",
                                      "relu",
                                      "relu6",
                                      "sigmoid",
                                      "silu",
                                      "slice",
                                      "softmax",
                                      "tanh",
                                      "to",
                                      "transpose",
                                      "upsample_bilinear2d",
                                      "upsample_nearest2d"};
  const std::string_view name = BaseName(node);
  if (name.starts_with("aten::clamp") || name.starts_with("aten::clip"))
    return node.name.find("Tensor") == std::string::npos;
  return IsInPlace(node) ||
         (name.starts_with("aten::") && names.contains(name.substr(6)));
}

bool Broadcasts(const Node& node) {
  return IsCallOf(node,
                  {"aten::add", "aten::sub", "aten::mul", "aten::div",
                   "aten::addcmul", "whittle::add_clamp", "whittle::affine"});
}

class Analyzer {
 public:
  Analyzer(const Graph& graph, const AliasAnalysis& aliases)
      : aliases_(aliases),
        roots_(graph.var_count()),
        ranks_(graph.var_count(), kAnyRank) {
    facts_.inputs.assign(graph.node_count(), {kAnyRank, kAnyRank});
    VisitBlock(*graph.body());
  }

  RankFacts Take() { return std::move(facts_); }

 private:
  // A number that is a function of one tensor's rank.
  struct Table {
    Var* root;
    std::array<Value, core::kMaxRank + 1> values;
  };
  using Changes = std::vector<std::pair<Var*, Ranks>>;

  // Tensors that must have one rank share a root, which holds the facts.
  Var* Root(Var* var) const {
    return roots_[var->id()] != nullptr ? roots_[var->id()] : var;
  }

  Ranks RanksOf(Var* var) const {
    if (aliases_.IsReshaped(var)) return kAnyRank;
    const Value* const constant = var->constant();
    if (constant != nullptr && constant->tensor() != nullptr)
      return OnlyRank(constant->tensor()->rank());
    return ranks_[Root(var)->id()];
  }

  void Narrow(Var* var, Ranks ranks) {
    if (aliases_.IsReshaped(var) || var->constant() != nullptr) return;
    Ranks& known = ranks_[Root(var)->id()];
    if ((known & ~ranks) != 0) undo_.emplace_back(Root(var), known);
    known &= ranks;
  }

  void SameRank(Var* output, Var* input) {
    if (aliases_.IsReshaped(output) || aliases_.IsReshaped(input)) return;
    if (input->constant() != nullptr) return Narrow(output, RanksOf(input));
    roots_[output->id()] = Root(input);
  }

  // Forgets what was learnt since `mark`, and returns it.
  Changes Undo(size_t mark) {
    Changes learnt;
    for (; undo_.size() > mark; undo_.pop_back()) {
      const auto [root, before] = undo_.back();
      learnt.emplace_back(root, std::exchange(ranks_[root->id()], before));
    }
    return learnt;
  }

  const Table* TableOf(const Var* var) const {
    const auto found = tables_.find(var);
    return found != tables_.end() ? &found->second : nullptr;
  }

  // None if it is not known for that rank of `root`.
  Value ValueAt(const Var* var, const Var* root, int rank) const {
    if (const Value* constant = var->constant())
      return constant->is_number() ? *constant : Value();
    const Table* const table = TableOf(var);
    return table != nullptr && table->root == root ? table->values[rank]
                                                   : Value();
  }

  // Makes a table if `value_at` gives a number for each rank that is possible.
  template <typename Function>
  void Tabulate(const Var* output, Var* root, const Function& value_at) {
    Table table = {root};
    for (int rank = 0; rank <= core::kMaxRank; ++rank) {
      if (!Has(RanksOf(root), rank)) continue;
      table.values[rank] = value_at(rank);
      if (!table.values[rank].is_number()) return;
    }
    tables_[output] = std::move(table);
  }

  void Decide(Node* node) {
    for (int i = 0; i < std::ssize(node->inputs()); ++i) {
      if (i < 2) facts_.inputs[node->id()][i] = RanksOf(node->input(i));
      const Table* const table = TableOf(node->input(i));
      const Ranks ranks = table != nullptr ? RanksOf(table->root) : 0;
      if (ranks == 0) continue;
      const Value& value = table->values[Lowest(ranks)];
      bool same = true;
      for (int rank = 0; rank <= core::kMaxRank; ++rank)
        same =
            same && (!Has(ranks, rank) || IsSame(table->values[rank], value));
      if (same) facts_.decided.emplace_back(Use{node, i}, value);
    }
  }

  void VisitBlock(const Block& block) {
    for (Node* node = block.first(); node != nullptr; node = node->next()) {
      Decide(node);
      if (node->kind == NodeKind::kIf) {
        VisitIf(*node);
      } else if (node->kind == NodeKind::kLoop) {
        const size_t mark = undo_.size();
        VisitBlock(*node->block());
        Undo(mark);
      } else if (!node->inputs().empty() && !node->outputs().empty()) {
        VisitNumbers(node);
        VisitTensors(*node);
      }
    }
    Decide(block.results_node());
  }

  void VisitIf(const Node& node) {
    const Table* const condition = TableOf(node.input(0));
    Ranks taken = 0;
    for (int rank = 0; condition != nullptr && rank <= core::kMaxRank; ++rank)
      taken |= condition->values[rank].flag() ? OnlyRank(rank) : 0;
    Changes learnt[2];
    std::vector<Ranks> outputs(node.outputs().size());
    for (int side = 0; side < 2; ++side) {
      const Block& block = *node.block(side);
      const size_t mark = undo_.size();
      if (condition != nullptr)
        Narrow(condition->root, side == 0 ? taken : ~taken);
      if (side == 0) AssumeEqualSizes(node.input(0)->producer());
      VisitBlock(block);
      for (size_t i = 0; i < outputs.size() && !block.EndsRun(); ++i)
        outputs[i] |= RanksOf(block.results()[i]);
      learnt[side] = Undo(mark);
    }
    for (int side = 0; side < 2; ++side) {
      if (!node.block(1 - side)->EndsRun()) continue;
      for (const auto& [root, ranks] : learnt[side]) Narrow(root, ranks);
    }
    for (int i = 0; i < std::ssize(outputs); ++i) {
      Var* const results[] = {node.block(0)->results()[i],
                              node.block(1)->results()[i]};
      if (Root(results[0]) == Root(results[1]))
        SameRank(node.output(i), Root(results[0]));
      Narrow(node.output(i), outputs[i]);
      if (condition == nullptr) continue;
      Tabulate(node.output(i), condition->root, [&](int rank) {
        return ValueAt(results[Has(taken, rank) ? 0 : 1], condition->root,
                       rank);
      });
    }
  }

  // The tensor whose sizes are in the list, or null.
  Var* MeasuredBy(const Var* list) const {
    const Node* const producer = list->producer();
    return producer != nullptr && producer->name == "aten::size" &&
                   !aliases_.IsWritten(list)
               ? producer->input(0)
               : nullptr;
  }

  std::optional<int64_t> LengthOf(const Var* list) const {
    if (aliases_.IsWritten(list)) return std::nullopt;
    if (list->constant() != nullptr) return list->constant()->size();
    const Node* const producer = list->producer();
    if (producer == nullptr || producer->kind != NodeKind::kMakeList)
      return std::nullopt;
    return producer->inputs().size();
  }

  // `x.size() == [1, 3]`, as an exported model checks its inputs.
  void AssumeEqualSizes(const Node* test) {
    if (test == nullptr || test->name != "aten::eq.int_list") return;
    Var* const tensor = MeasuredBy(test->input(0));
    const std::optional<int64_t> length = LengthOf(test->input(1));
    if (tensor != nullptr && length) Narrow(tensor, OnlyRank(*length));
  }

  void VisitNumbers(Node* node) {
    Var* const measured = node->kind == NodeKind::kDim ? node->input(0)
                          : node->name == "aten::len.t"
                              ? MeasuredBy(node->input(0))
                              : nullptr;
    if (measured != nullptr && !aliases_.IsReshaped(measured)) {
      facts_.queries.emplace_back(node, Root(measured));
      return Tabulate(node->output(), Root(measured),
                      [](int rank) { return Value(rank); });
    }
    const Table* table = nullptr;
    for (const Var* input : node->inputs())
      table = table != nullptr ? table : TableOf(input);
    if (table == nullptr || node->outputs().size() != 1) return;
    Tabulate(node->output(), table->root, [&](int rank) -> Value {
      std::vector<Value> arguments;
      for (const Var* input : node->inputs()) {
        arguments.push_back(ValueAt(input, table->root, rank));
        if (arguments.back().is_none()) return {};
      }
      if (node->kind == NodeKind::kNot) return !arguments[0].flag();
      if (node->op == nullptr || HasEffects(*node)) return {};
      const auto results = Evaluate(node->name, std::move(arguments));
      return results ? results->front() : Value();
    });
  }

  void VisitTensors(const Node& node) {
    if (node.op == nullptr || node.op->schema.variadic ||
        node.op->schema.arguments[0].type != "Tensor" ||
        node.op->schema.results[0].type != "Tensor")
      return;
    Var* const input = node.input(0);
    Var* const output = node.output();
    const std::string_view name = BaseName(node);
    if (KeepsRank(node)) return SameRank(output, input);
    if (Broadcasts(node)) return VisitBroadcast(node);
    if (name.starts_with("aten::conv") || name.starts_with("aten::_conv") ||
        name.starts_with("whittle::conv"))
      return VisitConvolution(node);
    if (IsCallOf(node, {"aten::linear", "whittle::linear_clamp"})) {
      Narrow(input, From(1));
      if (RanksOf(node.input(1)) == OnlyRank(2)) SameRank(output, input);
    } else if (IsCallOf(node,
                        {"aten::view", "aten::reshape", "aten::expand"}) &&
               node.op->schema.arguments[1].type.ends_with("]")) {
      if (const auto length = LengthOf(node.input(1)))
        Narrow(output, OnlyRank(*length));
    } else if (node.name == "aten::flatten.using_ints") {
      const Value* const first = node.input(1)->constant();
      const Value* const last = node.input(2)->constant();
      if (first != nullptr && last != nullptr && first->integer() >= 0 &&
          first->integer() < core::kMaxRank && last->integer() == -1)
        Narrow(output, OnlyRank(first->integer() + 1));
    } else if (name == "aten::unsqueeze") {
      Narrow(output, RanksOf(input) << 1);
    } else if (IsCallOf(node, {"aten::mm", "aten::addmm"})) {
      Narrow(output, OnlyRank(2));
    }
  }

  void VisitConvolution(const Node& node) {
    if (node.op->schema.arguments.size() < 7) return;
    const Ranks batched = RanksOf(node.input(1));
    const bool needs_batch =
        IsCallOf(node, {"aten::convolution", "aten::_convolution"});
    Narrow(node.input(0), needs_batch ? batched : batched | batched >> 1);
    SameRank(node.output(), node.input(0));
  }

  // The result has the highest rank among the operands.
  void VisitBroadcast(const Node& node) {
    std::vector<Var*> operands;
    for (int i = 0; i < std::ssize(node.inputs()); ++i) {
      if (node.op->schema.arguments[i].type == "Tensor")
        operands.push_back(node.input(i));
    }
    Ranks any = 0;
    int least = 0;
    for (Var* operand : operands) {
      const bool leads = std::ranges::all_of(operands, [&](Var* other) {
        return Root(other) == Root(operand) ||
               Highest(RanksOf(other)) <= Lowest(RanksOf(operand));
      });
      if (leads) return SameRank(node.output(), operand);
      any |= RanksOf(operand);
      least = std::max(least, Lowest(RanksOf(operand)));
    }
    Narrow(node.output(), any & From(least));
  }

  const AliasAnalysis& aliases_;
  std::vector<Var*> roots_;   // By variable.
  std::vector<Ranks> ranks_;  // By root, at the node that is being visited.
  Changes undo_;
  std::unordered_map<const Var*, Table> tables_;
  RankFacts facts_;
};

}  // namespace

RankFacts AnalyzeRanks(const Graph& graph, const AliasAnalysis& aliases) {
  return Analyzer(graph, aliases).Take();
}

}  // namespace whittle::graph
