#include "compiler/types/verifier.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catalog/catalog.h"
#include "catalog/complex_forms.h"
#include "compiler/graph/print.h"
#include "compiler/types/inference.h"
#include "util/status_macros.h"

namespace whittle::types {
namespace {

using graph::Block;
using graph::Node;
using graph::NodeKind;
using graph::Var;

absl::Status Fault(const Node& node, std::string_view what) {
  return absl::InternalError(absl::StrCat(graph::Label(node), " ", what));
}

bool HasShapeOfItsKind(const Node& node) {
  const size_t inputs = node.inputs().size();
  const size_t outputs = node.outputs().size();
  const size_t blocks = node.blocks().size();
  const auto gives = [&](const Block* block, size_t parameters,
                         size_t results) {
    return block->owner() == &node &&
           block->parameters().size() == parameters &&
           block->results().size() == results;
  };
  if (node.kind == NodeKind::kIf) {
    return inputs == 1 && blocks == 2 && gives(node.block(0), 0, outputs) &&
           gives(node.block(1), 0, outputs);
  }
  if (node.kind == NodeKind::kLoop) {
    return inputs == 2 + outputs && blocks == 1 &&
           gives(node.block(), 1 + outputs, 1 + outputs);
  }
  if (blocks != 0) return false;
  switch (node.kind) {
    case NodeKind::kOperator:
      if (node.op == nullptr) return outputs == 0;
      return node.name == node.op->schema.name &&
             outputs == node.op->schema.results.size() &&
             (node.op->schema.variadic ||
              inputs == node.op->schema.arguments.size());
    case NodeKind::kRaise:
    case NodeKind::kSetAttribute:
      return inputs == 2 && outputs == 0;
    case NodeKind::kCallMethod:
      return inputs >= 1 && outputs == 1;
    case NodeKind::kMakeTuple:
      return outputs == 1;
    case NodeKind::kMakeList:
      return outputs == 1 && node.types.size() == 1;
    case NodeKind::kMakeDict:
      return inputs % 2 == 0 && outputs == 1 && node.types.size() == 1;
    case NodeKind::kMakeObject:
      return inputs == 0 && outputs == 1 && node.types.size() == 1;
    case NodeKind::kUnpackTuple:
    case NodeKind::kUnpackList:
      return inputs == 1;
    case NodeKind::kTupleIndex:
    case NodeKind::kDictIndex:
    case NodeKind::kIs:
    case NodeKind::kIsNot:
      return inputs == 2 && outputs == 1;
    case NodeKind::kResults:
      return false;
    default:
      return inputs == 1 && outputs == 1;
  }
}

class StructureCheck {
 public:
  explicit StructureCheck(const graph::Graph& graph)
      : visible_(graph.var_count()), uses_(graph.var_count()) {}

  absl::Status CheckBlock(const Block& block) {
    std::vector<Var*> own = block.parameters();
    for (const Var* parameter : own) visible_[parameter->id()] = true;
    for (const Node* node : block.nodes()) {
      if (node->owner() != &block || !HasShapeOfItsKind(*node))
        return Fault(*node, "has the wrong inputs, outputs or blocks");
      WHITTLE_RETURN_IF_ERROR(CheckInputs(*node));
      for (const Block* inner : node->blocks())
        WHITTLE_RETURN_IF_ERROR(CheckBlock(*inner));
      for (Var* output : node->outputs()) {
        visible_[output->id()] = true;
        own.push_back(output);
      }
    }
    WHITTLE_RETURN_IF_ERROR(CheckInputs(*block.results_node()));
    for (const Var* var : own) {
      visible_[var->id()] = false;
      if (uses_[var->id()] != var->uses().size())
        return absl::InternalError("a variable has a use outside its block");
    }
    return absl::OkStatus();
  }

 private:
  absl::Status CheckInputs(const Node& node) {
    for (int i = 0; i < std::ssize(node.inputs()); ++i) {
      const Var* const input = node.input(i);
      if (input->constant() != nullptr) continue;
      if (input->id() >= std::ssize(visible_) || !visible_[input->id()])
        return Fault(node, absl::StrCat("has input ", i, " out of scope"));
      ++uses_[input->id()];
    }
    return absl::OkStatus();
  }

  std::vector<bool> visible_;
  std::vector<size_t> uses_;
};

// The runtime converts between kinds of number, and takes a number for a list
// of them. None stands in for a value that TorchScript leaves uninitialised.
graph::Kinds KindsTakenAs(std::string_view type) {
  graph::Kinds kinds = graph::KindsNamed(type);
  const graph::Kinds list = graph::OnlyKind(core::Kind::kList);
  if ((kinds & (graph::kNumberKinds | list)) != 0) kinds |= graph::kNumberKinds;
  return kinds | graph::OnlyKind(core::Kind::kNone);
}

absl::Status CheckArguments(const Node& node, const Inferred& inferred) {
  if (node.op == nullptr || node.op->schema.variadic) return absl::OkStatus();
  for (int i = 0; i < std::ssize(node.inputs()); ++i) {
    const catalog::Argument& argument = node.op->schema.arguments[i];
    const graph::Type& given = inferred.OfInput(node, i);
    const bool is_complex_number =
        argument.type == "Scalar" && Contains(given.dtypes, DType::kComplex128);
    if (given.kinds != 0 && !is_complex_number &&
        (given.kinds & KindsTakenAs(argument.type)) == 0) {
      return Fault(node,
                   absl::StrCat("takes ", argument.type, " ", argument.name,
                                ", but gets ", graph::ToString(given)));
    }
  }
  return absl::OkStatus();
}

// Such a call fails in every run, with its own message. It has no result, so
// the types that PyTorch declared from there on cannot hold.
bool RefusesComplexInput(const Node& node, const Inferred& inferred) {
  if (node.op == nullptr || catalog::TakesComplex(*node.op)) return false;
  for (int i = 0; i < std::ssize(node.inputs()); ++i) {
    const DTypeSet dtypes = inferred.OfInput(node, i).dtypes;
    if (dtypes != 0 && (dtypes & ~kComplexDTypes) == 0) return true;
  }
  return false;
}

absl::Status CheckStructure(const graph::Method& method) {
  const Block& body = *method.graph.body();
  if (body.parameters().size() != method.parameters.size() ||
      body.results().size() != 1)
    return absl::InternalError("the body does not match the signature");
  return StructureCheck(method.graph).CheckBlock(body);
}

}  // namespace

absl::Status VerifyModule(graph::Module& module) {
  for (const std::unique_ptr<graph::Method>& method : module.methods) {
    const absl::Status status = CheckStructure(*method);
    if (!status.ok()) {
      return absl::InternalError(
          absl::StrCat("in ", method->name, ", ", status.message()));
    }
  }
  const Inferred inferred = InferTypes(module, graph::AliasAnalysis(module));
  absl::Status status;
  bool is_refused = false;
  module.ForEachNode([&](const Node* node) {
    status.Update(CheckArguments(*node, inferred));
    is_refused |= RefusesComplexInput(*node, inferred);
  });
  if (is_refused) return status;
  for (const Var* var : inferred.contradictions) {
    status.Update(Fault(
        *var->producer(),
        absl::StrCat("gives ", graph::ToString(var->type),
                     ", not the declared ",
                     graph::ToString(var->declared_type.value_or(var->type)))));
  }
  return status;
}

}  // namespace whittle::types
