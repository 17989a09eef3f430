#include "compiler/passes/pass.h"

#include <utility>

#include "compiler/graph/print.h"

namespace whittle::compiler {

bool PassContext::Run(const Pass& pass) {
  if (!aliases_) aliases_.emplace(module_);
  pass_ = &pass;
  skipped_[pass_].clear();
  const bool changed = pass.run(*this);
  if (!changed) return false;
  aliases_.reset();
  for (const std::unique_ptr<graph::Method>& method : module_.methods)
    method->graph.ReleaseUnusedConstants();
  return true;
}

const graph::RankFacts& PassContext::ranks() {
  if (!ranks_) ranks_ = graph::AnalyzeRanks(method_->graph, aliases());
  return *ranks_;
}

bool PassContext::RewriteMethods(
    const std::function<bool(graph::Method&)>& rewrite) {
  bool changed = false;
  for (const std::unique_ptr<graph::Method>& method : module_.methods) {
    method_ = method.get();
    ranks_.reset();
    changed |= rewrite(*method);
  }
  return changed;
}

bool PassContext::RewriteNodes(const std::function<bool(Node*)>& rewrite) {
  return RewriteMethods([&](const graph::Method& method) {
    bool changed = false;
    graph::ForEachNode(method.graph.body(),
                       [&](Node* node) { changed |= rewrite(node); });
    return changed;
  });
}

bool PassContext::RewriteNodesByRank(
    const std::function<bool(Node*)>& rewrite) {
  return RewriteNodes([&](Node* node) {
    ranks();
    return rewrite(node);
  });
}

const core::Value* PassContext::Fixed(const Var* var) {
  return var->constant() != nullptr && !aliases().IsWritten(var)
             ? var->constant()
             : nullptr;
}

void PassContext::Replace(Var* var, Var* replacement) {
  aliases().NoteReplacement(var, replacement);
  var->ReplaceUsesWith(replacement);
}

void PassContext::Replace(Node* node, const std::vector<Var*>& replacements) {
  for (int i = 0; i < std::ssize(replacements); ++i)
    Replace(node->output(i), replacements[i]);
  node->Erase();
}

bool PassContext::Skip(const Node& node, const Var& input, std::string reason) {
  for (const Node* inner = &node; inner != nullptr;
       inner = inner->owner()->owner()) {
    if (quiet_.contains(inner->owner())) return false;
  }
  std::string subject = graph::Label(node);
  if (const Node* producer = input.producer()) {
    subject += " after " + graph::Label(*producer);
    const core::Value* const weight = producer->inputs().size() > 1
                                          ? producer->input(1)->constant()
                                          : nullptr;
    if (weight != nullptr && weight->tensor() != nullptr)
      subject += " with " + graph::ToString(*weight);
  }
  skipped_[pass_].push_back(
      {pass_->name, method_->name, std::move(subject), std::move(reason)});
  return false;
}

std::vector<SkippedFusion> PassContext::Skipped() const {
  std::vector<SkippedFusion> all;
  for (const auto& [pass, skipped] : skipped_)
    all.insert(all.end(), skipped.begin(), skipped.end());
  return all;
}

}  // namespace whittle::compiler
