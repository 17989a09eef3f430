// Integrals and derivatives of functions that are given by samples.

#include <cstdint>

#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/reduction/cumulative.h"
#include "runtime/kernels/reduction/reduce.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/reduction.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

Tensor* ButFirst(OperatorCall& call, Tensor* samples, int dim) {
  return Sliced(call, samples, dim, 1, INT64_MAX, 1);
}

Tensor* ButLast(OperatorCall& call, Tensor* samples, int dim) {
  return Sliced(call, samples, dim, 0, -1, 1);
}

// Each sample plus `sign` times the one before it, at their own dtype.
Tensor* WithPrevious(OperatorCall& call, Tensor* samples, int dim, int sign) {
  return Map(call, kernels::kAdd, samples->dtype,
             {ButFirst(call, samples, dim), ButLast(call, samples, dim), sign});
}

// The distances between neighbouring samples along `dim`. `spacing` is that
// distance, or has the samples' coordinates.
Value StepsOf(OperatorCall& call, const Value& spacing, const Tensor* samples,
              int dim) {
  Tensor* places = Convert(call, spacing.tensor(), samples->dtype);
  if (places == nullptr) return spacing;
  if (places->rank() == 1) {
    call.Check(places->sizes[0] == samples->sizes[dim],
               "{} coordinates do not suit {} samples", places->sizes[0],
               samples->sizes[dim]);
    places = WithTrailingOnes(call, places, samples->rank() - 1 - dim);
  }
  return WithPrevious(call, WithRankAtLeast(call, places, samples->rank()), dim,
                      -1);
}

struct Trapezoids {
  Tensor* areas;  // Contiguous, at the dtype that kernels compute in.
  int dim;
  DType dtype;
};

Trapezoids FindTrapezoids(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kY, kX, kDim);
  Tensor* const y = call.tensor(kY);
  const int dim = ExistingDim(call, y, call.integer(kDim));
  for (const Tensor* given : {y, call.tensor(kX)}) {
    call.Check(given == nullptr || !IsInteger(given->dtype) ||
                   ElementSize(given->dtype) > 1,
               "sums of 8-bit integers would wrap; convert them to floats");
  }
  const DType dtype = FloatingOrDefault(ResultType({y, call.arg(kX)}));
  const DType compute = ComputeType(dtype);
  Tensor* const samples = Convert(call, y, compute);
  Tensor* const heights = Map(call, kernels::kMul, compute,
                              {WithPrevious(call, samples, dim, 1), 0.5});
  Tensor* const areas =
      Map(call, kernels::kMul, compute,
          {heights, StepsOf(call, call.arg(kX), samples, dim)});
  return {Contiguous(call, areas), dim, dtype};
}

// The slope at each sample of the parabola through it and its neighbours. At
// the ends, that of the nearest such parabola, or of the nearest chord.
Tensor* SlopesAlong(OperatorCall& call, Tensor* samples, int dim,
                    const Value& spacing, int64_t edge_order) {
  const DType dtype = samples->dtype;
  const int64_t count = samples->sizes[dim];
  if (!call.Check(count > edge_order,
                  "edge_order {} needs more than {} samples", edge_order,
                  count))
    return samples;
  call.Check(spacing.tensor() == nullptr || spacing.tensor()->rank() == 1,
             "coordinates must be vectors");
  const Value steps = StepsOf(call, spacing, samples, dim);
  Tensor* const chords = Map(call, kernels::kDiv, dtype,
                             {WithPrevious(call, samples, dim, -1), steps});
  Value share = 0.5;
  if (Tensor* const uneven = steps.tensor()) {
    share =
        Map(call, kernels::kDiv, dtype,
            {ButLast(call, uneven, dim), WithPrevious(call, uneven, dim, 1)});
  }
  Tensor* const out = call.NewTensor(dtype, samples->sizes);
  Tensor* const inner = Narrowed(call, out, dim, 1, count - 2);
  CopyInto(call, inner,
           Map(call, kernels::kAdd, dtype,
               {ButLast(call, chords, dim), WithPrevious(call, chords, dim, -1),
                share}));
  for (const int end : {0, -1}) {
    Tensor* slope = SelectedAt(call, chords, dim, end);
    if (edge_order == 2) {
      slope = Map(call, kernels::kAdd, dtype,
                  {slope,
                   Map(call, kernels::kAdd, dtype,
                       {slope, SelectedAt(call, inner, dim, end), -1}),
                   1});
    }
    CopyInto(call, SelectedAt(call, out, dim, end), slope);
  }
  return out;
}

