// Runs the optimizer's passes on a module until none of them changes it.

#ifndef WHITTLE_COMPILER_PASSES_PIPELINE_H_
#define WHITTLE_COMPILER_PASSES_PIPELINE_H_

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/graph/module.h"
#include "compiler/weights/format.h"

namespace whittle::compiler {

struct PassOptions {
  bool IsOn(std::string_view pass) const;

  std::map<std::string, bool, std::less<>> switches;  // A missing one is on.
  // Use only the operators that PyTorch has.
  bool portable = false;
  // Prefer small activations to speed, for a microcontroller.
  bool saves_memory = false;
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

// Runs the passes in steps, between which the module may be changed.
class Pipeline {
 public:
  using Listener = std::function<void(const Pass&)>;

  // The arguments must outlive it.
  Pipeline(graph::Module& module, const PassOptions& options, WeightPlan& plan,
           Listener before_pass);
  ~Pipeline();

  // Runs the stages before the one that has that pass.
  void RunUpTo(std::string_view pass);
  // Runs them all. Returns the fusions that could not be made, in the order of
  // the code.
  std::vector<SkippedFusion> Finish();

 private:
  void RunStages(int end);

  std::unique_ptr<PassContext> context_;
  Listener before_pass_;
};

// All at once, with the weights unchanged.
std::vector<SkippedFusion> RunPasses(graph::Module& module,
                                     const PassOptions& options);

// Whether the node is a batch norm of any form.
bool IsBatchNorm(const graph::Node& node);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_PIPELINE_H_
