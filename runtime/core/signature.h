// A signature is what the device keeps of an operator's schema. It has one
// letter for each argument, then optionally a colon and the defaults of the
// last arguments (not counting `out` tensors), each followed by a comma.
//
//   t Tensor   i int   f float   b bool   n Scalar   s str   d Dict   a any
//   u Tensor[]   j int[]   g float[]   c bool[]   o Scalar[]   w str[]
//   v Tensor?[]   l any list
//
// A capital letter also accepts None. "*" accepts any number of anything.
// A default is n, b0, b1, i-3, f1e-05, sTEXT, or lN followed by N defaults.
// aten::add.Tensor's signature is "ttn:i1,".

#ifndef WHITTLE_RUNTIME_CORE_SIGNATURE_H_
#define WHITTLE_RUNTIME_CORE_SIGNATURE_H_

#include "runtime/core/program.h"
#include "runtime/core/run_context.h"
#include "runtime/core/status.h"
#include "runtime/core/value.h"

namespace whittle::core {

// The number of arguments, or -1 for any number.
int ArgumentCount(const char* signature);

// Gives a runnable operator the defaults that follow `specified` arguments.
bool BindDefaults(OperatorUse& use, int specified, RunContext& context);

// `args` has ArgumentCount(signature) values.
bool CheckArguments(const char* signature, const Value* args, Status& status);

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_SIGNATURE_H_
