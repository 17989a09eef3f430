// Joins tensors, or copies of one, along a dimension.

#include <algorithm>

#include "runtime/kernels/tensor/gather_scatter.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/selection.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf, kRepeats, kDim, kOutputSize);

// cat skips these, whatever the shapes of the others.
bool IsEmptyVector(const Tensor* tensor) {
  return tensor->rank() == 1 && tensor->sizes[0] == 0;
}

// Null if there is nothing to join.
Tensor* Joined(OperatorCall& call, const Value& tensors, int64_t along) {
  if (!call.Check(tensors.size() > 0, "needs at least one tensor"))
    return nullptr;
  const Tensor* model = tensors[0].tensor();
  DType dtype = model->dtype;
  MemoryFormat format = SuggestedFormat(model);
  for (const Value& item : tensors.sequence()->items) {
    const Tensor* const part = item.tensor();
    if (IsEmptyVector(model)) model = part;
    dtype = PromoteTypes(dtype, part->dtype);
    if (SuggestedFormat(part) != format) format = MemoryFormat::kContiguous;
  }
  const int dim = IsEmptyVector(model) ? 0 : ExistingDim(call, model, along);
  Dims sizes = model->sizes;
  int64_t total = 0;
  for (const Value& item : tensors.sequence()->items) {
    const Tensor* const part = item.tensor();
    if (IsEmptyVector(part)) continue;
    sizes[dim] = part->sizes[dim];
    call.Check(sizes == part->sizes &&
                   !__builtin_add_overflow(total, sizes[dim], &total),
               "cannot join shapes {} and {} along dimension {}", model->sizes,
               part->sizes, dim);
  }
  sizes[dim] = total;
  Tensor* const out = call.NewTensor(dtype, sizes, StridesIn(format, sizes));
  int64_t start = 0;
  for (const Value& item : tensors.sequence()->items) {
    Tensor* const part = item.tensor();
    if (IsEmptyVector(part)) continue;
    CopyInto(call, Narrowed(call, out, dim, start, part->sizes[dim]), part);
    start += part->sizes[dim];
  }
  return out;
}

Value EachAtLeast(OperatorCall& call, int rank) {
  WHITTLE_ARGUMENTS(kTensors);
  Value parts = call.NewList();
  for (int64_t i = 0; i < call.arg(kTensors).size(); ++i)
    call.Append(parts, AtLeastNd(call, call.arg(kTensors)[i].tensor(), rank));
  return parts;
}

// A copy in which each block of the dimensions from `first` on stands `times`
// times in a row, which makes dimension `grown` that much longer.
Tensor* RepeatBlocks(OperatorCall& call, Tensor* tensor, int first, int grown,
                     int64_t times) {
  Dims sizes = tensor->sizes;
  const int64_t blocks = sizes.Product(0, first);
  const int64_t block = sizes.Product(first);
  call.Check(
      times >= 0 && !__builtin_mul_overflow(sizes[grown], times, &sizes[grown]),
      "cannot repeat {} times", times);
  Tensor* const out = call.NewTensor(tensor->dtype, sizes);
  CopyInto(call, Reshaped(call, out, {blocks, times, block}),
           Reshaped(call, tensor, {blocks, 1, block}));
  return out;
}

void ReturnRepeated(OperatorCall& call, const Dims& repeats) {
  Tensor* const self =
      WithRankAtLeast(call, call.tensor(kSelf), repeats.rank());
  Tensor* out = self;
  for (int dim = repeats.rank() - 1; dim >= 0; --dim) {
    if (repeats[dim] != 1)
      out = RepeatBlocks(call, out, dim, dim, repeats[dim]);
  }
  call.Return(out != self ? out
                          : CopyAs(call, self, self->dtype,
                                   ContiguousStrides(self->sizes)));
}

// Each position as often as `repeats` says. Argument `size_index` may give the
// total.
Tensor* RepeatedPositions(OperatorCall& call, Tensor* repeats,
                          ArgumentIndex size_index) {
  call.Check(repeats->rank() == 1 && IsInteger(repeats->dtype),
             "repeats must be a vector of integers");
  repeats = Dense(call, repeats, DType::kInt64);
  const int64_t count = repeats->numel();
  int64_t total = call.integer(size_index);
  if (!call.given(size_index)) {
    const auto* const times = static_cast<const int64_t*>(call.Read(repeats));
    for (int64_t i = 0; times != nullptr && i < count; ++i)
      total += std::max<int64_t>(times[i], 0);
  }
  Tensor* const out = call.NewTensor(DType::kInt64, {total});
  call.Launch(kernels::kRepeatIndices, DType::kInt64, {count, total}, {out},
              {repeats},
              "repeats are negative, or do not add up to output_size");
  return out;
}

