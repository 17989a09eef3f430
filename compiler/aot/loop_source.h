#ifndef WHITTLE_COMPILER_AOT_LOOP_SOURCE_H_
#define WHITTLE_COMPILER_AOT_LOOP_SOURCE_H_

#include <string>
#include <vector>

#include "compiler/aot/fuse.h"

namespace whittle::aot {

// A step's loop, as the rest of a function that follows its name.
struct LoopSource {
  std::string text;
  std::vector<View> arguments;  // It takes a pointer to the start of each.
  bool is_hot = false;          // Whether it repays copies for wider vectors.
};

LoopSource WriteLoop(const Step& step);

}  // namespace whittle::aot

#endif  // WHITTLE_COMPILER_AOT_LOOP_SOURCE_H_
