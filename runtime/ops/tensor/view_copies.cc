// Views that give a contiguous copy, as functionalized graphs name them.

#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/layout.h"

namespace whittle::ops {

// The views, from reshape.cc, split.cc and strided_views.cc.
void TensorAlias(OperatorCall& call);
void AsStrided(OperatorCall& call);
void Diagonal(OperatorCall& call);
void Expand(OperatorCall& call);
void Narrow(OperatorCall& call);
void Permute(OperatorCall& call);
void TensorSelect(OperatorCall& call);
void TensorSlice(OperatorCall& call);
void Squeeze(OperatorCall& call);
void TransposeMatrix(OperatorCall& call);
void Transpose(OperatorCall& call);
void Unfold(OperatorCall& call);
void Unsqueeze(OperatorCall& call);
void Reshape(OperatorCall& call);
void ViewAsDType(OperatorCall& call);
void Unbind(OperatorCall& call);
void SplitEvenly(OperatorCall& call);
void SplitWithSizes(OperatorCall& call);

namespace {

void ReturnCopies(OperatorCall& call, core::OperatorFunction view) {
  const Value result = call.RunWithDestination(view, nullptr, call.arg_count());
  if (!call.ok()) return;
  const auto copy = [&](Tensor* tensor) {
    return CopyAs(call, tensor, tensor->dtype,
                  ContiguousStrides(tensor->sizes));
  };
  if (result.is(Kind::kTensor)) return call.Return(copy(result.tensor()));
  const Value copies = call.NewList();
  for (int64_t i = 0; i < result.size(); ++i)
    call.Append(copies, copy(result[i].tensor()));
  call.Return(copies);
}

}  // namespace

void ViewAsDTypeCopy(OperatorCall& call) { ReturnCopies(call, ViewAsDType); }
void AliasCopy(OperatorCall& call) { ReturnCopies(call, TensorAlias); }
void AsStridedCopy(OperatorCall& call) { ReturnCopies(call, AsStrided); }
void DiagonalCopy(OperatorCall& call) { ReturnCopies(call, Diagonal); }
void ExpandCopy(OperatorCall& call) { ReturnCopies(call, Expand); }
void NarrowCopy(OperatorCall& call) { ReturnCopies(call, Narrow); }
void PermuteCopy(OperatorCall& call) { ReturnCopies(call, Permute); }
void SelectCopy(OperatorCall& call) { ReturnCopies(call, TensorSelect); }
void SliceCopy(OperatorCall& call) { ReturnCopies(call, TensorSlice); }
void SqueezeCopy(OperatorCall& call) { ReturnCopies(call, Squeeze); }
void TransposeMatrixCopy(OperatorCall& call) {
  ReturnCopies(call, TransposeMatrix);
}
void TransposeCopy(OperatorCall& call) { ReturnCopies(call, Transpose); }
void UnfoldCopy(OperatorCall& call) { ReturnCopies(call, Unfold); }
void UnsqueezeCopy(OperatorCall& call) { ReturnCopies(call, Unsqueeze); }
void ReshapeCopy(OperatorCall& call) { ReturnCopies(call, Reshape); }
void UnbindCopy(OperatorCall& call) { ReturnCopies(call, Unbind); }
void SplitCopy(OperatorCall& call) { ReturnCopies(call, SplitEvenly); }
void SplitWithSizesCopy(OperatorCall& call) {
  ReturnCopies(call, SplitWithSizes);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(AliasCopy),
     DTypeRule::kNone,
     {},
     "aten::alias_copy(Tensor self) -> Tensor;"
     "aten::detach_copy(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(AsStridedCopy),
     DTypeRule::kNone,
     {},
     "aten::as_strided_copy(Tensor self, int[] size, int[] stride, int? "
     "storage_offset=None) -> Tensor",
     kContinuous - kAnyStrides - kIgnoresStorage},
    {WHITTLE_FUNCTION(DiagonalCopy),
     DTypeRule::kNone,
     {},
     "aten::diagonal_copy(Tensor self, int offset=0, int dim1=0, int dim2=1) "
     "-> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(ExpandCopy),
     DTypeRule::kNone,
     {},
     "aten::expand_copy(Tensor self, int[] size, *, bool implicit=False) -> "
     "Tensor",
     kContinuous,
     {.shape = ShapeRule::kGivenSizes}},
    {WHITTLE_FUNCTION(NarrowCopy),
     DTypeRule::kNone,
     {},
     "aten::narrow_copy(Tensor self, int dim, int start, int length) -> "
     "Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(PermuteCopy),
     DTypeRule::kNone,
     {},
     "aten::permute_copy(Tensor self, int[] dims) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kPermute}},
    {WHITTLE_FUNCTION(SelectCopy),
     DTypeRule::kNone,
     {},
     "aten::select_copy.int(Tensor self, int dim, int index) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSelect}},
    {WHITTLE_FUNCTION(SliceCopy),
     DTypeRule::kNone,
     {},
     "aten::slice_copy.Tensor(Tensor self, int dim=0, int? start=None, int? "
     "end=None, int step=1) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(SqueezeCopy),
     DTypeRule::kNone,
     {},
     "aten::squeeze_copy(Tensor self) -> Tensor;"
     "aten::squeeze_copy.dim(Tensor self, int dim) -> Tensor;"
     "aten::squeeze_copy.dims(Tensor self, int[] dim) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSqueeze}},
    {WHITTLE_FUNCTION(TransposeMatrixCopy),
     DTypeRule::kNone,
     {},
     "aten::t_copy(Tensor self) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(TransposeCopy),
     DTypeRule::kNone,
     {},
     "aten::transpose_copy.int(Tensor self, int dim0, int dim1) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kTranspose}},
    {WHITTLE_FUNCTION(UnfoldCopy),
     DTypeRule::kNone,
     {},
     "aten::unfold_copy(Tensor self, int dimension, int size, int step) -> "
     "Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(UnsqueezeCopy),
     DTypeRule::kNone,
     {},
     "aten::unsqueeze_copy(Tensor self, int dim) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kUnsqueeze}},
    {WHITTLE_FUNCTION(ReshapeCopy),
     DTypeRule::kNone,
     {},
     "aten::view_copy(Tensor self, int[] size) -> Tensor;"
     "aten::_reshape_copy(Tensor self, int[] size) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kGivenSizes}},
    {WHITTLE_FUNCTION(UnbindCopy),
     DTypeRule::kNone,
     {},
     "aten::unbind_copy.int(Tensor self, int dim=0) -> Tensor[]",
     kContinuous},
    {WHITTLE_FUNCTION(SplitCopy),
     DTypeRule::kNone,
     {},
     "aten::split_copy.Tensor(Tensor self, int split_size, int dim=0) -> "
     "Tensor[]",
     kContinuous},
    {WHITTLE_FUNCTION(SplitWithSizesCopy),
     DTypeRule::kNone,
     {},
     "aten::split_with_sizes_copy(Tensor self, int[] split_sizes, int dim=0) "
     "-> Tensor[]",
     kContinuous},
    {WHITTLE_FUNCTION(ViewAsDTypeCopy),
     DTypeRule::kNone,
     {},
     "aten::view_copy.dtype(Tensor self, ScalarType dtype) -> Tensor",
     kPure - kAnyStrides - kIgnoresStorage},
};
WHITTLE_OPERATOR_FAMILY(view_copies, kOperators);

}  // namespace whittle::ops
