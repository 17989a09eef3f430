// Writes to the elements or slices that indices name.

#include <algorithm>
#include <cstring>

#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/tensor/gather_scatter.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/creation.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/elements.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/products.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/selection.h"
#include "runtime/ops/support/shaping.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf, kDim, kIndex, kSrc, kReduce);

// The operators here take self, dim, an index and a source, in that order.

Tensor* Target(OperatorCall& call, bool computes) {
  const Tensor* const self = call.tensor(kSelf);
  return UpdateTarget(call, computes ? ComputeType(self->dtype) : self->dtype,
                      ContiguousStrides(self->sizes));
}

void ReturnTarget(OperatorCall& call, Tensor* target) {
  call.Return(Convert(call, target, call.tensor(kSelf)->dtype));
}

Selection ElementsOf(OperatorCall& call, Tensor* target) {
  return SelectElements(call, target, call.integer(kDim), call.tensor(kIndex));
}

// A number, or the corner of the source that has the index's shape.
Value ElementSource(OperatorCall& call, DType dtype) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kIndex, kSrcOrValue);
  const Tensor* const index = call.tensor(kIndex);
  Tensor* source = call.tensor(kSrcOrValue);
  if (source == nullptr) {
    CheckFits(call, call.arg(kSrcOrValue), call.tensor(kSelf)->dtype);
    return call.arg(kSrcOrValue);
  }
  CheckSameDType(call, call.tensor(kSelf), source);
  if (index->numel() == 0) return 0;
  source = WithRankAtLeast(call, source, 1);
  if (index->rank() == 0 && source->rank() == 1)
    return Convert(call, SelectedAt(call, source, 0, 0), dtype);
  bool fits = source->rank() == index->rank();
  for (int dim = 0; dim < index->rank(); ++dim)
    fits = fits && index->sizes[dim] <= source->sizes[dim];
  call.Check(fits, "an index of shape {} does not fit a source of shape {}",
             index->sizes, source->sizes);
  return Convert(
      call, call.View(source, index->sizes, source->strides, source->offset),
      dtype);
}

void ReturnScattered(OperatorCall& call, MapId kernel, bool computes) {
  Tensor* const target = Target(call, computes);
  const Selection selection = ElementsOf(call, target);
  ScatterInto(call, kernel, selection, ElementSource(call, target->dtype));
  ReturnTarget(call, target);
}

bool ReducesBy(OperatorCall& call, const char* name) {
  return std::strcmp(call.text(kReduce), name) == 0;
}

// Divides each sum by the number of its terms.
void DivideByCounts(OperatorCall& call, Tensor* sums,
                    const Selection& selection, bool includes_self) {
  Tensor* const counts =
      Fill(call, call.NewTensor(sums->dtype, sums->sizes, sums->strides), 1);
  const Selection counted = {
      call.View(counts, selection.base->sizes, selection.base->strides, 0),
      selection.offsets};
  if (!includes_self) ScatterInto(call, kernels::kScatter, counted, 0);
  ScatterInto(call, kernels::kScatterAdd, counted, 1);
  const Value inputs[] = {sums, counts};
  MapInto(call, kernels::kScatterMean, sums->dtype, sums, inputs, 2);
}

void ReturnReduced(OperatorCall& call, Tensor* target,
                   const Selection& selection, const Value& source) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kIndex, kSrc, kReduce, kIncludeSelf);
  const bool averages = ReducesBy(call, "mean");
  MapId kernel = kernels::kScatterAdd;
  // What stands in for self. Any one of its terms can start an extreme.
  Value start = source;
  if (averages || ReducesBy(call, "sum")) {
    start = 0;
  } else if (ReducesBy(call, "prod")) {
    kernel = MapId(kernels::kScatterMul);
    start = 1;
  } else if (ReducesBy(call, "amin") || ReducesBy(call, "min")) {
    kernel = MapId(kernels::kScatterMin);
  } else {
    call.Check(ReducesBy(call, "amax") || ReducesBy(call, "max"),
               "there is no reduction {}", call.text(kReduce));
    kernel = MapId(kernels::kScatterMax);
  }
  call.Check(!averages || target->dtype != DType::kBool, "bool has no mean");
  if (!call.flag(kIncludeSelf))
    ScatterInto(call, kernels::kScatter, selection, start);
  ScatterInto(call, kernel, selection, source);
  if (averages)
    DivideByCounts(call, target, selection, call.flag(kIncludeSelf));
  ReturnTarget(call, target);
}

