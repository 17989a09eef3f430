// Borders of a constant, or of the tensor's own elements. Negative ones crop.

#include <algorithm>
#include <cstring>

#include "runtime/kernels/tensor/gather_scatter.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/creation.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/selection.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

using kernels::Fold;

// For each dimension of self.
struct Borders {
  Dims before;
  Dims after;
  Dims sizes;  // With the borders.
};

// The padding has a pair for each dimension, from the last backwards.
Borders ReadBorders(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kPadding);
  const Tensor* const self = call.tensor(kSelf);
  const Value& pads = call.arg(kPadding);
  Borders borders = {self->sizes, self->sizes, self->sizes};
  call.Check(pads.size() % 2 == 0 && pads.size() / 2 <= self->rank(),
             "{} pads do not suit shape {}", pads.size(), self->sizes);
  for (int dim = 0; dim < self->rank(); ++dim) {
    const int first = 2 * (self->rank() - 1 - dim);
    borders.before[dim] = pads[first].integer();
    borders.after[dim] = pads[first + 1].integer();
    int64_t& size = borders.sizes[dim];
    call.Check(!__builtin_add_overflow(size, borders.before[dim], &size) &&
                   !__builtin_add_overflow(size, borders.after[dim], &size),
               "the pads are too large");
  }
  return borders;
}

// Cuts the negative borders off self, and makes them 0.
Tensor* Cropped(OperatorCall& call, Borders& borders) {
  WHITTLE_ARGUMENTS(kSelf);
  Tensor* view = call.tensor(kSelf);
  for (int dim = 0; dim < borders.sizes.rank(); ++dim) {
    const int64_t size = view->sizes[dim];
    const int64_t before = std::min<int64_t>(borders.before[dim], 0);
    const int64_t after = std::min<int64_t>(borders.after[dim], 0);
    call.Check(before >= -size && after >= -size - before,
               "cannot crop more than size {}", size);
    view = Narrowed(call, view, dim, -before, size + before + after);
    borders.before[dim] -= before;
    borders.after[dim] -= after;
  }
  return view;
}

void ReturnConstantPadded(OperatorCall& call, const Value& number) {
  WHITTLE_ARGUMENTS(kSelf);
  Borders borders = ReadBorders(call);
  Tensor* const source = Cropped(call, borders);
  if (source->sizes == borders.sizes) {
    return call.Return(
        CopyAs(call, source, source->dtype, PreservedStrides(source)));
  }
  const Dims strides =
      StridesIn(SuggestedFormat(call.tensor(kSelf)), borders.sizes);
  Tensor* const out = FillChecked(
      call, call.NewTensor(source->dtype, borders.sizes, strides), number);
  int64_t offset = 0;
  for (int dim = 0; dim < strides.rank(); ++dim)
    offset += borders.before[dim] * strides[dim];
  CopyInto(call, call.View(out, source->sizes, strides, offset), source);
  call.Return(out);
}

// `padded` is the number of dimensions that get borders.
void ReturnFoldPadded(OperatorCall& call, Fold fold, int64_t padded) {
  WHITTLE_ARGUMENTS(kSelf, kPadding);
  Tensor* source = call.tensor(kSelf);
  const int64_t leading = source->rank() - padded;
  call.Check(
      call.arg(kPadding).size() == 2 * padded && (leading == 1 || leading == 2),
      "{} pads do not suit shape {}", call.arg(kPadding).size(), source->sizes);
  Borders borders = ReadBorders(call);
  const MemoryFormat format =
      fold != Fold::kWrap ? SuggestedFormat(source) : MemoryFormat::kContiguous;
  const Dims limits = source->sizes;
  if (fold == Fold::kWrap) source = Cropped(call, borders);
  Dims starts = borders.before;
  for (int dim = 0; dim < starts.rank(); ++dim) {
    starts[dim] = -starts[dim];
    const int64_t pad = std::max(borders.before[dim], borders.after[dim]);
    // A reflection leaves out the edge.
    const int64_t limit = limits[dim] - (fold == Fold::kReflect ? 1 : 0);
    call.Check(fold == Fold::kClamp || pad <= 0 || pad <= limit,
               "a pad of {} is too large for size {}", pad, limits[dim]);
  }
  call.Return(Refolded(call, source, starts, fold, borders.sizes,
                       StridesIn(format, borders.sizes)));
}

}  // namespace

