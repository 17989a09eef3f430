#ifndef WHITTLE_COMPILER_AOT_ELEMENT_KERNELS_H_
#define WHITTLE_COMPILER_AOT_ELEMENT_KERNELS_H_

#include <string>

#include "compiler/aot/launches.h"

namespace whittle::aot {

// Whether runtime/aot/elements.h has the kernel with this symbol.
bool HasElementFunction(const std::string& symbol);

// Whether it copies its one input, or fills with its one number.
bool IsCopy(const Launch& launch);

}  // namespace whittle::aot

#endif  // WHITTLE_COMPILER_AOT_ELEMENT_KERNELS_H_
