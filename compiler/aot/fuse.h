#ifndef WHITTLE_COMPILER_AOT_FUSE_H_
#define WHITTLE_COMPILER_AOT_FUSE_H_

#include <set>
#include <span>
#include <vector>

#include "compiler/aot/launches.h"

namespace whittle::aot {

// One kernel call, or elementwise launches that become one loop.
struct Step {
  std::span<const Launch> launches;
  bool is_loop = false;
  // The buffers that live only within the loop's body, as scalars.
  std::set<int> scalars;
};

// Launches share a loop if they follow one another, have one shape, and use
// each buffer that one of them writes through a single view.
std::vector<Step> FuseLaunches(const Launches& model);

}  // namespace whittle::aot

#endif  // WHITTLE_COMPILER_AOT_FUSE_H_