void ConstantPad(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kPad, kValue);
  ReturnConstantPadded(call, call.arg(kValue));
}

void ReflectionPad1d(OperatorCall& call) {
  ReturnFoldPadded(call, Fold::kReflect, 1);
}
void ReflectionPad2d(OperatorCall& call) {
  ReturnFoldPadded(call, Fold::kReflect, 2);
}
void ReflectionPad3d(OperatorCall& call) {
  ReturnFoldPadded(call, Fold::kReflect, 3);
}
void ReplicationPad1d(OperatorCall& call) {
  ReturnFoldPadded(call, Fold::kClamp, 1);
}
void ReplicationPad2d(OperatorCall& call) {
  ReturnFoldPadded(call, Fold::kClamp, 2);
}
void ReplicationPad3d(OperatorCall& call) {
  ReturnFoldPadded(call, Fold::kClamp, 3);
}
void CircularPad(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kPad);
  ReturnFoldPadded(call, Fold::kWrap, call.arg(kPad).size() / 2);
}

void PadByMode(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kPad, kMode, kValue);
  const char* const mode = call.text(kMode);
  if (std::strcmp(mode, "constant") == 0)
    return ReturnConstantPadded(call, call.real(kValue));
  const bool reflects = std::strcmp(mode, "reflect") == 0;
  const bool wraps = std::strcmp(mode, "circular") == 0;
  call.Check(reflects || wraps || std::strcmp(mode, "replicate") == 0,
             "there is no mode {}", mode);
  call.Check(call.real(kValue) == 0, "mode {} takes no value", mode);
  ReturnFoldPadded(call,
                   reflects ? Fold::kReflect
                   : wraps  ? Fold::kWrap
                            : Fold::kClamp,
                   call.arg(kPad).size() / 2);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(ConstantPad),
     DTypeRule::kNone,
     {},
     "aten::constant_pad_nd(Tensor self, int[] pad, Scalar value=0) -> Tensor "
     "[out]",
     kContinuous,
     {.quantized = QuantizedForm::kOnReals, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(ReflectionPad1d),
     DTypeRule::kNone,
     {&kernels::kFoldOffsets, &kernels::kGather},
     "aten::reflection_pad1d(Tensor self, int[2] padding) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnReals, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(ReflectionPad2d),
     DTypeRule::kNone,
     {&kernels::kFoldOffsets, &kernels::kGather},
     "aten::reflection_pad2d(Tensor self, int[4] padding) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnReals, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(ReflectionPad3d),
     DTypeRule::kNone,
     {&kernels::kFoldOffsets, &kernels::kGather},
     "aten::reflection_pad3d(Tensor self, int[6] padding) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(ReplicationPad1d),
     DTypeRule::kNone,
     {&kernels::kFoldOffsets, &kernels::kGather},
     "aten::replication_pad1d(Tensor self, int[2] padding) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(ReplicationPad2d),
     DTypeRule::kNone,
     {&kernels::kFoldOffsets, &kernels::kGather},
     "aten::replication_pad2d(Tensor self, int[4] padding) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(ReplicationPad3d),
     DTypeRule::kNone,
     {&kernels::kFoldOffsets, &kernels::kGather},
     "aten::replication_pad3d(Tensor self, int[6] padding) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(CircularPad),
     DTypeRule::kNone,
     {&kernels::kFoldOffsets, &kernels::kGather},
     "aten::_pad_circular(Tensor self, int[] pad) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(PadByMode),
     DTypeRule::kNone,
     {&kernels::kFoldOffsets, &kernels::kGather},
     "aten::pad(Tensor self, int[] pad, str mode=\"constant\", float? "
     "value=None) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnReals, .shape = ShapeRule::kSameRank}},
};
WHITTLE_OPERATOR_FAMILY(padding, kOperators);

}  // namespace whittle::ops
