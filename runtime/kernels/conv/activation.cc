#include "runtime/kernels/conv/activation.h"

#include <cstring>
#include <utility>

#include "runtime/kernels/elementwise/activations.h"
#include "runtime/kernels/gemm/panel.h"
#include "runtime/kernels/support/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/conv/activation.cc"
#include "hwy/foreach_target.h"
#include "runtime/kernels/gemm/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace whittle::kernels::HWY_NAMESPACE {
namespace {

// 1 + exp(-x). Adding 1 hides the subnormals, so this needs half of FastExp's
// steps.
HWY_INLINE Vector SigmoidDivisor(Vector x) {
  x = Clamped(x, Splat(-89), Splat(87));
  // Adding this rounds to an integer, and leaves its power of two's exponent
  // in the low bits. That of 128 is infinity's.
  const Vector rounder = Splat(0x1.8p23f + 127);
  const Vector shifted = hn::MulAdd(x, Splat(-1.442695041f), rounder);
  const Vector n = hn::Sub(shifted, rounder);
  // x + n ln 2. Unless that is fused, it takes ln 2 in two parts.
  const Vector r = HWY_NATIVE_FMA
                       ? hn::MulAdd(n, Splat(0.6931471806f), x)
                       : hn::MulAdd(n, Splat(3.194618495e-5f),
                                    hn::MulAdd(n, Splat(0x1.62ep-1f), x));
  // A minimax fit of exp(-r), within 1e-7.
  Vector sum = hn::MulAdd(r, Splat(-8.290229301e-03f), Splat(4.189839014e-02f));
  sum = hn::MulAdd(r, sum, Splat(-1.666764007e-01f));
  sum = hn::MulAdd(r, sum, Splat(4.999914615e-01f));
  sum = hn::MulAdd(r, sum, Splat(-9.999997054e-01f));
  sum = hn::MulAdd(r, sum, Splat(1));
  const hn::RebindToUnsigned<Tag> bits;
  const Vector power =
      hn::BitCast(kTag, hn::ShiftLeft<23>(hn::BitCast(bits, shifted)));
  return hn::MulAdd(sum, power, Splat(1));
}

HWY_INLINE Vector Sigmoid(Vector x) {
  return hn::Div(Splat(1), SigmoidDivisor(x));
}
HWY_INLINE Vector Silu(Vector x) { return hn::Div(x, SigmoidDivisor(x)); }

HWY_INLINE Vector Hardsigmoid(Vector x) {
  return Clamped(hn::MulAdd(x, Splat(1.0f / 6), Splat(0.5f)), Splat(0),
                 Splat(1));
}
HWY_INLINE Vector Hardswish(Vector x) { return hn::Mul(x, Hardsigmoid(x)); }

HWY_INLINE Vector Gelu(Vector x) {
  HWY_ALIGN float lanes[kLanes];
  hn::Store(x, kTag, lanes);
  WHITTLE_VECTOR_LOOP
  for (int i = 0; i < kLanes; ++i) lanes[i] = element::Gelu(lanes[i]);
  return hn::Load(kTag, lanes);
}

// (1 + tanh(y)) / 2 is sigmoid(2 y).
HWY_INLINE Vector GeluTanh(Vector x) {
  constexpr float kScale = 1.595769122f;  // 2 sqrt(2 / pi)
  const Vector factor =
      hn::MulAdd(hn::Mul(x, x), Splat(kScale * 0.044715f), Splat(kScale));
  return hn::Div(x, SigmoidDivisor(hn::Mul(x, factor)));
}

// `count` is a multiple of kLanes.
template <Vector (*kFunction)(Vector)>
HWY_FLATTEN void ApplyToVectors(float* data, int64_t count) {
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < count; i += kLanes)
    Put(kFunction(VectorAt(data + i)), data + i);
}

using RunFunction = void (*)(float* data, int64_t count);

HWY_INLINE RunFunction FunctionOf(Activation activation) {
  switch (activation) {
    case Activation::kSilu:
      return ApplyToVectors<Silu>;
    case Activation::kHardswish:
      return ApplyToVectors<Hardswish>;
    case Activation::kSigmoid:
      return ApplyToVectors<Sigmoid>;
    case Activation::kHardsigmoid:
      return ApplyToVectors<Hardsigmoid>;
    case Activation::kGelu:
      return ApplyToVectors<Gelu>;
    default:
      return ApplyToVectors<GeluTanh>;
  }
}

void ActivateRows(Activation activation, float* data, int64_t rows,
                  int64_t columns, int64_t row_stride) {
  if (columns == row_stride) columns *= std::exchange(rows, 1);
  const RunFunction apply = FunctionOf(activation);
  const int64_t rest = columns & (kLanes - 1);
  const int64_t whole = columns - rest;
  HWY_ALIGN float last[kLanes] = {};
  for (; rows > 0; --rows, data += row_stride) {
    apply(data, whole);
    if (rest == 0) continue;
    std::memcpy(last, data + whole, rest * sizeof(float));
    apply(last, kLanes);
    std::memcpy(data + whole, last, rest * sizeof(float));
  }
}

}  // namespace
}  // namespace whittle::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whittle::kernels {

template <Cpu kCpu>
void Activate(Activation activation, float* data, int64_t rows, int64_t columns,
              int64_t row_stride) {
  WHITTLE_SIMD_FUNCTION(kCpu, ActivateRows)(activation, data, rows, columns,
                                            row_stride);
}
WHITTLE_INSTANTIATE(WHITTLE_PANEL_CPUS, Activate)

}  // namespace whittle::kernels
#endif
