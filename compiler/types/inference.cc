#include "compiler/types/inference.h"

#include <algorithm>
#include <optional>
#include <span>

#include "compiler/types/facts.h"
#include "compiler/types/measurements.h"
#include "compiler/types/operator_facts.h"
#include "compiler/types/scope.h"
#include "compiler/types/shape_rules.h"
#include "compiler/types/structure_facts.h"

namespace whittle::types {
namespace {

using core::Kind;
using graph::Block;
using graph::Method;
using graph::Module;
using graph::Type;
using Facts = std::vector<Fact>;

// The part of a method's place in the heap that has its result. The others have
// its parameters.
constexpr int kResult = -1;

// One visit of one method, from its first node to its last.
class Sweep {
 public:
  Sweep(const Module& module, const Method& method,
        const graph::AliasAnalysis& aliases, bool reshapes_inputs, Heap& heap,
        Inferred& inferred)
      : module_(module),
        method_(method),
        heap_(heap),
        inferred_(inferred),
        scope_(method.graph, aliases, reshapes_inputs, heap),
        measurements_(scope_) {}

  void Run() {
    const Block& body = *method_.graph.body();
    for (int i = 0; i < std::ssize(body.parameters()); ++i)
      scope_.Define(body.parameters()[i], heap_.Accumulated(&method_, i));
    Record(method_.graph.Constants());
    Record(body.parameters());
    if (const std::optional<Facts> results = VisitBlock(body))
      heap_.Accumulate(&method_, kResult, results->front());
  }

 private:
  void Record(const std::vector<Var*>& vars) {
    for (Var* var : vars) var->type = scope_.TypeOf(var);
  }

  Facts ReadInputs(Node* node) {
    std::vector<Type>& types = inferred_.inputs[node];
    Facts facts;
    facts.reserve(node->inputs().size());
    for (int i = 0; i < std::ssize(node->inputs()); ++i) {
      const Var* const input = node->input(i);
      types.push_back(scope_.TypeOf(input));
      const std::optional<core::Value> value = measurements_.ValueOf(input);
      if (value) inferred_.decided.emplace_back(graph::Use{node, i}, *value);
      facts.push_back(value ? Fact::Constant(*value) : scope_.FactOf(input));
    }
    return facts;
  }

  // Gives the block's results, or nothing if it cannot finish.
  std::optional<Facts> VisitBlock(const Block& block) {
    for (Node* node = block.first(); node != nullptr; node = node->next()) {
      if (!VisitNode(node)) return std::nullopt;
      for (const Var* output : node->outputs()) ApplyDeclaredType(output);
      Record(node->outputs());
    }
    return ReadInputs(block.results_node());
  }

  // Returns whether the next node can follow.
  bool VisitNode(Node* node) {
    Facts inputs = ReadInputs(node);
    if (node->kind == NodeKind::kIf) return VisitIf(*node, inputs[0]);
    if (node->EndsRun()) return false;
    if (node->kind == NodeKind::kLoop) {
      VisitLoop(*node, inputs);
      return true;
    }
    if (node->kind == NodeKind::kOperator) {
      VisitOperator(*node, inputs);
    } else if (node->kind == NodeKind::kCallMethod) {
      scope_.Define(node->output(), CallMethod(node->name, inputs));
    } else {
      DefineOutputs(*node, ApplyStructureNode(*node, inputs, heap_));
    }
    measurements_.Visit(*node);
    if (Var* const tensor = measurements_.RankMeasuredBy(*node))
      inferred_.rank_queries.emplace_back(node, scope_.RankRoot(tensor));
    return true;
  }

  void DefineOutputs(const Node& node, Facts facts) {
    for (int i = 0; i < std::ssize(node.outputs()); ++i)
      scope_.Define(node.output(i), std::move(facts[i]));
  }

