// Runs the nodes whose inputs are all constants. One that fails is left to fail
// when the model runs.

#include <map>
#include <set>

#include "compiler/passes/pass.h"
#include "compiler/passes/quantized_values.h"
#include "runtime/core/type_match.h"

namespace whittle::compiler {
namespace {

using core::Kind;
using core::Value;
using Values = std::vector<Value>;

// A fold may add this much to the file, since it may spare an operator's code.
constexpr int64_t kAllowedGrowth = 1024;

std::set<const core::Storage*> StoragesOf(const Value& value) {
  std::set<const core::Storage*> storages;
  if (value.cell() == nullptr) return storages;
  graph::ForEachValue(value, [&](const Value& part) {
    if (part.tensor() != nullptr) storages.insert(part.tensor()->storage);
    return true;
  });
  return storages;
}

std::optional<Values> ItemsOf(const Value& sequence, int64_t first,
                              int64_t count) {
  if (first < 0 || count < 0 || count > sequence.size() - first)
    return std::nullopt;
  Values items;
  for (int64_t i = 0; i < count; ++i) items.push_back(sequence[first + i]);
  return items;
}

std::optional<Values> Compute(const Node& node, const Values& inputs) {
  const Value& first = inputs.empty() ? Value::None() : inputs[0];
  const core::Tensor* const tensor = first.tensor();
  switch (node.kind) {
    case NodeKind::kOperator:
      if (!graph::IsFoldable(node)) return std::nullopt;
      // However small a quantized weight is, its layer needs the integers.
      if (IsDequantizer(&node) && tensor != nullptr && tensor->rank() > 1 &&
          LeastByte(tensor->dtype))
        return std::nullopt;
      return graph::Evaluate(node.name, inputs);
    case NodeKind::kMakeTuple:
      return Values{graph::SequenceOf(Kind::kTuple, inputs)};
    case NodeKind::kMakeList:
      return Values{graph::SequenceOf(Kind::kList, inputs, node.types[0])};
    case NodeKind::kUnpackTuple:
    case NodeKind::kUnpackList:
      if (first.size() != std::ssize(node.outputs())) return std::nullopt;
      return ItemsOf(first, 0, first.size());
    case NodeKind::kTupleIndex: {
      const int64_t index = inputs[1].integer();
      return ItemsOf(first, index < 0 ? index + first.size() : index, 1);
    }
    case NodeKind::kTupleSlice: {
      const std::optional<Values> items =
          ItemsOf(first, node.index, node.count);
      if (!items) return std::nullopt;
      return Values{graph::SequenceOf(Kind::kTuple, *items)};
    }
    case NodeKind::kDictIndex:
      if (!first.is(Kind::kDict)) return std::nullopt;
      return ItemsOf(first, core::FindKey(first.sequence(), inputs[1]), 1);
    case NodeKind::kIsInstance:
      for (const std::string& type : node.types) {
        if (core::HasType(first, type.c_str())) return Values{true};
      }
      return Values{false};
    case NodeKind::kIs:
    case NodeKind::kIsNot:
      return Values{IsSame(first, inputs[1]) == (node.kind == NodeKind::kIs)};
    case NodeKind::kNot:
      return Values{!first.flag()};
    case NodeKind::kDim:
    case NodeKind::kDType:
      if (tensor == nullptr) return std::nullopt;
      return Values{node.kind == NodeKind::kDim ? tensor->rank()
                                                : tensor->scalar_type()};
    default:
      return std::nullopt;
  }
}

class Folder {
 public:
  explicit Folder(PassContext& context) : context_(context) {
    for (const std::unique_ptr<graph::Method>& method :
         context.module().methods) {
      for (const Var* constant : method->graph.Constants())
        CountUses(*constant->constant(), std::ssize(constant->uses()));
    }
  }

  bool FoldBlock(const Block& block) {
    const PassOptions& options = context_.options();
    bool changed = false;
    for (Node* node = block.first(); node != nullptr;) {
      const Node* const previous = node->previous();
      if (Fold(node) ||
          (options.IsOn("simplify") && SimplifyNode(context_, node)) ||
          (options.IsOn("remove_dead_branches") &&
           InlineTakenBranch(context_, node))) {
        changed = true;
        node = previous != nullptr ? previous->next() : block.first();
        continue;
      }
      for (const Block* inner : node->blocks()) changed |= FoldBlock(*inner);
      node = node->EndsRun() ? nullptr : node->next();
    }
    return changed;
  }

 private:
  void CountUses(const Value& value, int64_t change) {
    for (const core::Storage* storage : StoragesOf(value))
      uses_[storage] += change;
  }

  // The bytes of the results, less those that only this node keeps in the file.
  int64_t Growth(const Values& inputs, const Values& results) {
    std::map<const core::Storage*, int64_t> own_uses;
    int64_t growth = 0;
    for (const Value& input : inputs) {
      growth -= input.size();
      for (const core::Storage* storage : StoragesOf(input))
        ++own_uses[storage];
    }
    const Value all = graph::SequenceOf(Kind::kTuple, results);
    for (const Value& result : results) growth += result.size();
    for (const core::Storage* storage : StoragesOf(all)) {
      if (own_uses.erase(storage) == 0) growth += storage->size;
    }
    for (const auto& [storage, count] : own_uses) {
      if (uses_[storage] <= count) growth -= storage->size;
    }
    return growth;
  }

  // Each call makes a tensor or list afresh, which matters if it is written to
  // or handed to the caller.
  bool MustBeFresh(const Var* output, const Value& result) {
    bool is_mutable = false;
    graph::ForEachValue(result, [&](const Value& part) {
      is_mutable =
          is_mutable || (part.cell() != nullptr && !part.is(Kind::kString) &&
                         !part.is(Kind::kTuple));
      return !is_mutable;
    });
    return is_mutable && (context_.aliases().IsWritten(output) ||
                          context_.aliases().Escapes(output));
  }

  bool Fold(Node* node) {
    Values inputs;
    for (const Var* input : node->inputs()) {
      if (input->constant() == nullptr) return false;
    }
    for (const Var* input : node->inputs()) {
      if (context_.Fixed(input) == nullptr) return false;
      inputs.push_back(*input->constant());
    }
    if (graph::HasEffects(*node)) return false;
    const std::optional<Values> results = Compute(*node, inputs);
    if (!results || Growth(inputs, *results) > kAllowedGrowth) return false;
    for (int i = 0; i < std::ssize(*results); ++i) {
      if (MustBeFresh(node->output(i), (*results)[i])) return false;
    }
    std::vector<Var*> constants;
    for (int i = 0; i < std::ssize(*results); ++i) {
      CountUses((*results)[i], std::ssize(node->output(i)->uses()));
      constants.push_back(node->owner()->graph().Constant((*results)[i]));
    }
    for (const Value& input : inputs) CountUses(input, -1);
    context_.Replace(node, constants);
    return true;
  }

  PassContext& context_;
  std::map<const core::Storage*, int64_t> uses_;  // By nodes, in all methods.
};

}  // namespace

bool FoldConstants(PassContext& context) {
  Folder folder(context);
  return context.RewriteMethods([&](const graph::Method& method) {
    return folder.FoldBlock(*method.graph.body());
  });
}

}  // namespace whittle::compiler
