// Copies with the elements in another order, or on one side of a diagonal.

#include <algorithm>

#include "runtime/kernels/tensor/gather_scatter.h"
#include "runtime/kernels/tensor/triangle.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/creation.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/selection.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

using kernels::Fold;

WHITTLE_ARGUMENTS(kSelf);

// A reflection that starts at the last position runs backwards.
Tensor* Flipped(OperatorCall& call, Tensor* tensor, const Dims& dims) {
  const unsigned chosen = DimBits(call, dims, tensor->rank());
  Dims starts = tensor->sizes;
  for (int dim = 0; dim < tensor->rank(); ++dim)
    starts[dim] = (chosen >> dim & 1) != 0 ? starts[dim] - 1 : 0;
  return Refolded(call, tensor, starts, Fold::kReflect, tensor->sizes,
                  PreservedStrides(tensor));
}

void ReturnTriangle(OperatorCall& call, bool upper) {
  WHITTLE_ARGUMENTS(kSelf, kDiagonal);
  const Tensor* const self = call.tensor(kSelf);
  const int rank = self->rank();
  if (!call.Check(rank >= 2, "shape {} is not that of matrices", self->sizes))
    return;
  const int64_t rows = self->sizes[rank - 2];
  const int64_t columns = self->sizes[rank - 1];
  const int64_t diagonal = std::clamp(call.integer(kDiagonal), -rows, columns);
  Tensor* const out = CopyAs(call, call.tensor(kSelf), self->dtype,
                             ContiguousStrides(self->sizes));
  call.Launch(kernels::kTriangle, self->dtype,
              {columns > 0 ? self->sizes.Product(0, rank - 2) : 0, rows,
               columns, upper ? diagonal : diagonal + 1,
               ElementSize(self->dtype), upper ? 1 : 0},
              {out}, {});
  call.Return(out);
}

void ReturnEmbedded(OperatorCall& call, Tensor* self, int64_t dim_a,
                    int64_t dim_b) {
  WHITTLE_ARGUMENTS(kSelf, kOffset);
  const int64_t offset = call.integer(kOffset);
  const int last = ExistingDim(call, self, -1);
  const int64_t side = self->sizes[last] + (offset < 0 ? -offset : offset);
  const int a = call.WrapDim(dim_a, last + 2);
  const int b = call.WrapDim(dim_b, last + 2);
  call.Check(a != b, "a diagonal needs two different dimensions");
  Dims sizes = self->sizes;
  sizes.Erase(last);
  sizes.Insert(std::min(a, b), side);
  sizes.Insert(std::max(a, b), side);
  Tensor* const out = Fill(call, call.NewTensor(self->dtype, sizes), 0);
  CopyInto(call, DiagonalOf(call, out, offset, a, b), self);
  call.Return(out);
}

Tensor* NewInFormatOf(OperatorCall& call, const Tensor* model,
                      const Dims& sizes) {
  return call.NewTensor(model->dtype, sizes,
                        StridesIn(SuggestedFormat(model), sizes));
}

// A view with the dimension cut in two, the inner of size `inner`.
Tensor* CutInTwo(OperatorCall& call, Tensor* tensor, int dim, int64_t inner) {
  Dims sizes = tensor->sizes;
  sizes[dim] /= inner;
  sizes.Insert(dim + 1, inner);
  return Reshaped(call, tensor, sizes);
}

// Between a deep image [..., C * r * r, H, W] and a wide one
// [..., C, H * r, W * r].
void ReturnPixelsMoved(OperatorCall& call, bool widens) {
  WHITTLE_ARGUMENTS(kSelf, kUpscaleFactorOrDownscaleFactor);
  Tensor* const self = call.tensor(kSelf);
  const int64_t factor = call.integer(kUpscaleFactorOrDownscaleFactor);
  const int c = self->rank() - 3;
  Dims sizes = self->sizes;
  bool valid = c >= 0 && factor > 0 && factor <= INT32_MAX;
  for (int dim = c; valid && dim < c + 3; ++dim) {
    const int64_t by = dim == c ? factor * factor : factor;
    if ((dim == c) == widens) {
      valid = sizes[dim] % by == 0;
      sizes[dim] /= by;
    } else {
      valid = !__builtin_mul_overflow(sizes[dim], by, &sizes[dim]);
    }
  }
  if (!call.Check(valid, "factor {} does not suit shape {}", factor,
                  self->sizes))
    return;
  Tensor* const out = NewInFormatOf(call, self, sizes);
  // Both become [..., C, r, r, H, W].
  Tensor* deep = CutInTwo(call, widens ? self : out, c, factor);
  deep = CutInTwo(call, deep, c, factor);
  Tensor* wide = CutInTwo(call, widens ? out : self, c + 2, factor);
  wide = CutInTwo(call, wide, c + 1, factor);
  Dims order;
  for (int dim = 0; dim <= c; ++dim) order.Append(dim);
  for (int step : {2, 4, 1, 3}) order.Append(c + step);
  wide = Permuted(call, wide, order);
  CopyInto(call, widens ? wide : deep, widens ? deep : wide);
  call.Return(out);
}

