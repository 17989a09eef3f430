#include "compiler/import/torchscript/upgraders.h"

#include "runtime/loader/upgraders.h"

namespace whittle::compiler::torchscript {

const catalog::Operator& AsOfVersion(const catalog::Operator& op, int version) {
  for (const loader::ChangedOperator& changed : loader::kChangedOperators) {
    // Source leaves out an argument that was added later, and gets its default.
    if (version < changed.since && op.schema.name == changed.name &&
        changed.old_argument_count == 0)
      return *catalog::FindOperator(changed.old_name);
  }
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter)
  return op;
}

}  // namespace whittle::compiler::torchscript
