// Dropout that is switched off returns its input itself, not a copy.

#include "compiler/passes/pass.h"

namespace whittle::compiler {

bool RemoveDropout(PassContext& context) {
  return context.RewriteNodes([&](Node* node) {
    if (!graph::IsCallOf(
            *node, {"aten::dropout", "aten::feature_dropout",
                    "aten::alpha_dropout", "aten::feature_alpha_dropout"}))
      return false;
    const core::Value* const training = node->input(2)->constant();
    if (training == nullptr || training->flag()) return false;
    context.Replace(node, {node->input(0)});
    return true;
  });
}

}  // namespace whittle::compiler