void ReturnRolled(OperatorCall& call, const Dims& shifts, Dims dims) {
  Tensor* const self = call.tensor(kSelf);
  const bool flat = dims.rank() == 0;
  if (flat) dims.Append(0);
  call.Check(shifts.rank() == dims.rank(),
             "shifts {} do not match dimensions {}", shifts, dims);
  Tensor* const source = flat ? Flattened(call, self) : self;
  Dims starts = Dims::Filled(source->rank(), 0);
  MemoryFormat format = SuggestedFormat(source);
  for (int i = 0; i < dims.rank(); ++i) {
    const int dim = ExistingDim(call, source, dims[i]);
    const int64_t shift =
        source->sizes[dim] > 0 ? shifts[i] % source->sizes[dim] : 0;
    starts[dim] -= shift;
    // PyTorch joins two parts, and an empty one counts as contiguous.
    if (shift == 0) format = MemoryFormat::kContiguous;
  }
  Tensor* const out = Refolded(call, source, starts, Fold::kWrap, source->sizes,
                               StridesIn(format, source->sizes));
  call.Return(Reshaped(call, out, self->sizes));
}

// Rolls the given dimensions, or all, by (size + extra) / 2.
void ReturnHalfRolled(OperatorCall& call, int extra) {
  WHITTLE_ARGUMENTS(kSelf, kDim);
  const Dims& sizes = call.tensor(kSelf)->sizes;
  Dims dims = call.dims(kDim);
  for (int dim = 0; !call.given(kDim) && dim < sizes.rank(); ++dim)
    dims.Append(dim);
  Dims shifts;
  for (int64_t dim : dims)
    shifts.Append((sizes[call.WrapDim(dim, sizes.rank())] + extra) / 2);
  ReturnRolled(call, shifts, dims);
}

void ReturnFlippedAlong(OperatorCall& call, int dim) {
  Tensor* const self = call.tensor(kSelf);
  call.Return(Flipped(call, self, {ExistingDim(call, self, dim)}));
}

void ReturnTriangleIndices(OperatorCall& call, bool upper) {
  WHITTLE_ARGUMENTS(kRow, kCol, kOffset, kDtype);
  constexpr int64_t kMaxSide = 1 << 24;
  const int64_t rows = call.integer(kRow);
  const int64_t columns = call.integer(kCol);
  if (!call.Check(
          rows >= 0 && columns >= 0 && rows <= kMaxSide && columns <= kMaxSide,
          "the sides must be from 0 to {}", kMaxSide)) {
    return;
  }
  const int64_t cut =
      std::clamp(call.integer(kOffset), -rows, columns) + (upper ? 0 : 1);
  int64_t before = 0;
  for (int64_t row = 0; row < rows; ++row)
    before += std::clamp<int64_t>(row + cut, 0, columns);
  const int64_t count = upper ? rows * columns - before : before;
  Tensor* const out = call.NewTensor(DType::kInt64, {2, count});
  call.Launch(kernels::kTriangleIndices, out->dtype,
              {count, columns, cut, upper}, {out}, {});
  call.Return(Convert(call, out, OptionsDType(call, kDtype, DType::kInt64)));
}

}  // namespace

void Flip(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDims);
  call.Return(Flipped(call, call.tensor(kSelf), call.dims(kDims)));
}

void Rot90(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kK, kDims);
  Tensor* const self = call.tensor(kSelf);
  const Dims plane = call.dims(kDims);
  call.Check(plane.rank() == 2, "needs two dimensions, not {}", plane);
  DimBits(call, plane, self->rank());
  const int a = call.WrapDim(plane[0], self->rank());
  const int b = call.WrapDim(plane[1], self->rank());
  const int64_t turns = call.integer(kK) & 3;
  if (turns == 0) {
    call.Return(
        CopyAs(call, self, self->dtype, ContiguousStrides(self->sizes)));
  } else if (turns == 2) {
    call.Return(Flipped(call, self, plane));
  } else {
    call.Return(
        Transposed(call, Flipped(call, self, {turns == 1 ? b : a}), a, b));
  }
}

void Roll(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kShifts, kDims);
  ReturnRolled(call, call.dims(kShifts), call.dims(kDims));
}
void FftShift(OperatorCall& call) { ReturnHalfRolled(call, 0); }
void InverseFftShift(OperatorCall& call) { ReturnHalfRolled(call, 1); }

void Tril(OperatorCall& call) { ReturnTriangle(call, false); }
void Triu(OperatorCall& call) { ReturnTriangle(call, true); }

void DiagEmbed(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOffset, kDim1, kDim2);
  ReturnEmbedded(call, call.tensor(kSelf), call.integer(kDim1),
                 call.integer(kDim2));
}

void Diag(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDiagonal);
  Tensor* const self = call.tensor(kSelf);
  if (self->rank() == 1) return ReturnEmbedded(call, self, 0, 1);
  call.Check(self->rank() == 2, "needs a vector or a matrix, not shape {}",
             self->sizes);
  call.Return(CopyAs(call,
                     DiagonalOf(call, self, call.integer(kDiagonal), 0, 1),
                     self->dtype, {1}));
}

