#ifndef WHITTLE_COMPILER_AOT_PARAMS_SOURCE_H_
#define WHITTLE_COMPILER_AOT_PARAMS_SOURCE_H_

#include <string>

#include "compiler/aot/launches.h"

namespace whittle::aot {

// A launch's parameters, as C++ in the namespace whittle::kernels.
struct ParamsSource {
  std::string header;  // What the type needs. It may be empty.
  std::string type;
  std::string initializer;
};

ParamsSource WriteParams(const Launch& launch);

}  // namespace whittle::aot

#endif  // WHITTLE_COMPILER_AOT_PARAMS_SOURCE_H_
