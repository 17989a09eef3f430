// Evenly spaced numbers, and window functions.

#include "runtime/kernels/tensor/ranges.h"

#include <cmath>
#include <type_traits>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/creation.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/elements.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/shaping.h"

namespace whittle::ops {
namespace {

// The kernel is a template argument so that its name stays out of the binary.
template <const auto& Kernel>
void ReturnVector(
    OperatorCall& call, DType dtype,
    const typename std::remove_cvref_t<decltype(Kernel)>::Params& params) {
  call.Check(dtype != DType::kBool, "the dtype cannot be bool");
  Tensor* const out = call.NewTensor(ComputeType(dtype), {params.count});
  call.Launch(Kernel, out->dtype, params, {out}, {});
  call.Return(Convert(call, out, dtype));
}

// Negative if there is no such range.
int64_t RangeLength(const kernels::ArangeParams& range, const Value& end,
                    DType dtype) {
  const double steps = (end.real() - range.start) / range.step;
  if (!(steps >= 0 && steps < 0x1p62)) return -1;
  if (dtype != DType::kInt64) {
    const auto whole = static_cast<int64_t>(steps);
    return static_cast<double>(whole) < steps ? whole + 1 : whole;
  }
  const int64_t sign = range.step < 0 ? -1 : 1;
  const uint64_t distance = (end.integer() - range.integer_start) * sign;
  const uint64_t stride = range.integer_step * sign;
  if (stride == 0) return -1;
  return distance == 0 ? 0 : static_cast<int64_t>((distance - 1) / stride + 1);
}

void ReturnWindow(OperatorCall& call, double alpha, double beta) {
  WHITTLE_ARGUMENTS(kWindowLength, kPeriodic);
  WHITTLE_LAST_ARGUMENTS(call, kDtype, kLayout, kDevice, kPinMemory);
  const DType dtype = OptionsDType(call, kDtype, DType::kFloat32);
  call.Check(IsFloating(dtype), "the dtype must be floating, not {}", dtype);
  const int64_t count = call.integer(kWindowLength);
  const bool periodic = kDtype.position() == kPeriodic || call.flag(kPeriodic);
  ReturnVector<kernels::kCosineWindow>(
      call, dtype, {count, periodic ? count : count - 1, alpha, beta});
}

// For an integer dtype, the bounds are integers too.
template <const auto& Kernel>
void ReturnSpaced(OperatorCall& call, DType dtype, double start, double end,
                  double base = 0) {
  WHITTLE_ARGUMENTS(kStart, kEnd, kSteps);
  if (IsInteger(dtype)) {
    start = std::trunc(start);
    end = std::trunc(end);
  }
  ReturnVector<Kernel>(call, dtype, {call.integer(kSteps), start, end, base});
}

void ReturnLinspace(OperatorCall& call, double start, double end) {
  WHITTLE_ARGUMENTS(kStart, kEnd, kSteps, kDtype);
  ReturnSpaced<kernels::kLinspace>(
      call, OptionsDType(call, kDtype, DType::kFloat32), start, end);
}

// A number, or a tensor that holds one.
double BoundAt(OperatorCall& call, ArgumentIndex index) {
  Tensor* const tensor = call.tensor(index);
  return tensor != nullptr ? ReadItem(call, tensor).real() : call.real(index);
}

}  // namespace

void Arange(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kStartOrEnd, kEndOrDtype, kStep);
  WHITTLE_LAST_ARGUMENTS(call, kDtype, kLayout, kDevice, kPinMemory);
  const int leading = kDtype.position();
  const Value start = leading > 1 ? call.arg(kStartOrEnd) : Value(0);
  const Value& end = call.arg(leading > 1 ? kEndOrDtype : kStartOrEnd);
  const Value step = leading > 2 ? call.arg(kStep) : Value(1);
  const bool real = start.is(Kind::kDouble) || end.is(Kind::kDouble) ||
                    step.is(Kind::kDouble);
  const DType dtype =
      OptionsDType(call, kDtype, real ? DType::kFloat32 : DType::kInt64);
  kernels::ArangeParams params = {0, start.integer(), step.integer(),
                                  start.real(), step.real()};
  params.count = RangeLength(params, end, dtype);
  call.Check(params.count >= 0, "the step does not lead from start to end");
  ReturnVector<kernels::kArange>(call, dtype, params);
}