Selection SlicesOf(OperatorCall& call, Tensor* target, Negatives negatives) {
  Tensor* const index = call.tensor(kIndex);
  call.Check(index->rank() <= 1, "the index must be a vector, not of shape {}",
             index->sizes);
  const int dim = call.WrapDim(call.integer(kDim), target->rank());
  Tensor* picks = Flattened(call, index);
  // Only index_fill counts from the end, and it does not look at the indices of
  // an empty tensor.
  if (negatives == Negatives::kFromEnd && target->numel() == 0)
    picks = call.View(picks, {0}, {1}, 0);
  return SelectSlices(call, WithRankAtLeast(call, target, 1), dim, picks,
                      negatives);
}

Tensor* SliceSource(OperatorCall& call, const Selection& selection) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kIndex, kSource);
  Tensor* const source = WithRankAtLeast(call, call.tensor(kSource), 1);
  CheckSameDType(call, call.tensor(kSelf), source);
  call.Check(source->sizes == selection.base->sizes,
             "the source must have shape {}, not {}", selection.base->sizes,
             source->sizes);
  return source;
}

// The next two serve the operators that replace a view in a copy of self.

Tensor* CopyOfSelf(OperatorCall& call) {
  Tensor* const self = call.tensor(kSelf);
  return CopyAs(call, self, self->dtype, ExactStrides(self));
}

void ReturnWithPart(OperatorCall& call, Tensor* whole, Tensor* part) {
  WHITTLE_ARGUMENTS(kSelf, kSrc);
  Tensor* const source = call.tensor(kSrc);
  call.Check(source->sizes == part->sizes,
             "the source must have shape {}, not {}", part->sizes,
             source->sizes);
  CopyInto(call, part, source);
  call.Return(whole);
}

}  // namespace

void Scatter(OperatorCall& call) {
  ReturnScattered(call, kernels::kScatter, false);
}

void ScatterAdd(OperatorCall& call) {
  ReturnScattered(call, kernels::kScatterAdd, true);
}

void ScatterAddOrMultiply(OperatorCall& call) {
  if (ReducesBy(call, "add")) return ScatterAdd(call);
  call.Check(ReducesBy(call, "multiply"),
             "reduce must be add or multiply, not {}", call.text(kReduce));
  ReturnScattered(call, kernels::kScatterMul, true);
}

void ScatterReduce(OperatorCall& call) {
  Tensor* const target = Target(call, true);
  const Selection selection = ElementsOf(call, target);
  ReturnReduced(call, target, selection, ElementSource(call, target->dtype));
}

void IndexReduce(OperatorCall& call) {
  Tensor* const target = Target(call, true);
  const Selection selection = SlicesOf(call, target, Negatives::kRefused);
  ReturnReduced(call, target, selection,
                Convert(call, SliceSource(call, selection), target->dtype));
}

void IndexAdd(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kIndex, kSource, kAlpha);
  Tensor* const target = Target(call, true);
  const Selection selection = SlicesOf(call, target, Negatives::kRefused);
  Tensor* source = Convert(call, SliceSource(call, selection), target->dtype);
  if (call.real(kAlpha) != 1)
    source =
        Map(call, kernels::kMul, target->dtype, {source, call.arg(kAlpha)});
  ScatterInto(call, kernels::kScatterAdd, selection, source);
  ReturnTarget(call, target);
}

void IndexCopy(OperatorCall& call) {
  Tensor* const target = Target(call, false);
  const Selection selection = SlicesOf(call, target, Negatives::kRefused);
  ScatterInto(call, kernels::kScatter, selection, SliceSource(call, selection));
  call.Return(target);
}

void IndexFill(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kIndex, kValue);
  const Tensor* const self = call.tensor(kSelf);
  Tensor* const target =
      UpdateTarget(call, self->dtype, PreservedStrides(self));
  Value value = call.arg(kValue);
  if (Tensor* const tensor = value.tensor()) {
    call.Check(tensor->rank() == 0, "the value must be 0-d, not of shape {}",
               tensor->sizes);
    value = Convert(call, tensor, self->dtype);
  } else {
    CheckFits(call, value, self->dtype);
  }
  ScatterInto(call, kernels::kScatter,
              SlicesOf(call, target, Negatives::kFromEnd), value);
  call.Return(target);
}

