#ifndef WHITTLE_COMPILER_AOT_FOLD_H_
#define WHITTLE_COMPILER_AOT_FOLD_H_

#include "compiler/aot/launches.h"

namespace whittle::aot {

// Keeps the launches that the outputs need. What does not depend on the inputs
// becomes a weight, unless it is much larger than what it is made from. Gives
// every buffer that is still used its place.
void FoldLaunches(Launches& model);

}  // namespace whittle::aot

#endif  // WHITTLE_COMPILER_AOT_FOLD_H_
