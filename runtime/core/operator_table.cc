#include "runtime/core/operator_table.h"

#include <cstring>

namespace whittle::core {

const OperatorEntry* FindOperator(const Runtime& runtime, const char* name) {
  for (int i = 0; i < runtime.operator_count; ++i) {
    if (std::strcmp(runtime.operators[i].name, name) == 0)
      return &runtime.operators[i];
  }
  return nullptr;
}

KernelFunction FindKernel(const Runtime& runtime, uint32_t key) {
  int low = 0;
  int high = runtime.kernel_count;
  while (low < high) {
    const int middle = (low + high) / 2;
    const KernelEntry& entry = runtime.kernels[middle];
    if (entry.key == key) return entry.function;
    if (entry.key < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return nullptr;
}

}  // namespace whittle::core
