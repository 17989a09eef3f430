// A model at fixed shapes, as the kernel launches that it makes. Everything
// else that it does, such as arithmetic on shapes, views and branches, has left
// only offsets, strides and parameters behind.

#ifndef WHITTLE_COMPILER_AOT_LAUNCHES_H_
#define WHITTLE_COMPILER_AOT_LAUNCHES_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "runtime/base/dtype.h"
#include "runtime/core/dims.h"
#include "runtime/core/launch_list.h"

namespace whittle::aot {

// The bytes that a tensor and its views share.
struct Buffer {
  enum class Place { kUnused, kInput, kOutput, kWeights, kArena, kState };

  int64_t size = 0;
  bool depends_on_inputs = false;
  int input = -1;  // The input that it starts as.
  int output = -1;
  bool is_state = false;  // Then it lasts from call to call, and has `initial`.
  // What it holds before its first launch, if it is a weight or was filled from
  // numbers, and what it held at the end of the recorded run.
  std::optional<std::string> initial;
  std::string_view final;

  Place place = Place::kUnused;
  int64_t offset = 0;  // In the weights, the arena or the state.
};

struct View {
  int buffer;
  DType dtype;
  int64_t offset;  // In bytes.
  core::Dims sizes;
  core::Dims strides;

  bool operator==(const View&) const = default;
};

// An operand is nullopt if it is absent.
using Launch = core::RecordedLaunch<std::optional<View>>;

struct TensorSpec {
  std::string name;
  DType dtype;
  core::Dims sizes;

  int64_t bytes() const { return sizes.Product() * ElementSize(dtype); }
};

struct Launches {
  std::vector<Buffer> buffers;
  core::LaunchList<std::optional<View>> launches;
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  int max_threads = 1;  // The scratch buffers have room for so many.
  // What rewritten launches, and the buffers that were added for them, refer
  // to.
  std::deque<std::string> added_bytes;
  std::deque<std::vector<std::optional<View>>> added_operands;
};

template <typename Visit>
void ForEachView(const Launch& launch, Visit visit) {
  for (size_t i = 0; i < launch.operands.size(); ++i) {
    if (const std::optional<View>& view = launch.operands[i])
      visit(*view, /*is_output=*/i < launch.output_count);
  }
}

const kernels::KernelInfo& KernelOf(const Launch& launch);

}  // namespace whittle::aot

#endif  // WHITTLE_COMPILER_AOT_LAUNCHES_H_
