// Sorting, the elements of given ranks, and unique values.

#include <cmath>
#include <cstring>

#include "runtime/kernels/sort.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/elements.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/reduction.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

struct Sorted {
  Tensor* values;  // At the dtype that kernels compute in.
  Tensor* indices;
};

// Keeps the first `kept` elements of each lane, or all for None.
Sorted SortLanes(OperatorCall& call, Tensor* self, int64_t given_dim,
                 bool descending, const Value& kept = {}) {
  const int dim = call.WrapDim(given_dim, self->rank());
  const kernels::Lanes lanes = LanesAlong(self->sizes, dim);
  const int64_t count = kept.is_none() ? lanes.length : kept.integer();
  call.Check(count >= 0 && count <= lanes.length,
             "k is {}, but there are {} elements", count, lanes.length);
  Dims sizes = self->sizes;
  if (sizes.rank() > 0) sizes[dim] = count;
  Tensor* const in = Dense(call, self, ComputeType(self->dtype));
  const Sorted sorted = {call.NewTensor(in->dtype, sizes),
                         call.NewTensor(DType::kInt64, sizes)};
  call.Launch(kernels::kSort, in->dtype,
              {lanes, sizes.rank() > 0 ? count : 1, descending},
              {sorted.values, sorted.indices}, {in});
  return sorted;
}

// The last two arguments of every overload are dim and descending.
Sorted SortSelf(OperatorCall& call) {
  return SortLanes(call, call.tensor(0), call.integer(call.arg_count() - 2),
                   call.flag(call.arg_count() - 1));
}

void ReturnLikeSelf(OperatorCall& call, Tensor* result, DType dtype) {
  const Dims strides = PreservedStrides(call.tensor(0));
  call.Return(result->strides == strides
                  ? Convert(call, result, dtype)
                  : CopyAs(call, result, dtype, strides));
}

void ReturnOfRank(OperatorCall& call, const Reduction& reduction, int64_t rank,
                  bool nan_wins) {
  CheckLanesNotEmpty(call, reduction);
  call.Check(rank >= 1 && rank <= reduction.lanes.length,
             "k is {}, but there are {} elements", rank,
             reduction.lanes.length);
  Tensor* const values =
      call.NewTensor(reduction.input->dtype, reduction.sizes);
  Tensor* const indices = call.NewTensor(DType::kInt64, reduction.sizes);
  call.Launch(
      kernels::kElementOfRank, values->dtype, {reduction.lanes, rank, nan_wins},
      {values, indices, call.Scratch(DType::kInt64, rank)}, {reduction.input});
  call.Return(Convert(call, values, reduction.dtype));
  if (call.given(1)) call.Return(indices);
}

kernels::Interpolation InterpolationNamed(OperatorCall& call,
                                          const char* name) {
  static constexpr char kNames[][9] = {"linear", "lower", "higher", "midpoint",
                                       "nearest"};
  for (const auto& known : kNames) {
    if (std::strcmp(name, known) == 0)
      return static_cast<kernels::Interpolation>(&known - kNames);
  }
  call.Fail("there is no interpolation called {}", name);
  return {};
}

// What is not asked for is an empty tensor.
void ReturnRuns(OperatorCall& call, const Sorted& elements, bool with_inverse,
                bool with_counts) {
  const Tensor* const self = call.tensor(0);
  const int64_t count = self->numel();
  Tensor* const values = call.Scratch(elements.values->dtype, count);
  Tensor* const inverse = call.NewTensor(DType::kInt64, self->sizes);
  Tensor* const lengths = call.Scratch(DType::kInt64, count);
  Tensor* const total = call.Scratch(DType::kInt64, 1);
  call.Launch(kernels::kFindRuns, values->dtype, count,
              {values, inverse, lengths, total},
              {elements.values, elements.indices});
  const int64_t runs = ReadItem(call, total).integer();
  call.Return(Convert(call, Narrowed(call, values, 0, 0, runs), self->dtype));
  call.Return(with_inverse ? inverse : call.Scratch(DType::kInt64, 0));
  call.Return(Narrowed(call, lengths, 0, 0, with_counts ? runs : 0));
}

}  // namespace

void SortTensor(OperatorCall& call) {
  const Sorted sorted = SortSelf(call);
  ReturnLikeSelf(call, sorted.values, call.tensor(0)->dtype);
  ReturnLikeSelf(call, sorted.indices, DType::kInt64);
}

void Argsort(OperatorCall& call) {
  ReturnLikeSelf(call, SortSelf(call).indices, DType::kInt64);
}

void Topk(OperatorCall& call) {
  Tensor* const self = call.tensor(0);
  const Sorted sorted =
      SortLanes(call, self, call.integer(2), call.flag(3), call.arg(1));
  call.Return(Convert(call, sorted.values, self->dtype));
  call.Return(sorted.indices);
}

void KthValue(OperatorCall& call) {
  Tensor* const self = call.tensor(0);
  ReturnOfRank(
      call,
      PlanReduction(call, self, self->dtype,
                    DimSetOf(call, call.arg(2), self->rank()), call.flag(3)),
      call.integer(1), false);
}

void Median(OperatorCall& call) {
  const DType dtype = call.tensor(0)->dtype;
  const Reduction reduction = PlanReduction(call, dtype);
  if (!call.given(1) && reduction.lanes.length == 0)
    return call.Return(Fill(call, call.NewTensor(dtype, {}), NAN));
  ReturnOfRank(call, reduction, (reduction.lanes.length + 1) / 2, true);
}

