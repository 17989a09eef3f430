// Arranges tensors as the lanes that kernels reduce, scan or sort.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_REDUCTION_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_REDUCTION_H_

#include "runtime/kernels/reduction/reduce.h"
#include "runtime/ops/support/declaration.h"

namespace whittle::ops {

// A kernel as an argument, without its name. See MapId.
template <typename ParamsType>
struct KernelId {
  using Params = ParamsType;
  // NOLINTNEXTLINE(google-explicit-constructor)
  consteval KernelId(const kernels::Kernel<Params>& kernel) : id(kernel.id) {}
  uint32_t id;
};
using ReduceId = KernelId<kernels::ReduceParams>;

// The lanes of a dense tensor along a wrapped dimension. An empty tensor has
// none.
kernels::Lanes LanesAlong(const Dims& sizes, int dim);

// One bit for each dimension.
using DimSet = uint32_t;
inline constexpr DimSet kEveryDim = ~DimSet{0};

// From an int or a list of them. None and the empty list name every dimension.
DimSet DimSetOf(OperatorCall& call, const Value& dims, int rank);

struct Reduction {
  Tensor* input;  // At the dtype that kernels compute in.
  DType dtype;    // That of the result.
  kernels::Lanes lanes;
  Dims sizes;  // Those of the result, which has one element for each lane.
};

// Casts `self` to `dtype`, and copies it unless it is laid out in lanes
// already.
Reduction PlanReduction(OperatorCall& call, Tensor* self, DType dtype,
                        DimSet dims, bool keepdim);

// For an operator whose first arguments are self, dim and keepdim.
Reduction PlanReductionOfSelf(OperatorCall& call, DType dtype);

// For a reduction that has no identity.
bool CheckLanesNotEmpty(OperatorCall& call, const Reduction& reduction);

// Runs a kernel that gives the dtype that it reads.
Tensor* Reduce(OperatorCall& call, ReduceId kernel, const Reduction& reduction,
               double argument = 0);

// That of sums and products by default: int64 unless the tensor is floating.
inline DType AccumulatedType(const Tensor* tensor) {
  return IsFloating(tensor->dtype) ? tensor->dtype : DType::kInt64;
}

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_REDUCTION_H_
