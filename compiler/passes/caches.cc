#include "compiler/passes/caches.h"

#include "catalog/catalog.h"

namespace whittle::compiler {
namespace {

// Follows views, in-place results and items back to where the tensor came from.
// That is null for a parameter.
const Node* OriginOf(const Var* var) {
  for (const Node* node = var->producer();; node = node->input(0)->producer()) {
    if (node == nullptr || node->inputs().empty()) return node;
    const bool passes_on = node->op != nullptr
                               ? node->op->schema.results[0].is_annotated()
                               : node->kind == NodeKind::kUnpackTuple ||
                                     node->kind == NodeKind::kUnpackList ||
                                     node->kind == NodeKind::kTupleIndex ||
                                     node->kind == NodeKind::kDictIndex;
    if (!passes_on || node->input(0)->constant() != nullptr) return node;
  }
}

}  // namespace

// Those that the model does not change have become constants.
bool IsState(const Var& tensor) {
  const Node* const origin = OriginOf(&tensor);
  return origin != nullptr && origin->kind == NodeKind::kGetAttribute;
}

const Var* GrownFrom(const Var& tensor) {
  const Node* const cat = tensor.producer();
  const Node* const list = cat != nullptr && cat->name == "aten::cat"
                               ? cat->input(0)->producer()
                               : nullptr;
  if (list == nullptr || list->kind != NodeKind::kMakeList ||
      list->inputs().size() != 2)
    return nullptr;
  const Var* const first = list->input(0);
  if (const Var* const earlier = GrownFrom(*first)) return earlier;
  return first->constant() == nullptr &&
                 (OriginOf(first) == nullptr || IsState(*first))
             ? first
             : nullptr;
}

}  // namespace whittle::compiler