void OneHot(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kNumClasses);
  Tensor* const self = call.tensor(kSelf);
  call.Check(self->dtype == DType::kInt64, "needs int64 classes, not {}",
             self->dtype);
  int64_t classes = call.integer(kNumClasses);
  if (classes == -1) {
    const auto* const all =
        static_cast<const int64_t*>(call.Read(Contiguous(call, self)));
    for (int64_t i = 0; all != nullptr && i < self->numel(); ++i) {
      if (all[i] >= classes) classes = all[i] + 1;
    }
  }
  call.Check(classes > 0, "the number of classes is unknown or not positive");
  Dims sizes = self->sizes;
  sizes.Append(classes);
  Tensor* const out = Fill(call, call.NewTensor(DType::kInt64, sizes), 0);
  ScatterInto(call, kernels::kScatter,
              SelectElements(call, out, -1, WithTrailingOnes(call, self, 1)),
              1);
  call.Return(out);
}

void SelectScatter(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSrc, kDim, kIndex);
  Tensor* const out = CopyOfSelf(call);
  ReturnWithPart(
      call, out,
      SelectedAt(call, out, call.integer(kDim), call.integer(kIndex)));
}

void SliceScatter(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSrc, kDim, kStart, kEnd, kStep);
  Tensor* const out = CopyOfSelf(call);
  ReturnWithPart(call, out,
                 Sliced(call, out, call.integer(kDim), call.integer(kStart),
                        call.integer(kEnd, INT64_MAX), call.integer(kStep)));
}

void DiagonalScatter(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSrc, kOffset, kDim1, kDim2);
  Tensor* const out = CopyOfSelf(call);
  ReturnWithPart(call, out,
                 DiagonalOf(call, out, call.integer(kOffset),
                            call.integer(kDim1), call.integer(kDim2)));
}

void PutElements(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kIndex, kSource, kAccumulate);
  Tensor* const self = call.tensor(kSelf);
  Tensor* const source = Flattened(call, call.tensor(kSource));
  CheckSameDType(call, self, source);
  call.Check(source->numel() == call.tensor(kIndex)->numel(),
             "needs as many indices as values");
  const bool adds = call.flag(kAccumulate);
  Tensor* const dense =
      CopyAs(call, self, adds ? ComputeType(self->dtype) : self->dtype,
             ContiguousStrides(self->sizes));
  ScatterInto(
      call, adds ? MapId(kernels::kScatterAdd) : MapId(kernels::kScatter),
      SelectSlices(call, Flattened(call, dense), 0,
                   Flattened(call, call.tensor(kIndex)), Negatives::kFromEnd),
      Convert(call, source, dense->dtype));
  call.Return(CopyAs(call, dense, self->dtype, PreservedStrides(self)));
}

// The strides refer to the whole storage, so all of that is copied.
void AsStridedScatter(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSrc, kSize, kStride, kStorageOffset);
  Tensor* const self = call.tensor(kSelf);
  const int64_t count = self->storage->size / ElementSize(self->dtype);
  Tensor* const all =
      CopyAs(call, call.View(self, {count}, {1}, 0), self->dtype, {1});
  ReturnWithPart(call, call.View(all, self->sizes, self->strides, self->offset),
                 call.View(all, call.dims(kSize), call.dims(kStride),
                           call.integer(kStorageOffset, self->offset)));
}

