// Cuts a tensor into a list of views.

#include <algorithm>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/elements.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

// An empty tensor can have a dimension of any size, at no cost to its file.
constexpr int64_t kMaxPieces = 1 << 22;

bool CheckPieceCount(OperatorCall& call, int64_t count) {
  return call.Check(count > 0 && count <= kMaxPieces,
                    "cannot split into {} pieces", count);
}

// Rounds up, without overflow.
int64_t PartsOf(int64_t size, int64_t part) {
  return size > 0 ? (size - 1) / part + 1 : 0;
}

// A tensor, cut from its start along a dimension.
class Pieces {
  WHITTLE_ARGUMENTS(kSelf, kSplitSize, kDim);

 public:
  explicit Pieces(OperatorCall& call) : Pieces(call, call.integer(kDim)) {}
  Pieces(OperatorCall& call, int64_t dim)
      : call_(call),
        self_(call.tensor(kSelf)),
        dim_(ExistingDim(call, self_, dim)),
        list_(call.NewList()) {
    call.Return(list_);
  }

  int64_t size() const { return self_->sizes[dim_]; }
  int64_t left() const { return size() - start_; }

  // Takes as much of `length` as is left.
  void Take(int64_t length) {
    length = std::min(length, left());
    call_.Append(list_, Narrowed(call_, self_, dim_, start_, length));
    start_ += length;
  }

  void TakeEach(int64_t count, int64_t length) {
    CheckPieceCount(call_, count);
    for (; count > 0 && call_.ok(); --count) Take(length);
  }

  void TakeSections(int64_t count) {
    CheckPieceCount(call_, count);
    for (; count > 0 && call_.ok(); --count) Take(PartsOf(left(), count));
  }

  // The bounds are those of Python's slices, so pieces may overlap.
  void TakeUpTo(int64_t end) {
    call_.Append(list_, Sliced(call_, self_, dim_, start_, end, 1));
    start_ = end;
  }

  void TakeBetween(const Value& indices) {
    for (int64_t i = 0; i < indices.size(); ++i) TakeUpTo(indices[i].integer());
    TakeUpTo(INT64_MAX);
  }

 private:
  OperatorCall& call_;
  Tensor* const self_;
  const int dim_;
  const Value list_;
  int64_t start_ = 0;
};

void SplitAlong(OperatorCall& call, int dim) {
  WHITTLE_ARGUMENTS(kSelf, kSectionsOrIndices);
  Pieces pieces(call, dim);
  if (!call.arg(kSectionsOrIndices).is_number())
    return pieces.TakeBetween(call.arg(kSectionsOrIndices));
  const int64_t count = call.integer(kSectionsOrIndices);
  if (call.Check(count > 0 && pieces.size() % count == 0,
                 "cannot split size {} into {} equal pieces", pieces.size(),
                 count))
    pieces.TakeSections(count);
}

}  // namespace

void Unbind(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim);
  Tensor* const self = call.tensor(kSelf);
  const int dim = ExistingDim(call, self, call.integer(kDim));
  const int64_t count = self->sizes[dim];
  if (count > 0) CheckPieceCount(call, count);
  const Value list = call.NewList();
  for (int64_t i = 0; i < count && call.ok(); ++i)
    call.Append(list, Selected(call, self, dim, i));
  call.Return(list);
}

void SplitEvenly(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSplitSize);
  Pieces pieces(call);
  const int64_t size = pieces.size();
  const int64_t length = call.integer(kSplitSize);
  if (call.Check(length > 0 || (length == 0 && size == 0),
                 "cannot split size {} into pieces of {}", size, length)) {
    pieces.TakeEach(size > 0 ? PartsOf(size, length) : 1, length);
  }
}

void SplitWithSizes(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSplitSizes);
  Pieces pieces(call);
  const Value& lengths = call.arg(kSplitSizes);
  bool valid = true;
  for (int64_t i = 0; valid && i < lengths.size(); ++i) {
    const int64_t length = lengths[i].integer();
    valid = length >= 0 && length <= pieces.left();
    if (valid) pieces.Take(length);
  }
  call.Check(valid && pieces.left() == 0,
             "the sizes must add up to {}, and none be negative",
             pieces.size());
}

void Chunk(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kChunks);
  Pieces pieces(call);
  const int64_t wanted = call.integer(kChunks);
  if (!call.Check(wanted > 0, "cannot split into {} pieces", wanted)) return;
  const int64_t length = PartsOf(pieces.size(), wanted);
  pieces.TakeEach(length > 0 ? PartsOf(pieces.size(), length) : wanted, length);
}

void SplitIntoSections(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSections);
  Pieces(call).TakeSections(call.integer(kSections));
}

void SplitAtIndices(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kIndices);
  Pieces(call).TakeBetween(call.arg(kIndices));
}