// Without a dimension, repeat_interleave works on the flattened tensor.
Tensor* InterleavedInput(OperatorCall& call) {
  return call.given(kDim) ? call.tensor(kSelf)
                          : Flattened(call, call.tensor(kSelf));
}

}  // namespace

void Cat(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kTensors, kDim);
  call.Return(Joined(call, call.arg(kTensors), call.integer(kDim)));
}

void StackTensors(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kTensors, kDim);
  const Value& tensors = call.arg(kTensors);
  if (!call.Check(tensors.size() > 0, "needs at least one tensor")) return;
  Dims sizes = tensors[0].tensor()->sizes;
  const int dim = call.WrapDim(call.integer(kDim), sizes.rank() + 1);
  // Joining along an existing dimension keeps the parts' memory format.
  const bool behind = dim == sizes.rank();
  const Value parts = call.NewList();
  for (const Value& item : tensors.sequence()->items) {
    Tensor* const part = item.tensor();
    call.Check(part->sizes == sizes, "cannot stack shapes {} and {}", sizes,
               part->sizes);
    call.Append(parts, behind ? Unsqueezed(call, part, dim) : part);
  }
  sizes.Insert(dim, tensors.size());
  if (Tensor* const joined = Joined(call, parts, dim))
    call.Return(Reshaped(call, joined, sizes));
}

void HStack(OperatorCall& call) {
  const Value parts = EachAtLeast(call, 1);
  call.Return(Joined(
      call, parts, parts.size() > 0 && parts[0].tensor()->rank() > 1 ? 1 : 0));
}
void VStack(OperatorCall& call) {
  call.Return(Joined(call, EachAtLeast(call, 2), 0));
}
void DStack(OperatorCall& call) {
  call.Return(Joined(call, EachAtLeast(call, 3), 2));
}

void TensorRepeat(OperatorCall& call) {
  const Dims repeats = call.dims(kRepeats);
  call.Check(repeats.rank() >= call.tensor(kSelf)->rank(),
             "repeats {} are too few for shape {}", repeats,
             call.tensor(kSelf)->sizes);
  ReturnRepeated(call, repeats);
}

void TensorTile(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDims);
  Dims repeats = call.dims(kDims);
  while (repeats.rank() < call.tensor(kSelf)->rank()) repeats.Insert(0, 1);
  ReturnRepeated(call, repeats);
}

void InterleavePositions(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kRepeats, kOutputSize);
  Tensor* const repeats = call.tensor(kRepeats);
  call.Return(Convert(call, RepeatedPositions(call, repeats, kOutputSize),
                      repeats->dtype));
}

void InterleaveEvenly(OperatorCall& call) {
  Tensor* const self = InterleavedInput(call);
  const int dim = ExistingDim(call, self, call.integer(kDim));
  Tensor* const out =
      RepeatBlocks(call, self, dim + 1, dim, call.integer(kRepeats));
  call.Check(call.integer(kOutputSize, out->sizes[dim]) == out->sizes[dim],
             "output_size must be {}", out->sizes[dim]);
  call.Return(out);
}

void InterleaveByTensor(OperatorCall& call) {
  Tensor* const self = InterleavedInput(call);
  const int dim = ExistingDim(call, self, call.integer(kDim));
  Tensor* const positions = RepeatedPositions(
      call, Expanded(call, call.tensor(kRepeats), {self->sizes[dim]}),
      kOutputSize);
  call.Return(Gathered(
      call, SelectSlices(call, self, dim, positions, Negatives::kRefused)));
}

void ColumnStack(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kTensors);
  const Value parts = call.NewList();
  for (const Value& item : call.arg(kTensors).sequence()->items) {
    Tensor* const part = item.tensor();
    call.Append(parts, part->rank() < 2
                           ? Reshaped(call, part, {part->numel(), 1})
                           : part);
  }
  call.Return(Joined(call, parts, 1));
}

