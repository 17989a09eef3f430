#ifndef WHITTLE_COMPILER_EMIT_PICKLER_H_
#define WHITTLE_COMPILER_EMIT_PICKLER_H_

#include <span>
#include <string>
#include <vector>

#include "absl/strings/cord.h"
#include "runtime/core/program.h"
#include "runtime/core/value.h"

namespace whittle::compiler {

struct Pickle {
  std::string bytes;
  // The bytes of the tensors, which the pickle names by their position here.
  // They are not copied.
  std::vector<absl::Cord> storages;
};

// Pickles a value as TorchScript does. What was shared stays shared. An object
// that is among `pending` is written as its saved state, and any other as its
// attributes. The value must not hold itself.
Pickle PickleValue(const core::Value& value,
                   std::span<const core::PendingState> pending = {});

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_EMIT_PICKLER_H_
