#include "runtime/ops/support/reduction.h"

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {

kernels::Lanes LanesAlong(const Dims& sizes, int dim) {
  return {sizes.Product() == 0 ? 0 : sizes.Product(0, dim),
          sizes.Product(dim, dim + 1), sizes.Product(dim + 1)};
}

DimSet DimSetOf(OperatorCall& call, const Value& dims, int rank) {
  if (dims.is_number()) return 1U << call.WrapDim(dims.integer(), rank);
  DimSet set = 0;
  for (int64_t i = 0; i < dims.size(); ++i) {
    const int dim = call.WrapDim(dims[i].integer(), rank);
    call.Check((set >> dim & 1) == 0, "dimension {} is named twice", dim);
    set |= 1U << dim;
  }
  return set != 0 ? set : kEveryDim;
}

Reduction PlanReduction(OperatorCall& call, Tensor* self, DType dtype,
                        DimSet dims, bool keepdim) {
  Reduction reduction = {nullptr, dtype, {1, 1, 1}};
  self = Convert(call, self, dtype);
  // Kept dimensions that lie inside all the reduced ones in memory go last, so
  // that neither a contiguous nor a channels-last image needs a copy.
  int64_t finest = INT64_MAX;
  for (int dim = 0; dim < self->rank(); ++dim) {
    if ((dims >> dim & 1) != 0 && self->sizes[dim] > 1 &&
        self->strides[dim] < finest)
      finest = self->strides[dim];
  }
  Dims order;
  int before_inner = 0;
  int before_reduced = 0;
  for (int dim = 0; dim < self->rank(); ++dim) {
    const int64_t size = self->sizes[dim];
    const bool reduced = (dims >> dim & 1) != 0;
    if (!reduced || keepdim) reduction.sizes.Append(reduced ? 1 : size);
    if (reduced) {
      reduction.lanes.length *= size;
      order.Insert(before_inner++, dim);
    } else if (reduction.lanes.inner != 1 || self->strides[dim] < finest) {
      reduction.lanes.inner *= size;
      order.Append(dim);
    } else {
      reduction.lanes.outer *= size;
      order.Insert(before_reduced++, dim);
      ++before_inner;
    }
  }
  if (reduction.lanes.inner == 0) reduction.lanes.outer = 0;
  reduction.input =
      Dense(call, Permuted(call, self, order), ComputeType(dtype));
  return reduction;
}

Reduction PlanReductionOfSelf(OperatorCall& call, DType dtype) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kKeepdim);
  Tensor* const self = call.tensor(kSelf);
  return PlanReduction(call, self, dtype,
                       DimSetOf(call, call.arg(kDim), self->rank()),
                       call.flag(kKeepdim));
}

bool CheckLanesNotEmpty(OperatorCall& call, const Reduction& reduction) {
  WHITTLE_ARGUMENTS(kSelf);
  return call.Check(reduction.lanes.length > 0,
                    "cannot reduce an empty dimension of shape {}",
                    call.tensor(kSelf)->sizes);
}

Tensor* Reduce(OperatorCall& call, ReduceId kernel, const Reduction& reduction,
               double argument) {
  Tensor* const out = call.NewTensor(reduction.input->dtype, reduction.sizes);
  call.Launch(kernel, out->dtype, {reduction.lanes, argument}, {out},
              {reduction.input});
  return Convert(call, out, reduction.dtype);
}

}  // namespace whittle::ops
