#ifndef WHITTLE_COMPILER_EMIT_PICKLER_H_
#define WHITTLE_COMPILER_EMIT_PICKLER_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/core/value.h"

namespace whittle::compiler {

struct Pickle {
  std::string bytes;
  // The bytes of the tensors, which the pickle names by their position here.
  // They live as long as the value does.
  std::vector<std::string_view> storages;
};

// Pickles a value as TorchScript does. What was shared stays shared. If `state`
// is not null, the value is an object that its __setstate__ restores from that.
absl::StatusOr<Pickle> PickleValue(const core::Value& value,
                                   const core::Value* state = nullptr);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_EMIT_PICKLER_H_
