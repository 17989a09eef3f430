#ifndef WHITTLE_COMPILER_LOWER_FUNCTION_H_
#define WHITTLE_COMPILER_LOWER_FUNCTION_H_

#include "compiler/graph/module.h"
#include "runtime/core/program.h"

namespace whittle::compiler {

// Fills an empty function with the method's code for the stack machine, with
// its operators resolved in `runtime`. A register is cleared as soon as its
// value is dead. The constants are the graph's own values.
void LowerMethod(const graph::Method& method, const Runtime& runtime,
                 core::Function& function);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_LOWER_FUNCTION_H_
