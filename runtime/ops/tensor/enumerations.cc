// Lists of places, combinations and powers, whose length is known beforehand.

#include "runtime/kernels/tensor/enumerations.h"

#include <algorithm>
#include <cstdint>

#include "runtime/kernels/reduction/cumulative.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/reduction.h"
#include "runtime/ops/support/selection.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {

// From another family.
void Flip(OperatorCall& call);

namespace {

// The binomial coefficient, or -1 if it is beyond any tensor's size.
int64_t CountChoices(int64_t choices, int64_t chosen) {
  int64_t count = chosen <= choices ? 1 : 0;
  for (int64_t k = 0; k < std::min(chosen, choices - chosen); ++k) {
    if (__builtin_mul_overflow(count, choices - k, &count)) return -1;
    count /= k + 1;
  }
  return count;
}

}  // namespace

void FirstNonzero(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSize, kFillValue);
  Tensor* const mask = Dense(call, call.tensor(kSelf), DType::kBool);
  kernels::FirstNonzeroParams params = {call.integer(kSize), mask->numel(),
                                        mask->rank()};
  for (int dim = 0; dim < mask->rank(); ++dim)
    params.sizes[dim] = mask->sizes[dim];
  Tensor* const out =
      Fill(call, call.NewTensor(DType::kInt64, {params.limit, params.rank}),
           call.arg(kFillValue));
  call.Launch(kernels::kFirstNonzero, mask->dtype, params, {out}, {mask});
  call.Return(out);
}

void Combinations(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kR, kWithReplacement);
  Tensor* const self = call.tensor(kSelf);
  const int64_t length = call.integer(kR);
  if (!call.Check(self->rank() == 1 && length >= 0 && length <= INT32_MAX,
                  "cannot choose {} elements from shape {}", length,
                  self->sizes))
    return;
  if (length == 0) return call.Return(call.NewTensor(self->dtype, {0}));
  const bool repeats = call.flag(kWithReplacement);
  const int64_t count =
      CountChoices(self->numel() + (repeats ? length - 1 : 0), length);
  call.Check(count >= 0, "there are too many combinations");
  Tensor* const places = call.NewTensor(DType::kInt64, {count, length});
  call.Launch(kernels::kCombinations, places->dtype,
              {count, length, self->numel(), repeats ? 0 : 1}, {places}, {});
  call.Return(
      Gathered(call, SelectSlices(call, self, 0, places, Negatives::kRefused)));
}

// Only torch.vander has a third argument, and its powers fall by default.
void Vandermonde(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kX, kN, kIncreasing);
  Tensor* const x = WithRankAtLeast(call, call.tensor(kX), 1);
  const int last = x->rank();
  const DType dtype = AccumulatedType(x);
  Dims sizes = x->sizes;
  sizes.Append(call.integer(kN, sizes[last - 1]));
  Tensor* const factors = call.NewTensor(ComputeType(dtype), sizes);
  CopyInto(call, factors, Unsqueezed(call, x, last));
  Fill(call, Sliced(call, factors, -1, 0, 1, 1), 1);
  Tensor* const powers = call.NewTensor(factors->dtype, sizes);
  call.Launch(kernels::kRunningProduct, powers->dtype, LanesAlong(sizes, last),
              {powers, nullptr}, {factors});
  Tensor* const out = Convert(call, powers, dtype);
  call.Return(call.given(kIncreasing) && !call.flag(kIncreasing)
                  ? call.RunOn(Flip, {out, call.NewIntList({-1})})
                  : Value(out));
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(FirstNonzero),
     DTypeRule::kFirst,
     {&kernels::kFirstNonzero},
     "aten::nonzero_static(Tensor self, *, int size, int fill_value=-1) -> "
     "Tensor",
     kPure,
     {.results = {Gives::kInt64},
      .also = SetOf(DType::kBool),
      .shape = ShapeRule::kMatrix}},
    {WHITTLE_FUNCTION(Combinations),
     DTypeRule::kNone,
     {&kernels::kCombinations, &kernels::kIndexOffsets, &kernels::kGather},
     "aten::combinations(Tensor self, int r=2, bool with_replacement=False) -> "
     "Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(Vandermonde),
     DTypeRule::kAccumulate,
     {&kernels::kRunningProduct, &kernels::kFoldOffsets, &kernels::kGather},
     "aten::vander(Tensor x, int? N=None, bool increasing=False) -> Tensor;"
     "aten::linalg_vander(Tensor x, *, int? N=None) -> Tensor",
     kContinuous},
};
WHITTLE_OPERATOR_FAMILY(enumerations, kOperators);

}  // namespace whittle::ops