// `spacing` is None, a number, or a list with an item for each dimension.
void ReturnGradient(OperatorCall& call, const Value& spacing,
                    ArgumentIndex first) {
  WHITTLE_ARGUMENTS(kSelf);
  WHITTLE_ARGUMENTS_FROM(first, kDim, kEdgeOrder);
  Tensor* const self = call.tensor(kSelf);
  Dims dims =
      call.arg(kDim).is_number() ? Dims{call.integer(kDim)} : call.dims(kDim);
  for (int dim = 0; !call.given(kDim) && dim < self->rank(); ++dim)
    dims.Append(dim);
  DimBits(call, dims, self->rank());
  const int64_t edge_order = call.integer(kEdgeOrder);
  call.Check(edge_order == 1 || edge_order == 2, "edge_order must be 1 or 2");
  const bool listed = spacing.is(Kind::kList);
  call.Check(!listed || spacing.size() == dims.rank(),
             "needs a spacing for each of {} dimensions", dims.rank());
  const Value slopes = call.NewList();
  for (int i = 0; i < dims.rank() && call.ok(); ++i) {
    const Value own = listed              ? spacing[i]
                      : spacing.is_none() ? Value(1)
                                          : spacing;
    const DType dtype = FloatingOrDefault(ResultType({self, own}));
    Tensor* const out =
        SlopesAlong(call, Convert(call, self, ComputeType(dtype)),
                    ExistingDim(call, self, dims[i]), own, edge_order);
    call.Append(slopes, Convert(call, out, dtype));
  }
  call.Return(slopes);
}

}  // namespace

void Trapezoid(OperatorCall& call) {
  const auto [areas, dim, dtype] = FindTrapezoids(call);
  Tensor* const sums =
      Reduce(call, kernels::kSum,
             PlanReduction(call, areas, areas->dtype, 1U << dim, false));
  call.Return(Convert(call, sums, dtype));
}

void CumulativeTrapezoid(OperatorCall& call) {
  const auto [areas, dim, dtype] = FindTrapezoids(call);
  Tensor* const sums = call.NewTensor(areas->dtype, areas->sizes);
  call.Launch(kernels::kRunningSum, sums->dtype, LanesAlong(sums->sizes, dim),
              {sums, nullptr}, {areas});
  call.Return(Convert(call, sums, dtype));
}

void Gradient(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSpacing, kDim);
  ReturnGradient(call, call.arg(kSpacing), kDim);
}

void GradientOfUnitSteps(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim);
  ReturnGradient(call, {}, kDim);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Trapezoid),
     DTypeRule::kPromoteToFloat,
     {&kernels::kAdd, &kernels::kMul, &kernels::kSum},
     "aten::trapezoid.x(Tensor y, Tensor x, *, int dim=-1) -> Tensor;"
     "aten::trapezoid.dx(Tensor y, *, Scalar dx=1, int dim=-1) -> Tensor;"
     "aten::trapz.x(Tensor y, Tensor x, *, int dim=-1) -> Tensor;"
     "aten::trapz.dx(Tensor y, *, float dx=1.0, int dim=-1) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(CumulativeTrapezoid),
     DTypeRule::kPromoteToFloat,
     {&kernels::kAdd, &kernels::kMul, &kernels::kRunningSum},
     "aten::cumulative_trapezoid.x(Tensor y, Tensor x, *, int dim=-1) -> "
     "Tensor;"
     "aten::cumulative_trapezoid.dx(Tensor y, *, Scalar dx=1, int dim=-1) -> "
     "Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(Gradient),
     DTypeRule::kPromoteToFloat,
     {&kernels::kAdd, &kernels::kDiv},
     "aten::gradient.scalarint(Tensor self, *, Scalar? spacing=None, int? "
     "dim=None, int edge_order=1) -> Tensor[];"
     "aten::gradient.scalararray(Tensor self, *, Scalar spacing, int[] dim, "
     "int edge_order=1) -> Tensor[];"
     "aten::gradient.scalarrayint(Tensor self, *, Scalar[] spacing, int? "
     "dim=None, int edge_order=1) -> Tensor[];"
     "aten::gradient.scalarrayarray(Tensor self, *, Scalar[] spacing, int[] "
     "dim, int edge_order=1) -> Tensor[];"
     "aten::gradient.tensorarrayint(Tensor self, *, Tensor[] spacing, int? "
     "dim=None, int edge_order=1) -> Tensor[];"
     "aten::gradient.tensorarray(Tensor self, *, Tensor[] spacing, int[] dim, "
     "int edge_order=1) -> Tensor[]",
     kPure},
    {WHITTLE_FUNCTION(GradientOfUnitSteps),
     DTypeRule::kPromoteToFloat,
     {&kernels::kAdd, &kernels::kDiv},
     "aten::gradient.array(Tensor self, *, int[] dim, int edge_order=1) -> "
     "Tensor[]",
     kContinuous},
};
WHITTLE_OPERATOR_FAMILY(calculus, kOperators);

}  // namespace whittle::ops
