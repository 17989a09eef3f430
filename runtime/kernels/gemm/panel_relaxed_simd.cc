// The panel product with WebAssembly's relaxed multiply-add. It has a source of
// its own, since LLVM lets every function of a source use the features of any.

#include "runtime/kernels/gemm/panel.h"

#if defined(__wasm_simd128__)
#include "runtime/kernels/support/simd.h"
// After its settings.
#include "runtime/kernels/gemm/vectors-inl.h"

HWY_PUSH_ATTRIBUTES("simd128,relaxed-simd")
namespace whittle::kernels::HWY_NAMESPACE {
namespace {

HWY_INLINE Vector AddProduct(Vector a, Vector b, Vector sum) {
  return Vector{__builtin_wasm_relaxed_madd_f32x4(a.raw, b.raw, sum.raw)};
}

}  // namespace
}  // namespace whittle::kernels::HWY_NAMESPACE
#include "runtime/kernels/gemm/panel_tiles-inl.h"
HWY_POP_ATTRIBUTES
#endif

namespace whittle::kernels {

template <>
void MultiplyPanel<Cpu::kRelaxedSimd>(const PanelProduct& product) {
#if defined(__wasm_simd128__)
  HWY_NAMESPACE::MultiplyRows(product);
#else
  MultiplyPanel<Cpu::kPlain>(product);
#endif
}

}  // namespace whittle::kernels
