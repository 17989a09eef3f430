#include "compiler/aot/launches.h"

#include "runtime/aot/lean.h"

namespace whittle::aot {

const kernels::KernelInfo& KernelOf(const Launch& launch) {
  // No operator launches these, so the catalog does not know them.
  constexpr const kernels::KernelInfo* kLean[] = {
      &kernels::kLeanMatMul,       &kernels::kLeanConvolution,
      &kernels::kLeanIntegerLayer, &kernels::kLeanIntegerDepthwise,
      &kernels::kLeanQuantize,     &kernels::kLeanDequantize};
  for (const kernels::KernelInfo* kernel : kLean) {
    if (kernel->id == launch.kernel_id) return *kernel;
  }
  return *catalog::FindKernel(launch.kernel_id);
}

}  // namespace whittle::aot
