// Sorting, the elements of given ranks, and unique values.

#include <cmath>
#include <cstring>

#include "runtime/kernels/tensor/gather_scatter.h"
#include "runtime/kernels/tensor/sort.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/elements.h"
#include "runtime/ops/support/forms.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/reduction.h"
#include "runtime/ops/support/selection.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf, kK, kDim, kLargest);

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

Sorted SortSelf(OperatorCall& call) {
  WHITTLE_LAST_ARGUMENTS(call, kDim, kDescending);
  return SortLanes(call, call.tensor(kSelf), call.integer(kDim),
                   call.flag(kDescending));
}

void ReturnLikeSelf(OperatorCall& call, Tensor* result, DType dtype) {
  const Dims strides = PreservedStrides(call.tensor(kSelf));
  call.Return(result->strides == strides
                  ? Convert(call, result, dtype)
                  : CopyAs(call, result, dtype, strides));
}

void ReturnOfRank(OperatorCall& call, const Reduction& reduction, int64_t rank,
                  bool nan_wins, bool skips_nan = false) {
  WHITTLE_ARGUMENTS(kSelf, kDimOrK);
  CheckLanesNotEmpty(call, reduction);
  call.Check(rank >= 1 && rank <= reduction.lanes.length,
             "k is {}, but there are {} elements", rank,
             reduction.lanes.length);
  Tensor* const values =
      call.NewTensor(reduction.input->dtype, reduction.sizes);
  Tensor* const indices = call.NewTensor(DType::kInt64, reduction.sizes);
  call.Launch(kernels::kElementOfRank, values->dtype,
              {reduction.lanes, rank, nan_wins, skips_nan},
              {values, indices, call.Scratch(DType::kInt64, rank)},
              {reduction.input});
  call.Return(Convert(call, values, reduction.dtype));
  if (call.given(kDimOrK)) call.Return(indices);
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
  const Tensor* const self = call.tensor(kSelf);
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

void ReturnMedian(OperatorCall& call, bool skips_nan) {
  WHITTLE_ARGUMENTS(kSelf, kDim);
  const DType dtype = call.tensor(kSelf)->dtype;
  const Reduction reduction = PlanReductionOfSelf(call, dtype);
  if (!call.given(kDim) && reduction.lanes.length == 0)
    return call.Return(Fill(call, call.NewTensor(dtype, {}), NAN));
  ReturnOfRank(call, reduction, (reduction.lanes.length + 1) / 2, !skips_nan,
               skips_nan);
}

// PyTorch gives the inverse and the counts here, whether or not they are asked
// for.
void ReturnSliceRuns(OperatorCall& call, int64_t along, bool sorts) {
  Tensor* const self = call.tensor(kSelf);
  const int dim = ExistingDim(call, self, along);
  Dims order = {dim};
  for (int other = 0; other < self->rank(); ++other) {
    if (other != dim) order.Append(other);
  }
  Tensor* const rows = Permuted(call, self, order);
  const int64_t count = rows->sizes[0];
  const auto indices = [&] { return call.Scratch(DType::kInt64, count); };
  Tensor* const firsts = indices();
  Tensor* const inverse = indices();
  Tensor* const lengths = indices();
  Tensor* const total = call.Scratch(DType::kInt64, 1);
  const DType dtype = ComputeType(self->dtype);
  call.Launch(
      kernels::kFindRowRuns, dtype, {count, rows->sizes.Product(1), sorts},
      {firsts, inverse, lengths, total, indices()}, {Dense(call, rows, dtype)});
  const int64_t runs = ReadItem(call, total).integer();
  Tensor* const kept = Gathered(
      call, SelectSlices(call, rows, 0, Narrowed(call, firsts, 0, 0, runs),
                         Negatives::kRefused));
  order.Erase(0);
  for (int other = 0; other < order.rank(); ++other) order[other] = other + 1;
  order.Insert(dim, 0);
  call.Return(Permuted(call, kept, order));
  call.Return(inverse);
  call.Return(Narrowed(call, lengths, 0, 0, runs));
}

void ReturnQuantiles(OperatorCall& call,
                     KernelId<kernels::QuantileParams> kernel) {
  WHITTLE_ARGUMENTS(kSelf, kQ, kDim, kKeepdim, kInterpolation);
  Tensor* const self = call.tensor(kSelf);
  const DType dtype = self->dtype;
  Tensor* const fractions =
      call.arg(kQ).is_number()
          ? Fill(call, call.NewTensor(dtype, {}), call.arg(kQ))
          : Dense(call, call.tensor(kQ), dtype);
  call.Check(IsFloating(dtype) && dtype == ComputeType(dtype),
             "needs float32 or float64, not {}", dtype);
  call.Check(fractions->rank() <= 1, "q must be a number or a vector");
  Reduction reduction = PlanReduction(
      call, self, dtype, DimSetOf(call, call.arg(kDim), self->rank()),
      call.flag(kKeepdim));
  CheckLanesNotEmpty(call, reduction);
  Tensor* const sorted = call.Scratch(dtype, self->numel());
  call.Launch(
      kernels::kSort, dtype, {reduction.lanes, reduction.lanes.length, 0},
      {sorted, call.Scratch(DType::kInt64, self->numel())}, {reduction.input});
  if (fractions->rank() == 1) reduction.sizes.Insert(0, fractions->numel());
  Tensor* const out = call.NewTensor(dtype, reduction.sizes);
  call.Launch(kernel, dtype,
              {reduction.lanes, fractions->numel(),
               InterpolationNamed(call, call.text(kInterpolation))},
              {out}, {sorted, fractions}, "q must be between 0 and 1");
  if (fractions->rank() == 0) return call.Return(out);
  // In PyTorch's result, the quantiles of a lane lie side by side.
  Dims strides = out->strides;
  for (int dim = 0; dim < out->rank(); ++dim)
    strides[dim] = dim == 0 ? 1 : strides[dim] * fractions->numel();
  call.Return(CopyAs(call, out, dtype, strides));
}

}  // namespace