void Quantile(OperatorCall& call) {
  Tensor* const self = call.tensor(0);
  const DType dtype = self->dtype;
  Tensor* const fractions =
      call.arg(1).is_number()
          ? Fill(call, call.NewTensor(dtype, {}), call.arg(1))
          : Dense(call, call.tensor(1), dtype);
  call.Check(IsFloating(dtype) && dtype == ComputeType(dtype),
             "needs float32 or float64, not {}", dtype);
  call.Check(fractions->rank() <= 1, "q must be a number or a vector");
  Reduction reduction =
      PlanReduction(call, self, dtype,
                    DimSetOf(call, call.arg(2), self->rank()), call.flag(3));
  CheckLanesNotEmpty(call, reduction);
  Tensor* const sorted = call.Scratch(dtype, self->numel());
  call.Launch(
      kernels::kSort, dtype, {reduction.lanes, reduction.lanes.length, 0},
      {sorted, call.Scratch(DType::kInt64, self->numel())}, {reduction.input});
  if (fractions->rank() == 1) reduction.sizes.Insert(0, fractions->numel());
  Tensor* const out = call.NewTensor(dtype, reduction.sizes);
  call.Launch(kernels::kQuantiles, dtype,
              {reduction.lanes, fractions->numel(),
               InterpolationNamed(call, call.text(4))},
              {out}, {sorted, fractions}, "q must be between 0 and 1");
  call.Return(out);
}

void Unique(OperatorCall& call) {
  Tensor* const flat =
      Reshaped(call, call.tensor(0), {call.tensor(0)->numel()});
  ReturnRuns(call, SortLanes(call, flat, 0, false), call.flag(2), call.flag(3));
}

void UniqueConsecutive(OperatorCall& call) {
  Tensor* const self = call.tensor(0);
  call.Check(!call.given(3) ||
                 (self->rank() == 1 && call.WrapDim(call.integer(3), 1) == 0),
             "unique slices along a dimension are not supported");
  ReturnRuns(call, {Dense(call, self, ComputeType(self->dtype)), nullptr},
             call.flag(1), call.flag(2));
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(SortTensor),
     DTypeRule::kFirst,
     {&kernels::kSort},
     "aten::sort(Tensor self, int dim=-1, bool descending=False) -> (Tensor "
     "values, Tensor indices);"
     "aten::sort.stable(Tensor self, *, bool? stable, int dim=-1, bool "
     "descending=False) -> (Tensor values, Tensor indices)",
     {.results = "wl"}},
    {WHITTLE_FUNCTION(Argsort),
     DTypeRule::kFirst,
     {&kernels::kSort},
     "aten::argsort(Tensor self, int dim=-1, bool descending=False) -> Tensor;"
     "aten::argsort.stable(Tensor self, *, bool stable, int dim=-1, bool "
     "descending=False) -> Tensor",
     {.results = "l"}},
    {WHITTLE_FUNCTION(Topk),
     DTypeRule::kFirst,
     {&kernels::kSort},
     "aten::topk(Tensor self, int k, int dim=-1, bool largest=True, bool "
     "sorted=True) -> (Tensor values, Tensor indices)",
     {.results = "wl"}},
    {WHITTLE_FUNCTION(KthValue),
     DTypeRule::kFirst,
     {&kernels::kElementOfRank},
     "aten::kthvalue(Tensor self, int k, int dim=-1, bool keepdim=False) -> "
     "(Tensor values, Tensor indices)",
     {.results = "wl"}},
    {WHITTLE_FUNCTION(Median),
     DTypeRule::kFirst,
     {&kernels::kElementOfRank},
     "aten::median(Tensor self) -> Tensor;"
     "aten::median.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor "
     "values, Tensor indices)",
     {.results = "wl"}},
    {WHITTLE_FUNCTION(Unique),
     DTypeRule::kFirst,
     {&kernels::kSort, &kernels::kFindRuns},
     "aten::_unique2(Tensor self, bool sorted=True, bool return_inverse=False, "
     "bool return_counts=False) -> (Tensor, Tensor, Tensor);"
     "aten::_unique(Tensor self, bool sorted=True, bool return_inverse=False) "
     "-> (Tensor, Tensor)",
     {.results = "wll", .reads_data = true}},
    {WHITTLE_FUNCTION(UniqueConsecutive),
     DTypeRule::kFirst,
     {&kernels::kFindRuns},
     "aten::unique_consecutive(Tensor self, bool return_inverse=False, bool "
     "return_counts=False, int? dim=None) -> (Tensor, Tensor, Tensor)",
     {.results = "wll", .reads_data = true}},
    {WHITTLE_FUNCTION(Quantile),
     DTypeRule::kFirst,
     {&kernels::kSort, &kernels::kQuantiles},
     "aten::quantile(Tensor self, Tensor q, int? dim=None, bool keepdim=False, "
     "*, str interpolation=\"linear\") -> Tensor;"
     "aten::quantile.scalar(Tensor self, float q, int? dim=None, bool "
     "keepdim=False, *, str interpolation=\"linear\") -> Tensor"},
};
WHITTLE_OPERATOR_FAMILY(sorting, kOperators);

}  // namespace whittle::ops