void PixelShuffle(OperatorCall& call) { ReturnPixelsMoved(call, true); }
void PixelUnshuffle(OperatorCall& call) { ReturnPixelsMoved(call, false); }

void ChannelShuffle(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kGroups);
  Tensor* const self = call.tensor(kSelf);
  const int64_t groups = call.integer(kGroups);
  if (!call.Check(
          self->rank() > 2 && groups > 0 && self->sizes[1] % groups == 0,
          "{} groups do not suit shape {}", groups, self->sizes)) {
    return;
  }
  Tensor* const out = NewInFormatOf(call, self, self->sizes);
  Tensor* const grouped =
      Transposed(call, CutInTwo(call, out, 1, groups), 1, 2);
  CopyInto(call, grouped, Reshaped(call, self, grouped->sizes));
  call.Return(out);
}

void FlipRows(OperatorCall& call) { ReturnFlippedAlong(call, 0); }
void FlipColumns(OperatorCall& call) { ReturnFlippedAlong(call, 1); }

void TrilIndices(OperatorCall& call) { ReturnTriangleIndices(call, false); }
void TriuIndices(OperatorCall& call) { ReturnTriangleIndices(call, true); }

void DiagOfFlattened(OperatorCall& call) {
  ReturnEmbedded(call, Flattened(call, call.tensor(kSelf)), 0, 1);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Flip),
     DTypeRule::kNone,
     {&kernels::kFoldOffsets, &kernels::kGather},
     "aten::flip(Tensor self, int[] dims) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Rot90),
     DTypeRule::kNone,
     {&kernels::kFoldOffsets, &kernels::kGather},
     "aten::rot90(Tensor self, int k=1, int[] dims=[0, 1]) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(Roll),
     DTypeRule::kNone,
     {&kernels::kFoldOffsets, &kernels::kGather},
     "aten::roll(Tensor self, int[1] shifts, int[1] dims=[]) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Tril),
     DTypeRule::kNone,
     {&kernels::kTriangle},
     "aten::tril(Tensor self, int diagonal=0) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Triu),
     DTypeRule::kNone,
     {&kernels::kTriangle},
     "aten::triu(Tensor self, int diagonal=0) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(DiagEmbed),
     DTypeRule::kNone,
     {},
     "aten::diag_embed(Tensor self, int offset=0, int dim1=-2, int dim2=-1) -> "
     "Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(Diag),
     DTypeRule::kNone,
     {},
     "aten::diag(Tensor self, int diagonal=0) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(PixelShuffle),
     DTypeRule::kNone,
     {},
     "aten::pixel_shuffle(Tensor self, int upscale_factor) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(PixelUnshuffle),
     DTypeRule::kNone,
     {},
     "aten::pixel_unshuffle(Tensor self, int downscale_factor) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(ChannelShuffle),
     DTypeRule::kNone,
     {},
     "aten::channel_shuffle(Tensor self, int groups) -> Tensor;"
     "aten::native_channel_shuffle(Tensor self, int groups) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(FlipRows),
     DTypeRule::kNone,
     {&kernels::kFoldOffsets, &kernels::kGather},
     "aten::flipud(Tensor self) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(FlipColumns),
     DTypeRule::kNone,
     {&kernels::kFoldOffsets, &kernels::kGather},
     "aten::fliplr(Tensor self) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(FftShift),
     DTypeRule::kNone,
     {&kernels::kFoldOffsets, &kernels::kGather},
     "aten::fft_fftshift(Tensor self, int[1]? dim=None) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(InverseFftShift),
     DTypeRule::kNone,
     {&kernels::kFoldOffsets, &kernels::kGather},
     "aten::fft_ifftshift(Tensor self, int[1]? dim=None) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(TrilIndices),
     DTypeRule::kFactory,
     {&kernels::kTriangleIndices},
     "aten::tril_indices(int row, int col, int offset=0, *, ScalarType? "
     "dtype=4, Layout? layout=None, Device? device=None, bool? "
     "pin_memory=None) -> Tensor",
     kPure,
     {.results = {Gives::kWorkingOrAlso}, .also = SetOf(DType::kInt64)}},
    {WHITTLE_FUNCTION(TriuIndices),
     DTypeRule::kFactory,
     {&kernels::kTriangleIndices},
     "aten::triu_indices(int row, int col, int offset=0, *, ScalarType? "
     "dtype=4, Layout? layout=None, Device? device=None, bool? "
     "pin_memory=None) -> Tensor",
     kPure,
     {.results = {Gives::kWorkingOrAlso}, .also = SetOf(DType::kInt64)}},
    {WHITTLE_FUNCTION(DiagOfFlattened),
     DTypeRule::kNone,
     {},
     "aten::diagflat(Tensor self, int offset=0) -> Tensor",
     kContinuous},
};
WHITTLE_OPERATOR_FAMILY(flip_roll_tril, kOperators);

}  // namespace whittle::ops
