// The window functions that are more than one cosine.

#include <cmath>
#include <cstdint>
#include <numbers>

#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/elementwise/special.h"
#include "runtime/kernels/elementwise/unary.h"
#include "runtime/kernels/tensor/ranges.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/creation.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {
namespace {

// Gives `shape` the window's places, from -1 to 1, and returns its result.
void ReturnTaper(OperatorCall& call,
                 Tensor* (*shape)(OperatorCall&, Tensor*, DType)) {
  WHITTLE_ARGUMENTS(kWindowLength, kPeriodic);
  WHITTLE_LAST_ARGUMENTS(call, kDtype, kLayout, kDevice, kPinMemory);
  const DType dtype = OptionsDType(call, kDtype, DType::kFloat32);
  call.Check(IsFloating(dtype), "the dtype must be floating, not {}", dtype);
  const int64_t count = call.integer(kWindowLength);
  const bool periodic = kDtype.position() == kPeriodic || call.flag(kPeriodic);
  kernels::ArangeParams params = {count};
  if (count > 1) {
    params.start = -1;
    params.step = 2.0 / static_cast<double>(periodic ? count : count - 1);
  }
  Tensor* const places = call.NewTensor(ComputeType(dtype), {count});
  call.Launch(kernels::kArange, places->dtype, params, {places}, {});
  call.Return(Convert(call, shape(call, places, places->dtype), dtype));
}

Tensor* Triangle(OperatorCall& call, Tensor* x, DType dtype) {
  return Map(call, kernels::kAdd, dtype,
             {1, Map(call, kernels::kAbs, dtype, {x}), -1});
}

// 0.42 + 0.5 cos(pi x) + 0.08 cos(2 pi x), as a polynomial in the first cosine.
Tensor* TwoCosines(OperatorCall& call, Tensor* x, DType dtype) {
  Tensor* const cosine =
      Map(call, kernels::kCos, dtype,
          {Map(call, kernels::kMul, dtype, {x, std::numbers::pi})});
  return Map(
      call, kernels::kAdd, dtype,
      {0.34, cosine, Map(call, kernels::kAdd, dtype, {0.5, cosine, 0.16})});
}

// I0(beta sqrt(1 - x^2)) / I0(beta)
Tensor* BesselBell(OperatorCall& call, Tensor* x, DType dtype) {
  WHITTLE_ARGUMENTS(kWindowLength, kPeriodic, kBeta);
  WHITTLE_LAST_ARGUMENTS(call, kDtype, kLayout, kDevice, kPinMemory);
  const double beta = kDtype.position() > kBeta ? call.real(kBeta) : 12;
  Tensor* const squares =
      Map(call, kernels::kAdd, dtype,
          {beta * beta, Map(call, kernels::kMul, dtype, {x, x}), -beta * beta});
  Tensor* const roots = Map(call, kernels::kSqrt, dtype,
                            {Map(call, kernels::kAbs, dtype, {squares})});
  return Map(call, kernels::kDiv, dtype,
             {Map(call, kernels::kBesselI0, dtype, {roots}),
              Map(call, kernels::kBesselI0, dtype, {beta})});
}

}  // namespace

void BartlettWindow(OperatorCall& call) { ReturnTaper(call, Triangle); }
void BlackmanWindow(OperatorCall& call) { ReturnTaper(call, TwoCosines); }
void KaiserWindow(OperatorCall& call) { ReturnTaper(call, BesselBell); }

#define WHITTLE_TAPER_SCHEMAS(name)                                        \
  "aten::" name "(int window_length, *, " WHITTLE_TENSOR_OPTIONS           \
  ") -> Tensor;"                                                           \
  "aten::" name                                                            \
  ".periodic(int window_length, bool periodic, *, " WHITTLE_TENSOR_OPTIONS \
  ") -> Tensor"

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(BartlettWindow),
     DTypeRule::kFactory,
     {&kernels::kArange, &kernels::kAdd, &kernels::kAbs},
     WHITTLE_TAPER_SCHEMAS("bartlett_window"),
     kPure},
    {WHITTLE_FUNCTION(BlackmanWindow),
     DTypeRule::kFactory,
     {&kernels::kArange, &kernels::kAdd, &kernels::kMul, &kernels::kCos},
     WHITTLE_TAPER_SCHEMAS("blackman_window"),
     kPure},
    {WHITTLE_FUNCTION(KaiserWindow),
     DTypeRule::kFactory,
     {&kernels::kArange, &kernels::kAdd, &kernels::kMul, &kernels::kDiv,
      &kernels::kAbs, &kernels::kSqrt, &kernels::kBesselI0},
     WHITTLE_TAPER_SCHEMAS(
         "kaiser_window") ";aten::kaiser_window.beta(int window_length, bool "
                          "periodic, float beta, *, " WHITTLE_TENSOR_OPTIONS
                          ") -> Tensor",
     kPure},
};
WHITTLE_OPERATOR_FAMILY(tapers, kOperators);

}  // namespace whittle::ops
