#include "runtime/kernels/gemm/panel.h"

#include "runtime/kernels/support/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/gemm/panel.cc"
#include "hwy/foreach_target.h"
#include "runtime/kernels/gemm/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace whittle::kernels::HWY_NAMESPACE {
namespace {

HWY_INLINE Vector AddProduct(Vector a, Vector b, Vector sum) {
  return hn::MulAdd(a, b, sum);
}

}  // namespace
}  // namespace whittle::kernels::HWY_NAMESPACE
#include "runtime/kernels/gemm/panel_tiles-inl.h"
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whittle::kernels {

template <Cpu kCpu>
void MultiplyPanel(const PanelProduct& product) {
  WHITTLE_SIMD_FUNCTION(kCpu, MultiplyRows)(product);
}
WHITTLE_INSTANTIATE(WHITTLE_VECTOR_CPUS, MultiplyPanel)

}  // namespace whittle::kernels
#endif
