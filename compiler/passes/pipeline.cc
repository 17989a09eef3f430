#include "compiler/passes/pipeline.h"

#include "compiler/passes/pass.h"

namespace whittle::compiler {
namespace {

// Batch norms wait for all that can be known about ranks, and a clamp ends the
// steps that can be folded into a layer, so it is fused after them.
constexpr Pass kPasses[] = {
    {"freeze", "Make constants of the attributes that never change",
     &PassOptions::freeze, 0, Freeze},
    {"fold_constants", "Compute what depends only on constants",
     &PassOptions::fold_constants, 0, FoldConstants},
    {"remove_dead_branches", "Remove branches and loops that cannot run",
     &PassOptions::remove_dead_branches, 0, RemoveDeadBranches},
    {"remove_dropout", "Remove dropout that is switched off",
     &PassOptions::remove_dropout, 0, RemoveDropout},
    {"unpack_layers", "Turn prepacked layers and products into plain layers",
     &PassOptions::unpack_layers, 0, UnpackLayers},
    {"remove_dead_code", "Remove what nothing uses",
     &PassOptions::remove_dead_code, 0, RemoveDeadCode},
    {"simplify", "Remove needless tuples, lists and repeated checks",
     &PassOptions::simplify, 1, Simplify},
    {"share_subexpressions", "Compute equal expressions once",
     &PassOptions::share_subexpressions, 1, ShareSubexpressions},
    {"fuse_bn", "Fold batch norms into convolutions and linear layers",
     &PassOptions::fuse_bn, 2, FuseBatchNorm},
    {"fuse_mul_add", "Fuse multiplications and additions of constants",
     &PassOptions::fuse_mul_add, 2, FuseMulAdd},
    {"split_by_rank",
     "Test an input's rank once, and not at every folded batch norm",
     &PassOptions::split_by_rank, 3, SplitByRank},
    {"fuse_conv_relu", "Fuse relu and clamps into layers and additions",
     &PassOptions::fuse_conv_relu, 4, FuseConvRelu},
    {"pack_layers",
     "Pack weights, put channels last and fuse additions into layers",
     &PassOptions::pack_layers, 5, PackLayers},
    {"share_weights", "Store equal weights once", &PassOptions::share_weights,
     6, ShareWeights},
    {"mark_replayable",
     "Let the runtime replay the kernel calls of methods without state",
     &PassOptions::mark_replayable, 7, MarkReplayable},
};
// The fusions do not know packed layers, so from here on each pass runs once.
constexpr int kFirstFinalStage = 5;
constexpr int kStageCount = std::end(kPasses)[-1].stage + 1;

}  // namespace

std::span<const Pass> AllPasses() { return kPasses; }

std::vector<SkippedFusion> RunPasses(
    graph::Module& module, const PassOptions& options,
    const std::function<void(const Pass&)>& before_pass) {
  PassContext context(module, options);
  for (int stage = 0; stage < kStageCount;) {
    bool changed = false;
    for (const Pass& pass : kPasses) {
      if (pass.stage != stage || !(options.*pass.enabled)) continue;
      before_pass(pass);
      changed |= context.Run(pass);
    }
    stage = changed && stage < kFirstFinalStage ? 0 : stage + 1;
  }
  return context.Skipped();
}

}  // namespace whittle::compiler
