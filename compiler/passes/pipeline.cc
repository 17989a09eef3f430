#include "compiler/passes/pipeline.h"

#include <algorithm>
#include <utility>

#include "compiler/passes/pass.h"

namespace whittle::compiler {

bool PassOptions::IsOn(std::string_view pass) const {
  const auto found = switches.find(pass);
  return found == switches.end() || found->second;
}

Pipeline::Pipeline(graph::Module& module, const PassOptions& options,
                   WeightPlan& plan, Listener before_pass)
    : context_(std::make_unique<PassContext>(module, options, plan)),
      before_pass_(std::move(before_pass)) {}

Pipeline::~Pipeline() = default;

void Pipeline::RunUpTo(std::string_view pass) {
  RunStages(std::ranges::find(AllPasses(), pass, &Pass::name)->stage);
}

std::vector<SkippedFusion> Pipeline::Finish() {
  RunStages(AllPasses().back().stage + 1);
  return context_->Skipped();
}

void Pipeline::RunStages(int end) {
  context_->ForgetAnalyses();
  const int last_stage = AllPasses().back().stage;
  for (int stage = 0; stage < end;) {
    bool changed = false;
    for (const Pass& pass : AllPasses()) {
      if (pass.stage != stage || !context_->options().IsOn(pass.name)) continue;
      before_pass_(pass);
      changed |= context_->Run(pass);
    }
    stage = changed && stage < last_stage ? 0 : stage + 1;
  }
  // The analyses hold the weights, which the caller may replace.
  context_->ForgetAnalyses();
}

std::vector<SkippedFusion> RunPasses(graph::Module& module,
                                     const PassOptions& options) {
  WeightPlan plan;
  return Pipeline(module, options, plan, [](const Pass&) {}).Finish();
}

}  // namespace whittle::compiler