  void ApplyDeclaredType(const Var* var) {
    if (!var->declared_type) return;
    const Type& declared = *var->declared_type;
    const bool holds =
        scope_.NarrowDTypes(var, declared.dtypes) &&
        scope_.NarrowRanks(var, declared.ranks) &&
        (declared.sizes.empty() || scope_.NarrowSizes(var, declared.sizes));
    if (!holds) inferred_.contradictions.push_back(var);
  }

  void VisitOperator(const Node& node, Facts& arguments) {
    // A call that fails may launch kernels first, so these come from all the
    // dtypes, and only the results from those that it accepts.
    catalog::Merge(DTypeOutcomeOf(*node.op, arguments).kernels,
                   inferred_.operators[node.name]);
    const DTypeSet accepted = AcceptedDTypes(*node.op, arguments);
    if (accepted != graph::kAnyDType &&
        scope_.NarrowDTypes(node.input(0), accepted))
      arguments[0].type.dtypes &= accepted;
    DefineOutputs(node, ApplyOperator(node, arguments, heap_));
    ApplyShapeRule(node, scope_);
  }

  Fact CallMethod(const std::string& name, const Facts& arguments) {
    Fact result;
    for (const std::unique_ptr<Method>& callee : module_.methods) {
      const auto may_receive = [&](const Container* receiver) {
        return receiver->kind == Kind::kNone ||
               receiver->class_name == callee->class_name;
      };
      if (callee->name != name ||
          callee->parameters.size() != arguments.size() ||
          std::ranges::none_of(arguments[0].containers, may_receive))
        continue;
      for (int i = 0; i < std::ssize(arguments); ++i)
        heap_.Accumulate(callee.get(), i, arguments[i]);
      result.Join(heap_.Accumulated(callee.get(), kResult));
    }
    return result;
  }

  // What one block of an `if` gave.
  struct Branch {
    const Block* block;
    Facts results;
    Scope::Changes learnt;
  };

  bool VisitIf(const Node& node, const Fact& condition) {
    const int entered_at = scope_.clock();
    std::vector<Branch> finished;
    for (const bool outcome : {true, false}) {
      if (condition.constant && condition.constant->flag() != outcome) continue;
      const Block* const block = node.block(outcome ? 0 : 1);
      const size_t mark = scope_.Mark();
      std::optional<Facts> results;
      if (measurements_.Assume(node.input(0), outcome))
        results = VisitBlock(*block);
      Scope::Changes learnt = scope_.Undo(mark);
      if (results)
        finished.push_back({block, *std::move(results), std::move(learnt)});
    }
    if (finished.empty()) return false;
    if (finished.size() == 1) scope_.Redo(finished[0].learnt);
    for (int i = 0; i < std::ssize(node.outputs()); ++i)
      DefineIfOutput(node.output(i), i, finished, entered_at);
    measurements_.VisitIf(node);
    return true;
  }

  void DefineIfOutput(Var* output, int index,
                      const std::vector<Branch>& branches, int entered_at) {
    Var* const root = scope_.RankRoot(branches[0].block->results()[index]);
    bool shares_rank = scope_.WasDefinedBy(root, entered_at);
    Fact fact;
    Type type;  // With the symbols that a fact leaves out.
    for (const Branch& branch : branches) {
      fact.Join(branch.results[index]);
      type.Join(inferred_.OfInput(*branch.block->results_node(), index));
      shares_rank &= scope_.RankRoot(branch.block->results()[index]) == root;
    }
    scope_.Define(output, std::move(fact));
    // What holds for a tensor says nothing of a run in which it is None.
    if (type.kinds != graph::OnlyKind(Kind::kTensor)) return;
    if (shares_rank) scope_.ShareRank(output, root);
    scope_.NarrowRanks(output, type.ranks);
    if (!type.sizes.empty()) scope_.NarrowSizes(output, type.sizes);
  }

