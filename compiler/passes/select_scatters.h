#ifndef WHITTLE_COMPILER_PASSES_SELECT_SCATTERS_H_
#define WHITTLE_COMPILER_PASSES_SELECT_SCATTERS_H_

#include "compiler/passes/pass.h"

namespace whittle::compiler {

// A decomposed export spells `whole[i] = part` as where(arange(n) == i,
// expand(unsqueeze(part)), whole). This makes aten::select_scatter of it again,
// whose result may have other strides.
bool RecomposeSelectScatters(PassContext& context);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_SELECT_SCATTERS_H_
