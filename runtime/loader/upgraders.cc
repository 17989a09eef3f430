#include "runtime/loader/upgraders.h"

#include <cstring>

namespace whittle::loader {
namespace {

void Upgrade(const ChangedOperator& changed, core::Function& function,
             core::RunContext& context) {
  for (core::Instruction& instruction : function.code) {
    if (instruction.opcode != core::Opcode::kOperator) continue;
    core::Value& name = function.operators[instruction.x].name;
    if (std::strcmp(name.text(), changed.name) != 0) continue;
    if (changed.old_argument_count != 0) {
      instruction.n = changed.old_argument_count;
    } else {
      name = core::NewString(
          changed.old_name, static_cast<int64_t>(std::strlen(changed.old_name)),
          context);
    }
  }
}

}  // namespace

bool UpgradeOperators(core::Program& program, core::RunContext& context) {
  for (const ChangedOperator& changed : kChangedOperators) {
    if (program.operator_version >= changed.since) continue;
    for (core::Function& function : program.functions)
      Upgrade(changed, function, context);
  }
  program.operator_version = UINT8_MAX;  // No operator is newer than it now.
  return context.ok();
}

}  // namespace whittle::loader