  // The inputs are (limit, condition, carried...).
  void VisitLoop(const Node& node, const Facts& inputs) {
    const Block& body = *node.block();
    const int carried = static_cast<int>(node.outputs().size());
    for (int i = 0; i < carried; ++i) heap_.Accumulate(&node, i, inputs[2 + i]);
    const std::optional<core::Value>& limit = inputs[0].constant;
    const std::optional<core::Value>& condition = inputs[1].constant;
    if ((!limit || limit->integer() > 0) && (!condition || condition->flag())) {
      const size_t mark = scope_.Mark();
      scope_.Define(body.parameters()[0], Fact::OfKind(Kind::kInt));
      for (int i = 0; i < carried; ++i)
        scope_.Define(body.parameters()[1 + i], heap_.Accumulated(&node, i));
      Record(body.parameters());
      const std::optional<Facts> results = VisitBlock(body);
      for (int i = 0; results && i < carried; ++i)
        heap_.Accumulate(&node, i, (*results)[1 + i]);
      scope_.Undo(mark);
    }
    for (int i = 0; i < carried; ++i)
      scope_.Define(node.output(i), heap_.Accumulated(&node, i));
  }

  const Module& module_;
  const Method& method_;
  Heap& heap_;
  Inferred& inferred_;
  Scope scope_;
  Measurements measurements_;
};

Fact FactOfInput(const Type& type, Heap& heap) {
  if ((type.kinds & graph::kContainerKinds) == 0)
    return Fact::OfKinds(type.kinds, type.dtypes);
  Fact fact = heap.Anything(type.dtypes);
  fact.type = Type::OfKinds(type.kinds, type.dtypes);
  return fact;
}

bool MayReshapeInputs(const Module& module,
                      const graph::AliasAnalysis& aliases) {
  return std::ranges::any_of(module.methods, [&](const auto& method) {
    return std::ranges::any_of(
        method->graph.body()->parameters(),
        [&](const Var* parameter) { return aliases.IsReshaped(parameter); });
  });
}

void ForgetTypes(const Module& module) {
  module.ForEachNode([](const Node* node) {
    for (Var* output : node->outputs()) output->type = Type::Any();
    for (const Block* block : node->blocks()) {
      for (Var* parameter : block->parameters()) parameter->type = Type::Any();
    }
  });
}

}  // namespace

const Type& Inferred::OfInput(const Node& node, int input) const {
  const auto found = inputs.find(&node);
  return found != inputs.end() && input < std::ssize(found->second)
             ? found->second[input]
             : Type::Any();
}

Type TypeInSignature(const Method& method, int parameter) {
  Type type =
      Type::OfKinds(graph::KindsNamed(method.parameters[parameter].type));
  type.dtypes = graph::kAnyDType;
  return type;
}

Inferred InferTypes(Module& module, const graph::AliasAnalysis& aliases,
                    const InputTypes& input_types) {
  const bool reshapes_inputs = MayReshapeInputs(module, aliases);
  Heap heap;
  for (const std::unique_ptr<Method>& method : module.methods) {
    if (method->class_name != module.class_name()) continue;
    heap.Accumulate(method.get(), 0, heap.Exactly(module.object()));
    for (int i = 1; i < std::ssize(method->parameters); ++i) {
      heap.Accumulate(method.get(), i,
                      FactOfInput(input_types(*method, i), heap));
      const core::Value& default_value = method->parameters[i].default_value;
      if (!default_value.is_none())
        heap.Accumulate(method.get(), i, heap.Exactly(default_value));
    }
  }
  // A sweep during which nothing that it read has widened holds for every run.
  while (true) {
    Inferred inferred;
    ForgetTypes(module);
    for (const std::unique_ptr<Method>& method : module.methods) {
      if (heap.Accumulated(method.get(), 0).possible())
        Sweep(module, *method, aliases, reshapes_inputs, heap, inferred).Run();
    }
    if (!heap.TakeStale()) return inferred;
  }
}

}  // namespace whittle::types
