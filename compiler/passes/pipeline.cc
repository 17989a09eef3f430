#include "compiler/passes/pipeline.h"

#include "compiler/passes/pass.h"

namespace whittle::compiler {

bool PassOptions::IsOn(std::string_view pass) const {
  const auto found = switches.find(pass);
  return found == switches.end() || found->second;
}

std::vector<SkippedFusion> RunPasses(
    graph::Module& module, const PassOptions& options,
    const std::function<void(const Pass&)>& before_pass) {
  PassContext context(module, options);
  const int last_stage = AllPasses().back().stage;
  for (int stage = 0; stage <= last_stage;) {
    bool changed = false;
    for (const Pass& pass : AllPasses()) {
      if (pass.stage != stage || !options.IsOn(pass.name)) continue;
      before_pass(pass);
      changed |= context.Run(pass);
    }
    stage = changed && stage < last_stage ? 0 : stage + 1;
  }
  return context.Skipped();
}

}  // namespace whittle::compiler
