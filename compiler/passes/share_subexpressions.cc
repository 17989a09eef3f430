// Common subexpression elimination: a node gives way to an equal one that has
// run before it, if no write can tell the two apart.

#include <algorithm>
#include <map>
#include <tuple>

#include "catalog/catalog.h"
#include "compiler/passes/pass.h"

namespace whittle::compiler {
namespace {

using core::Value;

// The name, the types, and then everything else as numbers.
using Key =
    std::tuple<std::string, std::vector<std::string>, std::vector<int64_t>>;

int64_t AddressOf(const void* pointer) {
  return reinterpret_cast<intptr_t>(pointer);
}

// Equal lists of numbers, and equal views of one storage, give the same words.
void Describe(const Var* var, std::vector<int64_t>& words) {
  const Value* const constant = var->constant();
  if (constant != nullptr && constant->tensor() != nullptr &&
      !constant->tensor()->is_quantized()) {
    const core::Tensor& tensor = *constant->tensor();
    words.insert(words.end(), {-1, AddressOf(tensor.storage), tensor.offset,
                               static_cast<int>(tensor.dtype), tensor.rank()});
    words.insert(words.end(), tensor.sizes.begin(), tensor.sizes.end());
    words.insert(words.end(), tensor.strides.begin(), tensor.strides.end());
  } else if (constant != nullptr && constant->is(core::Kind::kList) &&
             std::ranges::all_of(
                 constant->sequence()->items,
                 [](const Value& item) { return item.is(core::Kind::kInt); })) {
    words.insert(words.end(), {-2, constant->size()});
    for (const Value& item : constant->sequence()->items)
      words.push_back(item.integer());
  } else {
    words.push_back(var->id());
  }
}

Key KeyOf(const Node& node) {
  std::vector<int64_t> words = {static_cast<int>(node.kind), node.index,
                                node.count, std::ssize(node.outputs())};
  for (const Var* input : node.inputs()) Describe(input, words);
  return {node.name, node.types, std::move(words)};
}

bool GivesNumber(const Node& node) {
  if (node.op == nullptr)
    return node.kind == NodeKind::kDim || node.kind == NodeKind::kDType;
  return std::ranges::all_of(node.op->schema.results, [](const auto& result) {
    return result.type == "int" || result.type == "float" ||
           result.type == "bool";
  });
}

bool ReadsOnlyMetadata(const Node& node, int input) {
  return node.kind == NodeKind::kDim ||
         (graph::IsPromised(node, ops::kIgnoresElements) &&
          !node.op->schema.variadic &&
          node.op->schema.arguments[input].type == "Tensor");
}

class Sharer {
 public:
  explicit Sharer(PassContext& context) : context_(context) {}

  bool ShareBlock(const Block& block) {
    bool changed = false;
    std::vector<std::map<Key, const Node*>::iterator> added;
    for (Node* node : block.nodes()) {
      for (const Block* inner : node->blocks()) changed |= ShareBlock(*inner);
      if (!IsRepeatable(*node)) continue;
      const auto [entry, is_new] = available_.emplace(KeyOf(*node), node);
      if (is_new) {
        added.push_back(entry);
      } else if (!BothEscape(*entry->second, *node)) {
        context_.Replace(node, entry->second->outputs());
        changed = true;
      }
    }
    for (const auto& entry : added) available_.erase(entry);
    return changed;
  }

 private:
  bool IsRepeatable(const Node& node) {
    if (!node.blocks().empty() || node.outputs().empty() ||
        node.kind == NodeKind::kMakeObject || graph::HasEffects(node))
      return false;
    if (node.op != nullptr && !graph::IsPromised(node, ops::kDeterministic))
      return false;
    const graph::AliasAnalysis& aliases = context_.aliases();
    for (int i = 0; i < std::ssize(node.inputs()); ++i) {
      if (ReadsOnlyMetadata(node, i) ? aliases.IsReshaped(node.input(i))
                                     : aliases.IsWritten(node.input(i)))
        return false;
    }
    const auto written = [&](const Var* var) { return aliases.IsWritten(var); };
    return GivesNumber(node) || std::ranges::none_of(node.outputs(), written);
  }

  // Two results must not become one tensor, as the caller may write to either.
  bool BothEscape(const Node& a, const Node& b) {
    const auto escapes = [&](const Var* var) {
      return context_.aliases().Escapes(var);
    };
    return !GivesNumber(a) && std::ranges::any_of(a.outputs(), escapes) &&
           std::ranges::any_of(b.outputs(), escapes);
  }

  PassContext& context_;
  std::map<Key, const Node*> available_;
};

}  // namespace

bool ShareSubexpressions(PassContext& context) {
  return context.RewriteMethods([&](const graph::Method& method) {
    return Sharer(context).ShareBlock(*method.graph.body());
  });
}

}  // namespace whittle::compiler
