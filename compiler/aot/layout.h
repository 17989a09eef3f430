#ifndef WHITTLE_COMPILER_AOT_LAYOUT_H_
#define WHITTLE_COMPILER_AOT_LAYOUT_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "compiler/aot/fuse.h"

namespace whittle::aot {

struct Layout {
  std::string weights;
  int64_t arena_bytes = 0;  // From an aligned address.
  // Where in the weights a buffer that launches go on to change has its first
  // contents.
  std::map<int, int64_t> initial_offsets;
  // For each step, the buffers that it is the first to use.
  std::vector<std::vector<int>> first_used;
};

// Sets the buffers' offsets.
Layout LayOut(Launches& model, const std::vector<Step>& steps);

}  // namespace whittle::aot

#endif  // WHITTLE_COMPILER_AOT_LAYOUT_H_