void Linspace(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kStart, kEnd);
  ReturnLinspace(call, call.real(kStart), call.real(kEnd));
}

void LinspaceOfTensors(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kStart, kEnd);
  ReturnLinspace(call, BoundAt(call, kStart), BoundAt(call, kEnd));
}

void LogspaceOfTensors(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kStart, kEnd, kSteps, kBase, kDtype);
  ReturnSpaced<kernels::kLogspace>(
      call, OptionsDType(call, kDtype, DType::kFloat32), BoundAt(call, kStart),
      BoundAt(call, kEnd), call.real(kBase));
}

// Unlike arange, it includes its end.
void InclusiveRange(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kStart, kEnd, kStepOrDtype);
  WHITTLE_LAST_ARGUMENTS(call, kDtype, kLayout, kDevice, kPinMemory);
  const Value step =
      kDtype.position() > kStepOrDtype ? call.arg(kStepOrDtype) : Value(1);
  const double steps = (call.real(kEnd) - call.real(kStart)) / step.real();
  if (!call.Check(steps >= 0 && steps < 0x1p62,
                  "the step does not lead from start to end"))
    return;
  ReturnVector<kernels::kArange>(
      call, OptionsDType(call, kDtype, DType::kFloat32),
      {static_cast<int64_t>(steps) + 1, call.integer(kStart), step.integer(),
       call.real(kStart), step.real()});
}

void IndicesOfDim(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kLike, kDim);
  const Tensor* const like = call.tensor(kLike);
  ReturnVector<kernels::kArange>(
      call, DType::kInt64,
      {like->sizes[ExistingDim(call, like, call.integer(kDim))], 0, 1});
}

void Logspace(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kStart, kEnd, kSteps, kBase, kDtype);
  ReturnSpaced<kernels::kLogspace>(
      call, OptionsDType(call, kDtype, DType::kFloat32), call.real(kStart),
      call.real(kEnd), call.real(kBase));
}

void HannWindow(OperatorCall& call) { ReturnWindow(call, 0.5, 0.5); }