void SortTensor(OperatorCall& call) {
  const Sorted sorted = SortSelf(call);
  ReturnLikeSelf(call, sorted.values, call.tensor(kSelf)->dtype);
  ReturnLikeSelf(call, sorted.indices, DType::kInt64);
}

void Argsort(OperatorCall& call) {
  ReturnLikeSelf(call, SortSelf(call).indices, DType::kInt64);
}

void Topk(OperatorCall& call) {
  Tensor* const self = call.tensor(kSelf);
  const Sorted sorted = SortLanes(call, self, call.integer(kDim),
                                  call.flag(kLargest), call.arg(kK));
  call.Return(Convert(call, sorted.values, self->dtype));
  call.Return(sorted.indices);
}

void KthValue(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kK, kDim, kKeepdim);
  Tensor* const self = call.tensor(kSelf);
  ReturnOfRank(call,
               PlanReduction(call, self, self->dtype,
                             DimSetOf(call, call.arg(kDim), self->rank()),
                             call.flag(kKeepdim)),
               call.integer(kK), false);
}

void Median(OperatorCall& call) { ReturnMedian(call, false); }
void MedianOfNumbers(OperatorCall& call) { ReturnMedian(call, true); }

void Quantile(OperatorCall& call) {
  ReturnQuantiles(call, kernels::kQuantiles);
}
void QuantileOfNumbers(OperatorCall& call) {
  ReturnQuantiles(call, kernels::kQuantilesOfNumbers);
}

void Unique(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSorted, kReturnInverse, kReturnCounts);
  Tensor* const flat =
      Reshaped(call, call.tensor(kSelf), {call.tensor(kSelf)->numel()});
  ReturnRuns(call, SortLanes(call, flat, 0, false), call.flag(kReturnInverse),
             call.flag(kReturnCounts));
}

void UniqueConsecutive(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kReturnInverse, kReturnCounts, kDim);
  Tensor* const self = call.tensor(kSelf);
  if (call.given(kDim) && (self->rank() != 1 || call.integer(kDim) != 0))
    return ReturnSliceRuns(call, call.integer(kDim), false);
  ReturnRuns(call, {Dense(call, self, ComputeType(self->dtype)), nullptr},
             call.flag(kReturnInverse), call.flag(kReturnCounts));
}

void UniqueSlices(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim);
  ReturnSliceRuns(call, call.integer(kDim), true);
}

void UniqueConsecutiveSlices(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim);
  ReturnSliceRuns(call, call.integer(kDim), false);
}

void SortFirstDim(OperatorCall& call) {
  Tensor* const self = call.tensor(kSelf);
  ReturnLikeSelf(call, SortLanes(call, self, 0, false).values, self->dtype);
}

void Mode(OperatorCall& call) {
  const Reduction reduction =
      PlanReductionOfSelf(call, call.tensor(kSelf)->dtype);
  CheckLanesNotEmpty(call, reduction);
  const DType dtype = reduction.input->dtype;
  const int64_t count = reduction.input->numel();
  const Sorted all = {call.Scratch(dtype, count),
                      call.Scratch(DType::kInt64, count)};
  call.Launch(kernels::kSort, dtype,
              {reduction.lanes, reduction.lanes.length, 0},
              {all.values, all.indices}, {reduction.input});
  Tensor* const values = call.NewTensor(dtype, reduction.sizes);
  Tensor* const indices = call.NewTensor(DType::kInt64, reduction.sizes);
  call.Launch(kernels::kCommonest, dtype, reduction.lanes, {values, indices},
              {all.values, all.indices});
  call.Return(Convert(call, values, reduction.dtype));
  call.Return(indices);
}

