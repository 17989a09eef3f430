#include "compiler/passes/pass.h"

#include <stdexcept>
#include <utility>

#include "absl/strings/str_cat.h"
#include "compiler/graph/print.h"
#include "compiler/types/verifier.h"

namespace whittle::compiler {

bool PassContext::Run(const Pass& pass) {
  if (!aliases_) aliases_.emplace(module_);
  pass_ = &pass;
  skipped_[pass_].clear();
  const bool changed = pass.run(*this);
  if (!changed) return false;
  ForgetAnalyses();
  if (options_.verify_each_pass) {
    if (const absl::Status status = types::VerifyModule(module_); !status.ok())
      throw std::logic_error(absl::StrCat(pass.name, ": ", status.message()));
  }
  return true;
}

void PassContext::ForgetAnalyses() {
  aliases_.reset();
  for (const std::unique_ptr<graph::Method>& method : module_.methods)
    method->graph.ReleaseUnusedConstants();
  types_are_current_ = false;
}

void PassContext::InferTypes() {
  if (!std::exchange(types_are_current_, true))
    types_ = types::InferTypes(module_, aliases());
}

bool PassContext::RewriteMethods(
    const std::function<bool(graph::Method&)>& rewrite) {
  bool changed = false;
  for (const std::unique_ptr<graph::Method>& method : module_.methods) {
    method_ = method.get();
    changed |= rewrite(*method);
  }
  types_are_current_ &= !changed;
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

bool PassContext::RewriteTypedNodes(const std::function<bool(Node*)>& rewrite) {
  InferTypes();
  return RewriteNodes(rewrite);
}

const core::Value* PassContext::Fixed(const Var* var) {
  return var->constant() != nullptr && !aliases().IsWritten(var)
             ? var->constant()
             : nullptr;
}

void PassContext::Replace(Var* var, Var* replacement) {
  aliases().NoteReplacement(var, replacement);
  // An older variable may come before the checks that the type relies on.
  if (replacement->id() > var->id() && replacement->producer() != nullptr &&
      replacement->uses().empty() && !replacement->declared_type)
    replacement->declared_type = var->declared_type;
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
