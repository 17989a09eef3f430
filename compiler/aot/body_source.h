#ifndef WHITTLE_COMPILER_AOT_BODY_SOURCE_H_
#define WHITTLE_COMPILER_AOT_BODY_SOURCE_H_

#include <string>
#include <vector>

#include "catalog/cpu_features.h"
#include "compiler/aot/layout.h"

namespace whittle::aot {

// The code that runs the steps. The statements refer to the variables `arena`,
// `weights`, `state` and `pool` and to the function's parameters, and return an
// error's text.
struct BodySource {
  std::string includes;
  // Of the kernels and their variants. Nothing else depends on the CPU
  // features.
  std::string kernel_declarations;
  std::string definitions;  // Of parameters and loops.
  std::string statements;
  std::string reset;  // Statements that fill the state, which is zeros by then.
};

BodySource WriteBody(const Launches& model, const std::vector<Step>& steps,
                     const Layout& layout,
                     const catalog::CpuFeatures& cpu_features);

// Their names in the function's signature.
std::string InputName(int index);
std::string OutputName(int index);

}  // namespace whittle::aot

#endif  // WHITTLE_COMPILER_AOT_BODY_SOURCE_H_