void HammingWindow(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kWindowLength, kPeriodic, kAlpha, kBeta);
  WHITTLE_LAST_ARGUMENTS(call, kDtype, kLayout, kDevice, kPinMemory);
  ReturnWindow(call, kDtype.position() > kAlpha ? call.real(kAlpha) : 0.54,
               kDtype.position() > kBeta ? call.real(kBeta) : 0.46);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Arange),
     DTypeRule::kFactory,
     {&kernels::kArange},
     "aten::arange(Scalar end, *, " WHITTLE_TENSOR_OPTIONS ") -> Tensor;"
     "aten::arange.start(Scalar start, Scalar end, *, " WHITTLE_TENSOR_OPTIONS
     ") -> Tensor;"
     "aten::arange.start_step(Scalar start, Scalar end, Scalar step=1, "
     "*, " WHITTLE_TENSOR_OPTIONS ") -> Tensor",
     kPure},
    {WHITTLE_FUNCTION(Linspace),
     DTypeRule::kFirst,
     {&kernels::kLinspace},
     "aten::linspace(Scalar start, Scalar end, int steps, "
     "*, " WHITTLE_TENSOR_OPTIONS ") -> Tensor",
     kPure,
     {.results = {Gives::kWorkingOrAlso}, .also = SetOf(DType::kFloat32)}},
    {WHITTLE_FUNCTION(Logspace),
     DTypeRule::kFirst,
     {&kernels::kLogspace},
     "aten::logspace(Scalar start, Scalar end, int steps, float base=10.0, "
     "*, " WHITTLE_TENSOR_OPTIONS ") -> Tensor",
     kPure,
     {.results = {Gives::kWorkingOrAlso}, .also = SetOf(DType::kFloat32)}},
    {WHITTLE_FUNCTION(HannWindow),
     DTypeRule::kFactory,
     {&kernels::kCosineWindow},
     "aten::hann_window(int window_length, *, " WHITTLE_TENSOR_OPTIONS
     ") -> Tensor;"
     "aten::hann_window.periodic(int window_length, bool periodic, "
     "*, " WHITTLE_TENSOR_OPTIONS ") -> Tensor",
     kPure},
    {WHITTLE_FUNCTION(HammingWindow),
     DTypeRule::kFactory,
     {&kernels::kCosineWindow},
     "aten::hamming_window(int window_length, *, " WHITTLE_TENSOR_OPTIONS
     ") -> Tensor;"
     "aten::hamming_window.periodic(int window_length, bool periodic, "
     "*, " WHITTLE_TENSOR_OPTIONS ") -> Tensor;"
     "aten::hamming_window.periodic_alpha(int window_length, bool periodic, "
     "float alpha, *, " WHITTLE_TENSOR_OPTIONS ") -> Tensor;"
     "aten::hamming_window.periodic_alpha_beta(int window_length, bool "
     "periodic, float alpha, float beta, *, " WHITTLE_TENSOR_OPTIONS
     ") -> Tensor",
     kPure},
    {WHITTLE_FUNCTION(LinspaceOfTensors),
     DTypeRule::kFactory,
     {&kernels::kLinspace},
     "aten::linspace.Tensor_Tensor(Tensor start, Tensor end, int steps, "
     "*, " WHITTLE_TENSOR_OPTIONS ") -> Tensor;"
     "aten::linspace.Tensor_Scalar(Tensor start, Scalar end, int steps, "
     "*, " WHITTLE_TENSOR_OPTIONS ") -> Tensor;"
     "aten::linspace.Scalar_Tensor(Scalar start, Tensor end, int steps, "
     "*, " WHITTLE_TENSOR_OPTIONS ") -> Tensor",
     kPure,
     {.results = {Gives::kWorkingOrAlso},
      .also = SetOf(DType::kFloat32),
      .reads_data = true}},
    {WHITTLE_FUNCTION(LogspaceOfTensors),
     DTypeRule::kFactory,
     {&kernels::kLogspace},
     "aten::logspace.Tensor_Tensor(Tensor start, Tensor end, int steps, float "
     "base=10.0, *, " WHITTLE_TENSOR_OPTIONS ") -> Tensor;"
     "aten::logspace.Tensor_Scalar(Tensor start, Scalar end, int steps, float "
     "base=10.0, *, " WHITTLE_TENSOR_OPTIONS ") -> Tensor;"
     "aten::logspace.Scalar_Tensor(Scalar start, Tensor end, int steps, float "
     "base=10.0, *, " WHITTLE_TENSOR_OPTIONS ") -> Tensor",
     kPure,
     {.results = {Gives::kWorkingOrAlso},
      .also = SetOf(DType::kFloat32),
      .reads_data = true}},
    {WHITTLE_FUNCTION(InclusiveRange),
     DTypeRule::kFirst,
     {&kernels::kArange},
     "aten::range(Scalar start, Scalar end, *, " WHITTLE_TENSOR_OPTIONS
     ") -> Tensor;"
     "aten::range.step(Scalar start, Scalar end, Scalar step=1, "
     "*, " WHITTLE_TENSOR_OPTIONS ") -> Tensor",
     kPure,
     {.results = {Gives::kWorkingOrAlso}, .also = SetOf(DType::kFloat32)}},
    {WHITTLE_FUNCTION(IndicesOfDim),
     DTypeRule::kNone,
     {&kernels::kArange},
     "aten::_dim_arange(Tensor like, int dim) -> Tensor",
     kMetadata,
     {.results = {Gives::kInt64}, .also = SetOf(DType::kInt64)}},
};
WHITTLE_OPERATOR_FAMILY(ranges, kOperators);

}  // namespace whittle::ops
