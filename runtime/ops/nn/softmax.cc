// Softmax and its logarithm.

#include "runtime/kernels/nn/softmax.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

using kernels::SoftmaxKind;

void ReturnSoftmax(OperatorCall& call, SoftmaxKind kind, DType dtype) {
  WHITTLE_ARGUMENTS(kSelf, kDim);
  Tensor* const self = Convert(call, call.tensor(kSelf), dtype);
  const int dim = call.WrapDim(call.integer(kDim), self->rank());
  const int last = call.WrapDim(-1, self->rank());
  if (!IsFloating(dtype)) {
    call.Check(self->numel() == 0, "needs a floating dtype, not {}", dtype);
    return call.Return(call.NewTensor(dtype, self->sizes));
  }
  Tensor* const rows =
      Dense(call, Transposed(call, self, dim, last), ComputeType(dtype));
  Tensor* out = call.NewTensor(rows->dtype, rows->sizes);
  const int64_t count = rows->numel() > 0 ? rows->sizes.Product(0, last) : 0;
  call.Launch(kernels::kSoftmax, rows->dtype,
              {count, rows->sizes.Product(last), kind}, {out}, {rows});
  if (dim != last) out = Transposed(call, out, dim, last);
  call.Return(Dense(call, out, dtype));
}

void ReturnSoftmaxAs(OperatorCall& call, SoftmaxKind kind) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kDtype);
  ReturnSoftmax(call, kind, call.dtype(kDtype, call.tensor(kSelf)->dtype));
}

void ReturnCoreSoftmax(OperatorCall& call, SoftmaxKind kind) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kHalfToFloat);
  call.Check(!call.flag(kHalfToFloat),
             "half_to_float is for GPUs; export the model on the CPU");
  ReturnSoftmax(call, kind, call.tensor(kSelf)->dtype);
}

}  // namespace

void Softmax(OperatorCall& call) { ReturnSoftmaxAs(call, SoftmaxKind::kPlain); }
void LogSoftmax(OperatorCall& call) {
  ReturnSoftmaxAs(call, SoftmaxKind::kLog);
}
void SafeSoftmax(OperatorCall& call) {
  ReturnSoftmaxAs(call, SoftmaxKind::kSafe);
}
void CoreSoftmax(OperatorCall& call) {
  ReturnCoreSoftmax(call, SoftmaxKind::kPlain);
}
void CoreLogSoftmax(OperatorCall& call) {
  ReturnCoreSoftmax(call, SoftmaxKind::kLog);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Softmax),
     DTypeRule::kFirst,
     {&kernels::kSoftmax},
     "aten::softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> "
     "Tensor [int_out];"
     "aten::special_softmax(Tensor self, int dim, ScalarType? dtype=None) -> "
     "Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(LogSoftmax),
     DTypeRule::kFirst,
     {&kernels::kSoftmax},
     "aten::log_softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> "
     "Tensor [int_out];"
     "aten::special_log_softmax(Tensor self, int dim, *, ScalarType? "
     "dtype=None) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(SafeSoftmax),
     DTypeRule::kFirst,
     {&kernels::kSoftmax},
     "aten::_safe_softmax(Tensor self, int dim, ScalarType? dtype=None) -> "
     "Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(CoreSoftmax),
     DTypeRule::kFirst,
     {&kernels::kSoftmax},
     "aten::_softmax(Tensor self, int dim, bool half_to_float) -> Tensor "
     "[out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(CoreLogSoftmax),
     DTypeRule::kFirst,
     {&kernels::kSoftmax},
     "aten::_log_softmax(Tensor self, int dim, bool half_to_float) -> Tensor "
     "[out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
};
WHITTLE_OPERATOR_FAMILY(softmax, kOperators);

}  // namespace whittle::ops
