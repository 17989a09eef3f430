// Whether the optimizer may give tensors other strides than PyTorch would.

#ifndef WHITTLE_COMPILER_PASSES_LAYOUT_FREEDOM_H_
#define WHITTLE_COMPILER_PASSES_LAYOUT_FREEDOM_H_

#include "compiler/passes/pass.h"

namespace whittle::compiler {

// A model can tell its tensors' strides by asking for them, and by writing to a
// tensor that is a view of another in one layout and a copy in the next.
bool CanObserveStrides(PassContext& context);

// view fails on some strides. Where they cannot be observed, reshape is the
// same without that.
void ReplaceViewsWithReshapes(PassContext& context);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_LAYOUT_FREEDOM_H_
