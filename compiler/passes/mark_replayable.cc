// Marks the methods that change no state, so that the runtime may repeat their
// kernel launches without running them: see runtime/core/replay.h.

#include "compiler/passes/mark_replayable.h"

#include <algorithm>
#include <memory>

#include "catalog/catalog.h"
#include "compiler/passes/pass.h"

namespace whittle::compiler {
namespace {

constexpr char kMark[] = "whittle::replayable";

bool MayChangeState(PassContext& context, const Node& node) {
  if (node.kind == NodeKind::kSetAttribute ||
      node.kind == NodeKind::kCallMethod)
    return true;
  if (node.kind == NodeKind::kGetAttribute)
    return context.aliases().IsWritten(node.output());
  for (const Var* input : node.inputs()) {
    if (input->constant() != nullptr && context.Fixed(input) == nullptr)
      return true;
  }
  // An assertion on shapes holds again, and one on values is not replayed. The
  // mark itself counts, so it is added only once.
  return node.op != nullptr && !graph::IsPromised(node, ops::kStateless);
}

Node* MarkOf(const std::unique_ptr<graph::Method>& method) {
  Node* mark = nullptr;
  graph::ForEachNode(method->graph.body(), [&](Node* node) {
    if (node->name == kMark) mark = node;
  });
  return mark;
}

}  // namespace

bool IsMarkedStateless(const graph::Module& module) {
  return std::ranges::all_of(module.methods, MarkOf);
}

void RemoveReplayMarks(graph::Module& module) {
  for (const std::unique_ptr<graph::Method>& method : module.methods) {
    if (Node* const mark = MarkOf(method)) mark->Erase();
  }
}

bool MarkReplayable(PassContext& context) {
  if (context.options().portable) return false;
  return context.RewriteMethods([&](graph::Method& method) {
    Block& body = *method.graph.body();
    bool changes = method.class_name != context.module().class_name();
    bool has_kernels = false;
    graph::ForEachNode(&body, [&](const Node* node) {
      changes |= MayChangeState(context, *node);
      has_kernels |= node->op != nullptr && !node->op->kernels().empty();
    });
    if (changes || !has_kernels) return false;
    Builder::Before(body.first()).Call(kMark, {});
    return true;
  });
}

}  // namespace whittle::compiler