void FillDiagonal(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kFillValue, kWrap);
  Tensor* const self = call.tensor(kSelf);
  const int64_t columns = self->sizes[1];
  int64_t stride = 0;
  bool valid = self->rank() >= 2;
  for (int dim = 0; dim < self->rank(); ++dim) {
    valid = valid && (self->rank() == 2 || self->sizes[dim] == columns);
    stride += self->strides[dim];
  }
  call.Check(valid, "shape {} is neither a matrix nor a cube", self->sizes);
  // With `wrap`, a tall matrix gets another diagonal after each skipped row.
  for (int64_t row = 0; row < self->sizes[0] && columns > 0 && call.ok() &&
                        (row == 0 || call.flag(kWrap));
       row += columns + 1) {
    FillChecked(call,
                call.View(self, {std::min(columns, self->sizes[0] - row)},
                          {stride}, self->offset + row * self->strides[0]),
                call.arg(kFillValue));
  }
  call.Return(self);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Scatter),
     DTypeRule::kNone,
     {&kernels::kIndexOffsets, &kernels::kScatter},
     "aten::scatter.src(Tensor self, int dim, Tensor index, Tensor src) -> "
     "Tensor [in_place, src_out];"
     "aten::scatter.value(Tensor self, int dim, Tensor index, Scalar value) -> "
     "Tensor [in_place, value_out]",
     kContinuous,
     {.results = {Gives::kFirst}, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(ScatterAdd),
     DTypeRule::kFirst,
     {&kernels::kIndexOffsets, &kernels::kScatterAdd},
     "aten::scatter_add(Tensor self, int dim, Tensor index, Tensor src) -> "
     "Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(ScatterAddOrMultiply),
     DTypeRule::kFirst,
     {&kernels::kIndexOffsets, &kernels::kScatterAdd, &kernels::kScatterMul},
     "aten::scatter.reduce(Tensor self, int dim, Tensor index, Tensor src, *, "
     "str reduce) -> Tensor [in_place];"
     "aten::scatter.value_reduce(Tensor self, int dim, Tensor index, Scalar "
     "value, *, str reduce) -> Tensor [in_place]",
     kContinuous},
    {WHITTLE_FUNCTION(ScatterReduce),
     DTypeRule::kFirst,
     {&kernels::kIndexOffsets, &kernels::kScatter, &kernels::kScatterAdd,
      &kernels::kScatterMul, &kernels::kScatterMin, &kernels::kScatterMax,
      &kernels::kScatterMean},
     "aten::scatter_reduce.two(Tensor self, int dim, Tensor index, Tensor src, "
     "str reduce, *, bool include_self=True) -> Tensor [in_place]",
     kContinuous},
    {WHITTLE_FUNCTION(IndexAdd),
     DTypeRule::kFirst,
     {&kernels::kIndexOffsets, &kernels::kScatterAdd, &kernels::kMul},
     "aten::index_add(Tensor self, int dim, Tensor index, Tensor source, *, "
     "Scalar alpha=1) -> Tensor [in_place]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(IndexCopy),
     DTypeRule::kNone,
     {&kernels::kIndexOffsets, &kernels::kScatter},
     "aten::index_copy(Tensor self, int dim, Tensor index, Tensor source) -> "
     "Tensor [in_place]",
     kContinuous,
     {.results = {Gives::kFirst}, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(IndexFill),
     DTypeRule::kFirst,
     {&kernels::kIndexOffsets, &kernels::kScatter},
     "aten::index_fill.int_Scalar(Tensor self, int dim, Tensor index, Scalar "
     "value) -> Tensor [in_place];"
     "aten::index_fill.int_Tensor(Tensor self, int dim, Tensor index, Tensor "
     "value) -> Tensor [in_place]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(OneHot),
     DTypeRule::kNone,
     {&kernels::kIndexOffsets, &kernels::kScatter},
     "aten::one_hot(Tensor self, int num_classes=-1) -> Tensor",
     kPure,
     {.results = {Gives::kInt64}, .reads_data = true}},
    {WHITTLE_FUNCTION(SelectScatter),
     DTypeRule::kFirst,
     {},
     "aten::select_scatter(Tensor self, Tensor src, int dim, int index) -> "
     "Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(SliceScatter),
     DTypeRule::kFirst,
     {},
     "aten::slice_scatter(Tensor self, Tensor src, int dim=0, int? start=None, "
     "int? end=None, int step=1) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(DiagonalScatter),
     DTypeRule::kFirst,
     {},
     "aten::diagonal_scatter(Tensor self, Tensor src, int offset=0, int "
     "dim1=0, int dim2=1) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(IndexReduce),
     DTypeRule::kFirst,
     {&kernels::kIndexOffsets, &kernels::kScatter, &kernels::kScatterAdd,
      &kernels::kScatterMul, &kernels::kScatterMin, &kernels::kScatterMax,
      &kernels::kScatterMean},
     "aten::index_reduce(Tensor self, int dim, Tensor index, Tensor source, "
     "str reduce, *, bool include_self=True) -> Tensor [in_place]",
     kContinuous},
    {WHITTLE_FUNCTION(PutElements),
     DTypeRule::kFirst,
     {&kernels::kIndexOffsets, &kernels::kScatter, &kernels::kScatterAdd},
     "aten::put(Tensor self, Tensor index, Tensor source, bool "
     "accumulate=False) -> Tensor [in_place]",
     kContinuous},
    {WHITTLE_FUNCTION(AsStridedScatter),
     DTypeRule::kFirst,
     {},
     "aten::as_strided_scatter(Tensor self, Tensor src, int[] size, int[] "
     "stride, int? storage_offset=None) -> Tensor",
     kContinuous - kAnyStrides - kIgnoresStorage},
    {WHITTLE_FUNCTION(FillDiagonal),
     DTypeRule::kNone,
     {},
     "aten::fill_diagonal_(Tensor(a!) self, Scalar fill_value, bool "
     "wrap=False) -> Tensor(a!)",
     kContinuous},
};
WHITTLE_OPERATOR_FAMILY(scatter, kOperators);

}  // namespace whittle::ops
