#ifndef WHITTLE_COMPILER_EMIT_PICKLER_H_
#define WHITTLE_COMPILER_EMIT_PICKLER_H_

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/cord.h"
#include "runtime/core/program.h"
#include "runtime/core/tensor.h"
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

// How PyTorch saves a tensor: its storage's class, such as
// "torch.FloatStorage"; its sizes and strides; and its quantization scheme.
std::string StorageClassOf(const core::Tensor& tensor);
std::pair<core::Dims, core::Dims> SavedLayoutOf(const core::Tensor& tensor);
const char* SchemeOf(const core::Quantization& quantization);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_EMIT_PICKLER_H_
