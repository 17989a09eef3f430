// Between a padded batch of sequences and the packed rows that recurrent layers
// take: step by step, the sequences that have not ended yet.

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/creation.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

// The lengths of the sequences, or the batch sizes of the steps. Each is the
// other's conjugate: its item i counts the other's items that exceed i.
struct Counts {
  const int64_t* items;
  int64_t size;
  int64_t total;
};

// None of the counts may exceed `limit`.
Counts ReadCounts(OperatorCall& call, const char* name, int64_t limit) {
  WHITTLE_ARGUMENTS(kInput, kLengthsOrBatchSizes);
  Tensor* const tensor = call.tensor(kLengthsOrBatchSizes);
  call.Check(tensor->dtype == DType::kInt64 && tensor->rank() == 1 &&
                 tensor->numel() > 0,
             "{} must be an int64 vector that is not empty", name);
  Counts counts = {
      static_cast<const int64_t*>(call.Read(Contiguous(call, tensor))),
      tensor->numel(), 0};
  for (int64_t i = 0; i < counts.size && call.ok(); ++i) {
    const int64_t item = counts.items[i];
    call.Check(
        item > 0 && item <= limit &&
            !__builtin_add_overflow(counts.total, item, &counts.total),
        "{} must be positive, fit the data and never grow, but item {} is {}",
        name, i, item);
    limit = item;
  }
  return counts;
}

Tensor* Conjugate(OperatorCall& call, const Counts& counts) {
  Tensor* const result = call.NewTensor(DType::kInt64, {counts.items[0]});
  auto* const items = static_cast<int64_t*>(call.Write(result));
  for (int64_t i = 0, left = counts.size;
       items != nullptr && i < counts.items[0]; ++i) {
    while (counts.items[left - 1] <= i) --left;
    items[i] = left;
  }
  return result;
}

// Copies each run of steps that have one batch size. `padded` has steps first.
void CopySteps(OperatorCall& call, const int64_t* batch_sizes, int64_t steps,
               Tensor* padded, Tensor* packed, bool packs) {
  for (int64_t first = 0, row = 0; first < steps && call.ok();) {
    const int64_t batch = batch_sizes[first];
    int64_t count = 1;
    while (first + count < steps && batch_sizes[first + count] == batch)
      ++count;
    Tensor* const block =
        Narrowed(call, Narrowed(call, padded, 0, first, count), 1, 0, batch);
    Tensor* const rows = Reshaped(
        call, Narrowed(call, packed, 0, row, count * batch), block->sizes);
    CopyInto(call, packs ? rows : block, packs ? block : rows);
    first += count;
    row += count * batch;
  }
}

}  // namespace

void PackPaddedSequence(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kLengths, kBatchFirst);
  Tensor* const padded =
      Transposed(call, call.tensor(kInput), 0, call.flag(kBatchFirst) ? 1 : 0);
  const Counts lengths = ReadCounts(call, "lengths", padded->sizes[0]);
  if (!call.Check(padded->rank() >= 2 && padded->sizes[1] == lengths.size,
                  "{} lengths do not suit an input of shape {}", lengths.size,
                  call.tensor(kInput)->sizes)) {
    return;
  }
  Dims sizes = padded->sizes;
  sizes.Erase(0);
  sizes[0] = lengths.total;
  Tensor* const packed = call.NewTensor(padded->dtype, sizes);
  Tensor* const batch_sizes = Conjugate(call, lengths);
  CopySteps(call, static_cast<const int64_t*>(call.Read(batch_sizes)),
            lengths.items[0], padded, packed, true);
  call.Return(packed);
  call.Return(batch_sizes);
}

void PadPackedSequence(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kData, kBatchSizes, kBatchFirst, kPaddingValue,
                    kTotalLength);
  Tensor* const packed = call.tensor(kData);
  const int64_t rows = packed->rank() > 0 ? packed->sizes[0] : 0;
  const Counts batch_sizes = ReadCounts(call, "batch_sizes", rows);
  const int64_t steps = call.integer(kTotalLength) > 0
                            ? call.integer(kTotalLength)
                            : batch_sizes.size;
  if (!call.Check(batch_sizes.total <= rows,
                  "batch_sizes adds up to more than {} rows", rows) ||
      !call.Check(steps >= batch_sizes.size, "total_length must be at least {}",
                  batch_sizes.size)) {
    return;
  }
  Dims sizes = packed->sizes;
  sizes[0] = batch_sizes.items[0];
  sizes.Insert(0, steps);
  Tensor* const padded =
      Fill(call, call.NewTensor(packed->dtype, sizes), call.arg(kPaddingValue));
  CopySteps(call, batch_sizes.items, batch_sizes.size, padded, packed, false);
  call.Return(Transposed(call, padded, 0, call.flag(kBatchFirst) ? 1 : 0));
  call.Return(Conjugate(call, batch_sizes));
}

void PadSequence(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSequences, kBatchFirst, kPaddingValue, kPaddingSide);
  const Value& sequences = call.arg(kSequences);
  const bool left = std::strcmp(call.text(kPaddingSide), "left") == 0;
  call.Check(left || std::strcmp(call.text(kPaddingSide), "right") == 0,
             "padding_side must be left or right, not {}",
             call.text(kPaddingSide));
  if (!call.Check(sequences.size() > 0, "there are no sequences")) return;
  const Tensor* const first = sequences[0].tensor();
  int64_t longest = 0;
  for (int64_t i = 0; i < sequences.size(); ++i) {
    const Tensor* const sequence = sequences[i].tensor();
    if (!call.Check(sequence->rank() > 0, "sequence {} has no dimensions", i))
      return;
    longest = std::max(longest, sequence->sizes[0]);
  }
  const int batch_dim = call.flag(kBatchFirst) ? 0 : 1;
  Dims sizes = first->sizes;
  sizes[0] = longest;
  sizes.Insert(batch_dim, sequences.size());
  Tensor* const padded = FillChecked(call, call.NewTensor(first->dtype, sizes),
                                     call.arg(kPaddingValue));
  for (int64_t i = 0; i < sequences.size() && call.ok(); ++i) {
    Tensor* const sequence = sequences[i].tensor();
    const int64_t length = sequence->sizes[0];
    CopyInto(call,
             Narrowed(call, Selected(call, padded, batch_dim, i), 0,
                      left ? longest - length : 0, length),
             sequence);
  }
  call.Return(padded);
}

constexpr Traits kReadsCounts = {.results = {Gives::kWorking, Gives::kInt64},
                                 .reads_data = true};

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(PackPaddedSequence),
     DTypeRule::kFirst,
     {},
     "aten::_pack_padded_sequence(Tensor input, Tensor lengths, bool "
     "batch_first) -> (Tensor, Tensor)",
     kContinuous,
     kReadsCounts},
    {WHITTLE_FUNCTION(PadPackedSequence),
     DTypeRule::kFirst,
     {},
     "aten::_pad_packed_sequence(Tensor data, Tensor batch_sizes, bool "
     "batch_first, Scalar padding_value, int total_length) -> (Tensor, Tensor)",
     kContinuous,
     kReadsCounts},
    {WHITTLE_FUNCTION(PadSequence),
     DTypeRule::kFirst,
     {},
     "aten::pad_sequence(Tensor[] sequences, bool batch_first=False, float "
     "padding_value=0.0, str padding_side=\"right\") -> Tensor",
     kContinuous},
};
WHITTLE_OPERATOR_FAMILY(packed_sequences, kOperators);

}  // namespace whittle::ops
