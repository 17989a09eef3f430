#include "runtime/kernels/complex/complex_copy.h"

namespace whittle::kernels {
namespace {

void ComplexCopy(const MapParams& params, Buffers buffers) {
  constexpr int kPartSize = 8;
  if (params.operands[0].element_size <= kPartSize || params.sizes[0] == 0) {
    ForEachRun(params, buffers, nullptr);
    return;
  }
  MapParams parts = params;
  parts.operands[0].element_size = parts.operands[1].element_size = kPartSize;
  for (int offset = 0; offset <= kPartSize; offset += kPartSize) {
    const KernelArguments arguments = {
        {buffers.at<char>(0) + offset, buffers.at<char>(1) + offset}};
    ForEachRun(parts, Buffers(arguments), nullptr);
  }
}

}  // namespace

WHITTLE_KERNEL(complex_copy, WHITTLE_UNTYPED, ComplexCopy)

}  // namespace whittle::kernels
