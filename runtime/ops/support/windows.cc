#include "runtime/ops/support/windows.h"

#include "runtime/ops/support/copy.h"

namespace whittle::ops {

void ReadAxes(OperatorCall& call, const Value& list, const char* name,
              int least, int rank, int64_t WindowAxis::* field,
              Window& window) {
  if (list.is_none()) return;
  call.Check(list.size() == 1 || list.size() == rank,
             "{} must have 1 or {} items, not {}", name, rank, list.size());
  for (int i = 0; i < rank; ++i) {
    const int64_t value = list[list.size() == 1 ? 0 : i].integer();
    if (call.Check(value >= least && value <= INT32_MAX, "{} cannot be {}",
                   name, value))
      window.axes[3 - rank + i].*field = value;
  }
}

bool ReadImage(OperatorCall& call, const Tensor* image, int rank,
               Window& window) {
  const int leading = image->rank() - rank;
  for (int i = 0; i < rank; ++i)
    window.axes[3 - rank + i].input = image->sizes[leading + i];
  return call.Check((leading == 1 || leading == 2) && window.inputs() > 0,
                    "the input must have {} or {} dimensions and some pixels, "
                    "not shape {}",
                    rank + 1, rank + 2, image->sizes);
}

Dims OutputSizes(const Tensor* image, int rank, const Window& window) {
  Dims sizes = image->sizes;
  for (int i = 1; i <= rank; ++i)
    sizes[sizes.rank() - i] = window.axes[3 - i].output;
  return sizes;
}

Tensor* InFormat(OperatorCall& call, Tensor* result, DType dtype,
                 MemoryFormat format) {
  if (format == MemoryFormat::kContiguous) return Convert(call, result, dtype);
  // An image alone is laid out like a batch of one.
  const bool alone = result->rank() == 3;
  Dims sizes = result->sizes;
  if (alone) sizes.Insert(0, 1);
  Dims strides = StridesIn(format, sizes);
  if (alone) strides.Erase(0);
  return CopyAs(call, result, dtype, strides);
}

}  // namespace whittle::ops