void BlockDiagonal(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kTensors);
  const Value blocks = EachAtLeast(call, 2);
  if (!call.Check(blocks.size() > 0, "needs at least one tensor")) return;
  Promotion promotion;
  for (const Value& item : call.arg(kTensors).sequence()->items)
    promotion.Add(item);
  Dims sizes = {0, 0};
  for (const Value& item : blocks.sequence()->items) {
    const Tensor* const block = item.tensor();
    call.Check(block->rank() == 2, "shape {} is not that of a matrix",
               block->sizes);
    for (int dim = 0; dim < 2; ++dim) sizes[dim] += block->sizes[dim];
  }
  Tensor* const out = Fill(call, call.NewTensor(promotion.result(), sizes), 0);
  Dims corner = {0, 0};
  for (const Value& item : blocks.sequence()->items) {
    Tensor* place = out;
    for (int dim = 0; dim < 2; ++dim) {
      place =
          Narrowed(call, place, dim, corner[dim], item.tensor()->sizes[dim]);
      corner[dim] += item.tensor()->sizes[dim];
    }
    CopyInto(call, place, item.tensor());
  }
  call.Return(out);
}

void CartesianProduct(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kTensors);
  const Value& vectors = call.arg(kTensors);
  Dims sizes;
  for (const Value& item : vectors.sequence()->items) {
    call.Check(item.tensor()->rank() == 1 &&
                   item.tensor()->dtype == vectors[0].tensor()->dtype,
               "needs vectors of one dtype");
    sizes.Append(item.tensor()->numel());
  }
  const int count = sizes.rank();
  if (!call.Check(count > 0, "needs at least one tensor")) return;
  // PyTorch returns a lone vector itself, which its schema does not admit.
  if (count == 1) return call.Return(vectors[0]);
  sizes.Append(count);
  Tensor* const grid = call.NewTensor(vectors[0].tensor()->dtype, sizes);
  for (int i = 0; i < count && call.ok(); ++i) {
    CopyInto(call, Selected(call, grid, count, i),
             WithTrailingOnes(call, vectors[i].tensor(), count - 1 - i));
  }
  call.Return(Reshaped(call, grid, {sizes.Product(0, count), count}));
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Cat),
     DTypeRule::kPromote,
     {},
     "aten::cat(Tensor[] tensors, int dim=0) -> Tensor [out];"
     "aten::concat(Tensor[] tensors, int dim=0) -> Tensor;"
     "aten::concatenate(Tensor[] tensors, int dim=0) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnReals}},
    {WHITTLE_FUNCTION(StackTensors),
     DTypeRule::kPromote,
     {},
     "aten::stack(Tensor[] tensors, int dim=0) -> Tensor [out]",
     kContinuous,
     {.quantized = QuantizedForm::kOnReals}},
    {WHITTLE_FUNCTION(HStack),
     DTypeRule::kPromote,
     {},
     "aten::hstack(Tensor[] tensors) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(VStack),
     DTypeRule::kPromote,
     {},
     "aten::vstack(Tensor[] tensors) -> Tensor;"
     "aten::row_stack(Tensor[] tensors) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(DStack),
     DTypeRule::kPromote,
     {},
     "aten::dstack(Tensor[] tensors) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(TensorRepeat),
     DTypeRule::kNone,
     {},
     "aten::repeat(Tensor self, int[] repeats) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers}},
    {WHITTLE_FUNCTION(TensorTile),
     DTypeRule::kNone,
     {},
     "aten::tile(Tensor self, int[] dims) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(InterleavePositions),
     DTypeRule::kFirst,
     {&kernels::kRepeatIndices},
     "aten::repeat_interleave.Tensor(Tensor repeats, *, int? output_size=None) "
     "-> Tensor",
     kPure,
     {.also = SetOf(DType::kInt64), .reads_data = true}},
    {WHITTLE_FUNCTION(InterleaveEvenly),
     DTypeRule::kNone,
     {},
     "aten::repeat_interleave.self_int(Tensor self, int repeats, int? "
     "dim=None, *, int? output_size=None) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(InterleaveByTensor),
     DTypeRule::kFirst,
     {&kernels::kRepeatIndices, &kernels::kIndexOffsets, &kernels::kGather},
     "aten::repeat_interleave.self_Tensor(Tensor self, Tensor repeats, int? "
     "dim=None, *, int? output_size=None) -> Tensor",
     kContinuous,
     {.reads_data = true}},
    {WHITTLE_FUNCTION(ColumnStack),
     DTypeRule::kPromote,
     {},
     "aten::column_stack(Tensor[] tensors) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(BlockDiagonal),
     DTypeRule::kPromote,
     {},
     "aten::block_diag(Tensor[] tensors) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(CartesianProduct),
     DTypeRule::kNone,
     {},
     "aten::cartesian_prod(Tensor[] tensors) -> Tensor",
     kContinuous - kAliasesAsDeclared},
};
WHITTLE_OPERATOR_FAMILY(concat, kOperators);

}  // namespace whittle::ops
