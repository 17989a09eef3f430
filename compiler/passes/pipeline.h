// Runs the optimizer's passes on a module until none of them changes it.

#ifndef WHITTLE_COMPILER_PASSES_PIPELINE_H_
#define WHITTLE_COMPILER_PASSES_PIPELINE_H_

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "compiler/graph/module.h"

namespace whittle::compiler {

struct PassOptions {
  bool freeze = true;
  bool fold_constants = true;
  bool simplify = true;
  bool remove_dead_branches = true;
  bool remove_dead_code = true;
  bool remove_dropout = true;
  bool share_subexpressions = true;
  bool unpack_layers = true;
  bool fuse_bn = true;
  bool split_by_rank = true;
  bool fuse_mul_add = true;
  bool fuse_conv_relu = true;
  bool share_weights = true;
  bool pack_layers = true;
  bool mark_replayable = true;
  // Use only the operators that PyTorch has.
  bool portable = false;
};

class PassContext;

struct Pass {
  const char* name;  // Also that of its flag.
  const char* summary;
  bool PassOptions::* enabled;
  // A pass runs only when those of all earlier stages have nothing left to do.
  int stage;
  bool (*run)(PassContext& context);  // Returns whether it changed anything.
};

std::span<const Pass> AllPasses();

struct SkippedFusion {
  std::string pass;
  std::string method;
  std::string subject;  // Such as "aten::batch_norm after aten::conv2d".
  std::string reason;
};

// Returns the fusions that could not be made, in the order of the code.
std::vector<SkippedFusion> RunPasses(
    graph::Module& module, const PassOptions& options,
    const std::function<void(const Pass&)>& before_pass = [](const Pass&) {});

// Whether the node is a batch norm of any form.
bool IsBatchNorm(const graph::Node& node);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_PIPELINE_H_