void Histogram(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kBins, kMin, kMax);
  Tensor* const self = call.tensor(kSelf);
  const int64_t bins = call.integer(kBins);
  call.Check(IsFloating(self->dtype) && bins > 0,
             "needs floats and some bins, not {} and {}", self->dtype, bins);
  const DType dtype = ComputeType(self->dtype);
  Tensor* const out = Fill(call, call.NewTensor(dtype, {bins}), 0);
  call.Launch(kernels::kHistogram, dtype,
              {self->numel(), bins, call.real(kMin), call.real(kMax)}, {out},
              {Dense(call, self, dtype)},
              "the range must be finite, and min cannot exceed max");
  call.Return(Convert(call, out, self->dtype));
}

void SortInto(OperatorCall& call) {
  WHITTLE_LAST_ARGUMENTS(call, kDim, kDescending, kValues, kIndices);
  const Sorted sorted = SortLanes(call, call.tensor(kSelf), call.integer(kDim),
                                  call.flag(kDescending));
  ReturnIntoLastTwo(call, sorted.values, sorted.indices);
}

void TopkInto(OperatorCall& call) {
  const Sorted sorted = SortLanes(call, call.tensor(kSelf), call.integer(kDim),
                                  call.flag(kLargest), call.arg(kK));
  ReturnIntoLastTwo(call, sorted.values, sorted.indices);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(SortTensor),
     DTypeRule::kFirst,
     {&kernels::kSort},
     "aten::sort(Tensor self, int dim=-1, bool descending=False) -> (Tensor "
     "values, Tensor indices);"
     "aten::sort.stable(Tensor self, *, bool? stable, int dim=-1, bool "
     "descending=False) -> (Tensor values, Tensor indices)",
     kContinuous,
     {.results = {Gives::kWorking, Gives::kInt64},
      .quantized = QuantizedForm::kOnReals}},
    {WHITTLE_FUNCTION(Argsort),
     DTypeRule::kFirst,
     {&kernels::kSort},
     "aten::argsort(Tensor self, int dim=-1, bool descending=False) -> Tensor;"
     "aten::argsort.stable(Tensor self, *, bool stable, int dim=-1, bool "
     "descending=False) -> Tensor",
     kPure,
     {.results = {Gives::kInt64}}},
    {WHITTLE_FUNCTION(Topk),
     DTypeRule::kFirst,
     {&kernels::kSort},
     "aten::topk(Tensor self, int k, int dim=-1, bool largest=True, bool "
     "sorted=True) -> (Tensor values, Tensor indices)",
     kContinuous,
     {.results = {Gives::kWorking, Gives::kInt64},
      .quantized = QuantizedForm::kOnReals}},
    {WHITTLE_FUNCTION(KthValue),
     DTypeRule::kFirst,
     {&kernels::kElementOfRank},
     "aten::kthvalue(Tensor self, int k, int dim=-1, bool keepdim=False) -> "
     "(Tensor values, Tensor indices)",
     kContinuous,
     {.results = {Gives::kWorking, Gives::kInt64}}},
    {WHITTLE_FUNCTION(Median),
     DTypeRule::kFirst,
     {&kernels::kElementOfRank},
     "aten::median(Tensor self) -> Tensor;"
     "aten::median.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor "
     "values, Tensor indices)",
     kContinuous,
     {.results = {Gives::kWorking, Gives::kInt64}}},
    {WHITTLE_FUNCTION(Unique),
     DTypeRule::kFirst,
     {&kernels::kSort, &kernels::kFindRuns},
     "aten::_unique2(Tensor self, bool sorted=True, bool return_inverse=False, "
     "bool return_counts=False) -> (Tensor, Tensor, Tensor);"
     "aten::_unique(Tensor self, bool sorted=True, bool return_inverse=False) "
     "-> (Tensor, Tensor)",
     kPure,
     {.results = {Gives::kWorking, Gives::kInt64, Gives::kInt64},
      .reads_data = true}},
    {WHITTLE_FUNCTION(UniqueConsecutive),
     DTypeRule::kFirst,
     {&kernels::kFindRuns, &kernels::kFindRowRuns, &kernels::kIndexOffsets,
      &kernels::kGather},
     "aten::unique_consecutive(Tensor self, bool return_inverse=False, bool "
     "return_counts=False, int? dim=None) -> (Tensor, Tensor, Tensor)",
     kPure,
     {.results = {Gives::kWorking, Gives::kInt64, Gives::kInt64},
      .reads_data = true}},
    {WHITTLE_FUNCTION(Quantile),
     DTypeRule::kFirst,
     {&kernels::kSort, &kernels::kQuantiles},
     "aten::quantile(Tensor self, Tensor q, int? dim=None, bool keepdim=False, "
     "*, str interpolation=\"linear\") -> Tensor;"
     "aten::quantile.scalar(Tensor self, float q, int? dim=None, bool "
     "keepdim=False, *, str interpolation=\"linear\") -> Tensor",
     kContinuous,
     {.steps_in = "q"}},
    {WHITTLE_FUNCTION(MedianOfNumbers),
     DTypeRule::kFirst,
     {&kernels::kElementOfRank},
     "aten::nanmedian(Tensor self) -> Tensor;"
     "aten::nanmedian.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor "
     "values, Tensor indices)",
     kContinuous,
     {.results = {Gives::kWorking, Gives::kInt64}}},
    {WHITTLE_FUNCTION(UniqueSlices),
     DTypeRule::kFirst,
     {&kernels::kFindRowRuns, &kernels::kIndexOffsets, &kernels::kGather},
     "aten::unique_dim(Tensor self, int dim, bool sorted=True, bool "
     "return_inverse=False, bool return_counts=False) -> (Tensor, Tensor, "
     "Tensor)",
     kPure,
     {.results = {Gives::kWorking, Gives::kInt64, Gives::kInt64},
      .reads_data = true}},
    {WHITTLE_FUNCTION(SortFirstDim),
     DTypeRule::kFirst,
     {&kernels::kSort},
     "aten::msort(Tensor self) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(Mode),
     DTypeRule::kFirst,
     {&kernels::kSort, &kernels::kCommonest},
     "aten::mode(Tensor self, int dim=-1, bool keepdim=False) -> (Tensor "
     "values, Tensor indices)",
     kPure,
     {.results = {Gives::kWorking, Gives::kInt64}}},
    {WHITTLE_FUNCTION(Histogram),
     DTypeRule::kFirst,
     {&kernels::kHistogram},
     "aten::histc(Tensor self, int bins=100, Scalar min=0, Scalar max=0) -> "
     "Tensor",
     kPure},
    {WHITTLE_FUNCTION(SortInto),
     DTypeRule::kFirst,
     {&kernels::kSort},
     "aten::sort.values(Tensor self, int dim=-1, bool descending=False, *, "
     "Tensor(a!) values, Tensor(b!) indices) -> (Tensor(a!) values, Tensor(b!) "
     "indices);"
     "aten::sort.values_stable(Tensor self, *, bool? stable, int dim=-1, bool "
     "descending=False, Tensor(a!) values, Tensor(b!) indices) -> (Tensor(a!) "
     "values, Tensor(b!) indices)",
     kContinuous,
     {.results = {Gives::kWorking, Gives::kInt64}}},
    {WHITTLE_FUNCTION(TopkInto),
     DTypeRule::kFirst,
     {&kernels::kSort},
     "aten::topk.values(Tensor self, int k, int dim=-1, bool largest=True, "
     "bool sorted=True, *, Tensor(a!) values, Tensor(b!) indices) -> "
     "(Tensor(a!) values, Tensor(b!) indices)",
     kContinuous,
     {.results = {Gives::kWorking, Gives::kInt64}}},
    {WHITTLE_FUNCTION(QuantileOfNumbers),
     DTypeRule::kFirst,
     {&kernels::kSort, &kernels::kQuantilesOfNumbers},
     "aten::nanquantile(Tensor self, Tensor q, int? dim=None, bool "
     "keepdim=False, *, str interpolation=\"linear\") -> Tensor;"
     "aten::nanquantile.scalar(Tensor self, float q, int? dim=None, bool "
     "keepdim=False, *, str interpolation=\"linear\") -> Tensor",
     kContinuous,
     {.steps_in = "q"}},
    {WHITTLE_FUNCTION(UniqueConsecutiveSlices),
     DTypeRule::kFirst,
     {&kernels::kFindRowRuns, &kernels::kIndexOffsets, &kernels::kGather},
     "aten::unique_dim_consecutive(Tensor self, int dim, bool "
     "return_inverse=False, bool return_counts=False) -> (Tensor, Tensor, "
     "Tensor)",
     kPure,
     {.results = {Gives::kWorking, Gives::kInt64, Gives::kInt64},
      .reads_data = true}},
};
WHITTLE_OPERATOR_FAMILY(sort, kOperators);

}  // namespace whittle::ops
