#ifndef WHITTLE_COMPILER_AOT_ELEMENT_KERNELS_H_
#define WHITTLE_COMPILER_AOT_ELEMENT_KERNELS_H_

#include <string>

#include "compiler/aot/launches.h"

namespace whittle::aot {

// The function of an ElementKernel's launch, such as element::AddRelu<float>.
std::string ElementFunction(const Launch& launch);

// False if the launch is known not to add anything to an input as it comes, so
// that no FMA can take in the multiplication which made that input.
bool MayAddToInput(const Launch& launch);

// Whether it copies its one input, or fills with its one number.
bool IsCopy(const Launch& launch);

}  // namespace whittle::aot

#endif  // WHITTLE_COMPILER_AOT_ELEMENT_KERNELS_H_
