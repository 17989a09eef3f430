#ifndef WHITTLE_COMPILER_AOT_LAYOUT_H_
#define WHITTLE_COMPILER_AOT_LAYOUT_H_

#include <cstdint>
#include <map>
#include <vector>

#include "absl/strings/cord.h"
#include "compiler/aot/fuse.h"

namespace whittle::aot {

struct Layout {
  absl::Cord weights;       // It refers to the buffers' final bytes.
  int64_t arena_bytes = 0;  // From an aligned address.
  int64_t state_bytes = 0;  // The same.
  // Where in the weights a buffer that launches go on to change has its first
  // contents. State that starts as zeros is left out.
  std::map<int, int64_t> initial_offsets;
  // For each step, the buffers that it is the first to use.
  std::vector<std::vector<int>> first_used;
};

// Sets the buffers' offsets. With `is_tight`, weights do not start at cache
// lines, and loops work in place where they can.
Layout LayOut(Launches& model, const std::vector<Step>& steps, bool is_tight);

}  // namespace whittle::aot

#endif  // WHITTLE_COMPILER_AOT_LAYOUT_H_
