// What the passes share. Each pass has a file of its own, which defines
// `bool Name(PassContext&)`, and a line in passes.bzl.

#ifndef WHITTLE_COMPILER_PASSES_PASS_H_
#define WHITTLE_COMPILER_PASSES_PASS_H_

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compiler/graph/alias_analysis.h"
#include "compiler/graph/builder.h"
#include "compiler/graph/constants.h"
#include "compiler/graph/effects.h"
#include "compiler/graph/module.h"
#include "compiler/passes/pipeline.h"
#include "compiler/types/inference.h"

namespace whittle::compiler {

using graph::Block;
using graph::Builder;
using graph::Node;
using graph::NodeKind;
using graph::Var;

class PassContext {
 public:
  PassContext(graph::Module& module, const PassOptions& options,
              WeightPlan& plan)
      : module_(module), options_(options), plan_(plan) {}

  graph::Module& module() const { return module_; }
  const PassOptions& options() const { return options_; }
  WeightPlan& plan() const { return plan_; }

  // Runs a pass. The analyses describe the module as it was before that.
  bool Run(const Pass& pass);
  void ForgetAnalyses();
  graph::AliasAnalysis& aliases() {
    if (!aliases_) aliases_.emplace(module_);
    return *aliases_;
  }
  // Call InferTypes before changing the module, and again to take changes in.
  void InferTypes();
  const types::Inferred& types() const { return types_.value(); }

  // These return whether `rewrite` did, for any of its calls.
  bool RewriteMethods(const std::function<bool(graph::Method&)>& rewrite);
  bool RewriteNodes(const std::function<bool(Node*)>& rewrite);
  // The same, with types() at hand throughout.
  bool RewriteTypedNodes(const std::function<bool(Node*)>& rewrite);

  // The value of a constant that nothing writes to, or null.
  const core::Value* Fixed(const Var* var);

  void Replace(Var* var, Var* replacement);
  // Replaces its first outputs and erases it. The others must be unused.
  void Replace(Node* node, const std::vector<Var*>& replacements);

  // Records why `node` was not fused into its input's producer. Returns false.
  bool Skip(const Node& node, const Var& input, std::string reason);
  // For code that a pass added, which the user would not recognise.
  void KeepQuietAbout(const Block* block) { quiet_.insert(block); }
  std::vector<SkippedFusion> Skipped() const;

 private:
  graph::Module& module_;
  const PassOptions& options_;
  WeightPlan& plan_;
  const Pass* pass_ = nullptr;
  graph::Method* method_ = nullptr;
  std::optional<graph::AliasAnalysis> aliases_;
  std::optional<types::Inferred> types_;
  bool types_are_current_ = false;
  std::set<const Block*> quiet_;
  // From the last run of each pass.
  std::map<const Pass*, std::vector<SkippedFusion>> skipped_;
};

// Steps of Simplify and RemoveDeadBranches. FoldConstants takes them as it
// goes, so that a chain of constants and branches needs only one sweep.
bool SimplifyNode(PassContext& context, Node* node);
bool InlineTakenBranch(PassContext& context, Node* node);
// For the passes that run after it for the last time.
bool RemoveDeadCode(PassContext& context);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_PASS_H_
