// Runs the optimizer's passes on a module until none of them changes it.

#ifndef WHITTLE_COMPILER_PASSES_PIPELINE_H_
#define WHITTLE_COMPILER_PASSES_PIPELINE_H_

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/graph/module.h"

namespace whittle::compiler {

struct PassOptions {
  bool IsOn(std::string_view pass) const;

  std::map<std::string, bool, std::less<>> switches;  // A missing one is on.
  // Use only the operators that PyTorch has.
  bool portable = false;
  // For tests: throw std::logic_error after a pass that breaks the module.
  bool verify_each_pass = false;
};

class PassContext;

struct Pass {
  const char* name;  // Also that of its flag.
  const char* summary;
  // A pass runs only when those of all earlier stages have nothing left to do.
  // Those of the last stage run just once.
  int stage;
  bool (*run)(PassContext& context);  // Returns whether it changed anything.
};

// In the order of passes.bzl, which lists them.
std::span<const Pass> AllPasses();

struct SkippedFusion {
  std::string pass;
  std::string method;
  std::string subject;  // Such as "aten::batch_norm after aten::conv2d".
  std::string reason;
};

// The reason for the nodes of steps.h.
inline constexpr char kReachesStep[] =
    "it would round differently, and its result reaches a step such as floor, "
    "a comparison or a cast to an integer";

// Returns the fusions that could not be made, in the order of the code.
std::vector<SkippedFusion> RunPasses(
    graph::Module& module, const PassOptions& options,
    const std::function<void(const Pass&)>& before_pass = [](const Pass&) {});

// Whether the node is a batch norm of any form.
bool IsBatchNorm(const graph::Node& node);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_PIPELINE_H_
