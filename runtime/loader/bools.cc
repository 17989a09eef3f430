#include "runtime/loader/bools.h"

#include "runtime/core/tensor.h"
#include "runtime/loader/other_formats.h"

namespace whittle::loader {

core::Value CheckBools(core::Value value, core::Status& status) {
  const core::Tensor* const tensor = value.tensor();
  if (tensor == nullptr || tensor->dtype != DType::kBool) return value;
  char seen = 0;
  for (int64_t i = 0; i < tensor->storage->size; ++i)
    seen |= tensor->storage->data[i];
  if ((seen & ~1) != 0) FailDamaged("a bool is neither 0 nor 1", status);
  return value;
}

}  // namespace whittle::loader