void SplitByTensor(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kTensorIndicesOrSections);
  Pieces pieces(call);
  Tensor* const cuts = call.tensor(kTensorIndicesOrSections);
  call.Check(cuts->dtype == DType::kInt64 && cuts->rank() <= 1,
             "needs an int64 number or vector, not {} of shape {}", cuts->dtype,
             cuts->sizes);
  if (cuts->rank() == 0)
    return pieces.TakeSections(ReadItem(call, cuts).integer());
  CheckPieceCount(call, cuts->numel() + 1);
  for (int64_t i = 0; i < cuts->numel() && call.ok(); ++i)
    pieces.TakeUpTo(ReadElement(call, cuts, i).integer());
  pieces.TakeUpTo(INT64_MAX);
}

void VSplit(OperatorCall& call) { SplitAlong(call, 0); }
void HSplit(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf);
  SplitAlong(call, call.tensor(kSelf)->rank() > 1 ? 1 : 0);
}
void DSplit(OperatorCall& call) { SplitAlong(call, 2); }

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Unbind),
     DTypeRule::kNone,
     {},
     "aten::unbind.int(Tensor(a -> *) self, int dim=0) -> Tensor(a)[]",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers}},
    {WHITTLE_FUNCTION(SplitEvenly),
     DTypeRule::kNone,
     {},
     "aten::split.Tensor(Tensor(a -> *) self, int split_size, int dim=0) -> "
     "Tensor(a)[]",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers}},
    {WHITTLE_FUNCTION(SplitEvenly),
     DTypeRule::kNone,
     {},
     "aten::unsafe_split.Tensor(Tensor self, int split_size, int dim=0) -> "
     "Tensor[]",
     kContinuous - kAliasesAsDeclared,
     {.quantized = QuantizedForm::kOnIntegers}},
    {WHITTLE_FUNCTION(SplitWithSizes),
     DTypeRule::kNone,
     {},
     "aten::split(Tensor(a -> *) self, int[] split_sizes, int dim=0) -> "
     "Tensor(a)[];"
     "aten::split.sizes(Tensor(a -> *) self, int[] split_size, int dim=0) -> "
     "Tensor(a)[];"
     "aten::split_with_sizes(Tensor(a -> *) self, int[] split_sizes, int "
     "dim=0) -> Tensor(a)[]",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers}},
    {WHITTLE_FUNCTION(SplitWithSizes),
     DTypeRule::kNone,
     {},
     "aten::unsafe_split_with_sizes(Tensor self, int[] split_sizes, int dim=0) "
     "-> Tensor[]",
     kContinuous - kAliasesAsDeclared,
     {.quantized = QuantizedForm::kOnIntegers}},
    {WHITTLE_FUNCTION(Chunk),
     DTypeRule::kNone,
     {},
     "aten::chunk(Tensor(a -> *) self, int chunks, int dim=0) -> Tensor(a)[]",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers}},
    {WHITTLE_FUNCTION(Chunk),
     DTypeRule::kNone,
     {},
     "aten::unsafe_chunk(Tensor self, int chunks, int dim=0) -> Tensor[]",
     kContinuous - kAliasesAsDeclared,
     {.quantized = QuantizedForm::kOnIntegers}},
    {WHITTLE_FUNCTION(SplitIntoSections),
     DTypeRule::kNone,
     {},
     "aten::tensor_split.sections(Tensor(a -> *) self, int sections, int "
     "dim=0) -> Tensor(a)[]",
     kContinuous},
    {WHITTLE_FUNCTION(SplitAtIndices),
     DTypeRule::kNone,
     {},
     "aten::tensor_split.indices(Tensor(a -> *) self, int[] indices, int "
     "dim=0) -> Tensor(a)[]",
     kContinuous},
    {WHITTLE_FUNCTION(SplitByTensor),
     DTypeRule::kNone,
     {},
     "aten::tensor_split.tensor_indices_or_sections(Tensor(a -> *) self, "
     "Tensor tensor_indices_or_sections, int dim=0) -> Tensor(a)[]",
     kContinuous,
     {.results = {Gives::kFirst}, .reads_data = true}},
    {WHITTLE_FUNCTION(VSplit),
     DTypeRule::kNone,
     {},
     "aten::vsplit.int(Tensor(a -> *) self, int sections) -> Tensor(a)[];"
     "aten::vsplit.array(Tensor(a -> *) self, int[] indices) -> Tensor(a)[]",
     kContinuous},
    {WHITTLE_FUNCTION(HSplit),
     DTypeRule::kNone,
     {},
     "aten::hsplit.int(Tensor(a -> *) self, int sections) -> Tensor(a)[];"
     "aten::hsplit.array(Tensor(a -> *) self, int[] indices) -> Tensor(a)[]",
     kContinuous},
    {WHITTLE_FUNCTION(DSplit),
     DTypeRule::kNone,
     {},
     "aten::dsplit.int(Tensor(a -> *) self, int sections) -> Tensor(a)[];"
     "aten::dsplit.array(Tensor(a -> *) self, int[] indices) -> Tensor(a)[]",
     kContinuous},
};
WHITTLE_OPERATOR_FAMILY(split, kOperators);

}  // namespace whittle::ops
