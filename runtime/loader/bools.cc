#include "runtime/loader/bools.h"

#include "runtime/core/tensor.h"

namespace whittle::loader {

const core::Value& CheckBools(const core::Value& value, core::Status& status) {
  const core::Tensor* const tensor = value.tensor();
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter)
  if (tensor == nullptr || tensor->dtype != DType::kBool) return value;
  char seen = 0;
  for (int64_t i = 0; i < tensor->storage->size; ++i)
    seen |= tensor->storage->data[i];
  if ((seen & ~1) != 0)
    status.Fail("the file is damaged: a bool is neither 0 nor 1");
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter)
  return value;
}

}  // namespace whittle::loader
