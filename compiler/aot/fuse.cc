#include "compiler/aot/fuse.h"

#include <map>

#include "compiler/aot/element_kernels.h"
#include "compiler/aot/spelling.h"

namespace whittle::aot {
namespace {

// A longer body would run out of registers.
constexpr size_t kMostLaunchesInLoop = 24;

bool IsElementwise(const Launch& launch) {
  bool plain = !ElementType(launch.dtype).empty();
  ForEachView(launch, [&](const View& view, bool) {
    plain &= !ElementType(view.dtype).empty();
  });
  return plain && (IsCopy(launch) || KernelOf(launch).has_element_function);
}

bool CanJoin(const Step& loop, const Launch& next) {
  if (!loop.is_loop || loop.launches.size() == kMostLaunchesInLoop ||
      !(loop.launches[0].outputs()[0]->sizes == next.outputs()[0]->sizes))
    return false;
  bool clash = false;
  for (const Launch& earlier : loop.launches) {
    ForEachView(earlier, [&](const View& a, bool a_written) {
      ForEachView(next, [&](const View& b, bool b_written) {
        clash |= a.buffer == b.buffer && (a_written || b_written) && a != b;
      });
    });
  }
  return !clash;
}

}  // namespace

std::vector<Step> FuseLaunches(const Launches& model) {
  std::vector<Step> steps;
  // For each buffer, the first step that uses it, or -1 if another does too or
  // it is read before it is written.
  std::map<int, int> only_step;
  for (const Launch& launch : model.launches) {
    const bool elementwise = IsElementwise(launch);
    if (elementwise && !steps.empty() && CanJoin(steps.back(), launch)) {
      std::span<const Launch>& launches = steps.back().launches;
      launches = {launches.data(), launches.size() + 1};
    } else {
      steps.push_back({{&launch, 1}, elementwise});
    }
    const int step = static_cast<int>(steps.size()) - 1;
    for (const std::optional<View>& input : launch.inputs()) {
      if (input) only_step.emplace(input->buffer, -1);
    }
    ForEachView(launch, [&](const View& view, bool) {
      int& only = only_step.emplace(view.buffer, step).first->second;
      if (only != step) only = -1;
    });
  }
  for (const auto& [index, step] : only_step) {
    if (step >= 0 && steps[step].is_loop &&
        model.buffers[index].place == Buffer::Place::kArena)
      steps[step].scalars.insert(index);
  }
  return steps;
}

}  // namespace whittle::aot
