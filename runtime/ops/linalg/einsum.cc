// einsum and tensordot, as batched matrix products.

#include <bit>
#include <cstring>
#include <utility>

#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/products.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kEquation);

constexpr int kMaxTerms = 32;
// A label is one of the dimensions of the ellipsis, or after those a letter.
constexpr int kFirstLetter = kMaxRank;
constexpr int kLabelCount = kFirstLetter + 52;

// Each label has a slot: the output's in order, then those that are summed.
// This is one bit for each slot.
using Slots = uint64_t;

constexpr Slots Bit(int64_t slot) { return Slots{1} << slot; }

// A tensor that has a dimension for each of its slots, in order. Dimensions of
// size 1 are left out, since they only broadcast.
struct Term {
  Tensor* tensor;
  Slots slots;

  int DimOf(int slot) const { return std::popcount(slots & (Bit(slot) - 1)); }
};

// A view with the dimensions of each group in turn. Slots that the term lacks
// get a size of 1.
Tensor* Arranged(OperatorCall& call, Term term,
                 std::initializer_list<Slots> groups) {
  Dims sizes;
  Dims strides;
  for (Slots rest : groups) {
    for (; rest != 0; rest &= rest - 1) {
      const int slot = std::countr_zero(rest);
      const bool has = (term.slots & Bit(slot)) != 0;
      sizes.Append(has ? term.tensor->sizes[term.DimOf(slot)] : 1);
      strides.Append(has ? term.tensor->strides[term.DimOf(slot)] : 1);
    }
  }
  return call.View(term.tensor, sizes, strides, term.tensor->offset);
}

// Sums the products over `summed`, which both terms have. The result's layout
// is the one that PyTorch's has.
Term Contract(OperatorCall& call, Term a, Term b, Slots summed) {
  const Slots shared = a.slots & b.slots & ~summed;
  Slots rows = a.slots & ~b.slots;
  Slots columns = b.slots & ~a.slots;
  if (columns != 0 && columns < (rows & -rows)) {
    std::swap(a, b);
    std::swap(rows, columns);
  }
  Tensor* const left = Arranged(call, a, {shared, rows, summed});
  Tensor* const right = Arranged(call, b, {shared, summed, columns});
  const int batch_end = std::popcount(shared);
  const int rows_end = std::popcount(shared | rows);
  const int depth_end = std::popcount(shared | summed);
  const int64_t batch = left->sizes.Product(0, batch_end);
  const int64_t depth = left->sizes.Product(rows_end);
  Tensor* const product = MatrixProduct(
      call,
      Reshaped(call, left,
               {batch, left->sizes.Product(batch_end, rows_end), depth}),
      Reshaped(call, right, {batch, depth, right->sizes.Product(depth_end)}));

  Term result = {nullptr, shared | rows | columns};
  Dims sizes;
  Dims order = Dims::Filled(std::popcount(result.slots), 0);
  for (Slots rest : {shared, rows, columns}) {
    for (; rest != 0; rest &= rest - 1) {
      const int slot = std::countr_zero(rest);
      const Term& owner = (a.slots & Bit(slot)) != 0 ? a : b;
      order[result.DimOf(slot)] = sizes.rank();
      sizes.Append(owner.tensor->sizes[owner.DimOf(slot)]);
    }
  }
  result.tensor = Permuted(call, Reshaped(call, product, sizes), order);
  return result;
}

// A product with ones. Like torch.sum, it gives int64 for integers.
Term SumOver(OperatorCall& call, Term term, Slots summed) {
  if (!IsFloating(term.tensor->dtype))
    term.tensor = Convert(call, term.tensor, DType::kInt64);
  Tensor* const one = Fill(call, call.NewTensor(term.tensor->dtype, {}), 1);
  Tensor* const ones =
      Expanded(call, one, Arranged(call, term, {summed})->sizes);
  return Contract(call, term, {ones, summed}, summed);
}

// Multiplies two terms, and sums over all slots but the `needed` ones.
Term Combine(OperatorCall& call, Term a, Term b, Slots needed) {
  if (const Slots own = a.slots & ~b.slots & ~needed) a = SumOver(call, a, own);
  if (const Slots own = b.slots & ~a.slots & ~needed) b = SumOver(call, b, own);
  if (const Slots summed = a.slots & ~needed)
    return Contract(call, a, b, summed);
  const Slots slots = a.slots | b.slots;
  const Operands operands = {Arranged(call, a, {slots}),
                             Arranged(call, b, {slots})};
  return {Map(call, kernels::kMul, ResultType(operands), operands), slots};
}

// The subscripts of one operand, or of the output.
struct Subscripts {
  Dims letters;
  int ellipsis_at = -1;  // Among the letters.

  // An ellipsis has the last `ellipsis_rank` of its labels, as it broadcasts.
  Dims Labels(int ellipsis_rank) const {
    Dims labels = letters;
    for (int i = 1; ellipsis_at >= 0 && i <= ellipsis_rank; ++i)
      labels.Insert(ellipsis_at, kFirstLetter - i);
    return labels;
  }
};

// Stops at the first character that is not a subscript.
Subscripts ParseSubscripts(const char*& cursor) {
  Subscripts parsed;
  for (;; ++cursor) {
    const char c = *cursor;
    if (c >= 'A' && c <= 'Z') {
      parsed.letters.Append(kFirstLetter + c - 'A');
    } else if (c >= 'a' && c <= 'z') {
      parsed.letters.Append(kFirstLetter + 26 + c - 'a');
    } else if (parsed.ellipsis_at < 0 && std::strncmp(cursor, "...", 3) == 0) {
      parsed.ellipsis_at = parsed.letters.rank();
      cursor += 2;
    } else if (c != ' ') {
      return parsed;
    }
  }
}

struct Equation {
  Dims labels[kMaxTerms];  // For each dimension of each operand.
  int8_t slot_of[kLabelCount];
  int output_rank;
  int slot_count;
};

bool AssignSlots(OperatorCall& call, const Dims& output,
                 const int (&uses)[kLabelCount], Equation& equation) {
  std::memset(equation.slot_of, -1, sizeof(equation.slot_of));
  int next = 0;
  for (int64_t label : output) {
    call.Check(uses[label] > 0 && equation.slot_of[label] < 0,
               "the output of \"{}\" repeats a subscript, or has one that no "
               "operand has",
               call.text(kEquation));
    equation.slot_of[label] = next++;
  }
  equation.output_rank = next;
  for (int label = 0; label < kLabelCount; ++label) {
    if (uses[label] > 0 && equation.slot_of[label] < 0)
      equation.slot_of[label] = next++;
  }
  equation.slot_count = next;
  return call.Check(!output.overflowed(), "the output has too many dimensions");
}

bool ParseEquation(OperatorCall& call, const Value& tensors,
                   Equation& equation) {
  const char* cursor = call.text(kEquation);
  int uses[kLabelCount] = {};
  int ellipsis_rank = 0;
  for (int i = 0; i < tensors.size(); ++i) {
    if (i > 0 && !call.Check(*cursor++ == ',',
                             "\"{}\" is not an equation of {} operands",
                             call.text(kEquation), tensors.size())) {
      return false;
    }
    const Dims& sizes = tensors[i].tensor()->sizes;
    const Subscripts subscripts = ParseSubscripts(cursor);
    const int covered = sizes.rank() - subscripts.letters.rank();
    const Dims& labels = equation.labels[i] = subscripts.Labels(covered);
    call.Check(labels.rank() == sizes.rank() && !labels.overflowed(),
               "operand {} of \"{}\" cannot have shape {}", i + 1,
               call.text(kEquation), sizes);
    for (int64_t label : labels) ++uses[label];
    if (covered > ellipsis_rank) ellipsis_rank = covered;
  }
  Subscripts output;
  if (std::strncmp(cursor, "->", 2) == 0) {
    output = ParseSubscripts(cursor += 2);
  } else {
    output.ellipsis_at = 0;
    for (int label = kFirstLetter; label < kLabelCount; ++label) {
      if (uses[label] == 1) output.letters.Append(label);
    }
  }
  return call.Check(*cursor == '\0', "\"{}\" is not an equation of {} operands",
                    call.text(kEquation), tensors.size()) &&
         AssignSlots(call, output.Labels(ellipsis_rank), uses, equation);
}

// A repeated label takes the diagonal. `slot_sizes` starts as ones, and gathers
// the sizes that later operands must agree with.
Term TermOf(OperatorCall& call, const Equation& equation, const Dims& labels,
            Tensor* tensor, int64_t* slot_sizes) {
  Term term = {};
  Dims sizes;
  Dims strides;
  for (int dim = 0; dim < tensor->rank(); ++dim) {
    const int slot = static_cast<uint8_t>(equation.slot_of[labels[dim]]);
    const int64_t size = tensor->sizes[dim];
    bool agrees =
        size == 1 || slot_sizes[slot] == 1 || slot_sizes[slot] == size;
    for (int other = 0; other < dim; ++other)
      agrees &= labels[other] != labels[dim] || tensor->sizes[other] == size;
    call.Check(agrees,
               "in \"{}\", dimension {} of shape {} differs from another of "
               "its subscript",
               call.text(kEquation), dim, tensor->sizes);
    if (size == 1) continue;
    slot_sizes[slot] = size;
    if ((term.slots & Bit(slot)) == 0) {
      sizes.Insert(term.DimOf(slot), size);
      strides.Insert(term.DimOf(slot), 0);
      term.slots |= Bit(slot);
    }
    strides[term.DimOf(slot)] += tensor->strides[dim];
  }
  term.tensor = call.View(tensor, sizes, strides, tensor->offset);
  return term;
}

// Goes from left to right, unless there is a path. Each of its pairs names two
// of the terms that are left, and their result joins the end.
Term CombineAll(OperatorCall& call, Term* terms, int count, Slots output) {
  WHITTLE_ARGUMENTS(kEquation, kTensors, kPath);
  const Value& path = call.arg(kPath);
  for (int step = 0; count > 1; ++step) {
    int64_t first = path.is_none() ? 0 : path[2 * step].integer();
    int64_t second = path.is_none() ? 1 : path[2 * step + 1].integer();
    if (first > second) std::swap(first, second);
    if (!call.Check(first >= 0 && first < second && second < count,
                    "step {} of the path does not name two operands",
                    step + 1)) {
      break;
    }
    const Term a = terms[first];
    const Term b = terms[second];
    Slots needed = output;
    int kept = path.is_none() ? 1 : 0;
    for (int i = 0; i < count; ++i) {
      if (i == first || i == second) continue;
      needed |= terms[i].slots;
      terms[kept++] = terms[i];
    }
    terms[path.is_none() ? 0 : kept] = Combine(call, a, b, needed);
    --count;
  }
  return terms[0];
}

// Appends to `order` the dimensions that it lacks, and their sizes to `sizes`.
// Returns the product of those.
int64_t AppendOtherDims(const Tensor* tensor, Dims& order, Dims& sizes) {
  Slots listed = 0;
  for (int64_t dim : order) listed |= Bit(dim);
  int64_t product = 1;
  for (int dim = 0; dim < tensor->rank(); ++dim) {
    if ((listed & Bit(dim)) != 0) continue;
    order.Append(dim);
    sizes.Append(tensor->sizes[dim]);
    product *= tensor->sizes[dim];
  }
  return product;
}

}  // namespace

void Einsum(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kEquation, kTensors);
  const Value& tensors = call.arg(kTensors);
  const int64_t count = tensors.size();
  Equation equation;
  if (!call.Check(count > 0 && count <= kMaxTerms, "needs 1 to {} operands",
                  kMaxTerms) ||
      !ParseEquation(call, tensors, equation)) {
    return;
  }
  int64_t slot_sizes[kLabelCount];
  for (int64_t& size : slot_sizes) size = 1;
  Term terms[kMaxTerms];
  for (int i = 0; i < count; ++i)
    terms[i] = TermOf(call, equation, equation.labels[i], tensors[i].tensor(),
                      slot_sizes);
  const Slots output = Bit(equation.output_rank) - 1;
  const Term result = count == 1 && equation.slot_count > equation.output_rank
                          ? SumOver(call, terms[0], terms[0].slots & ~output)
                          : CombineAll(call, terms, count, output);
  call.Return(Arranged(call, result, {output}));
}

void Tensordot(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOther, kDimsSelf, kDimsOther);
  const int count = call.dims(kDimsSelf).rank();
  call.Check(call.arg(kDimsOther).size() == count,
             "the lists of dimensions differ in length");
  Tensor* parts[2];  // With the summed dimensions first.
  int64_t others[2];
  Dims sizes;
  for (int i = 0; i < 2; ++i) {
    Tensor* const tensor = call.tensor(i == 0 ? kSelf : kOther);
    Dims order;
    for (int64_t dim : call.dims(i == 0 ? kDimsSelf : kDimsOther))
      order.Append(call.WrapDim(dim, tensor->rank()));
    others[i] = AppendOtherDims(tensor, order, sizes);
    call.Check(order.rank() == tensor->rank() && !order.overflowed(),
               "a dimension is listed twice");
    parts[i] = Permuted(call, tensor, order);
  }
  // A summed dimension of size 1 broadcasts.
  Dims full[2] = {parts[0]->sizes, parts[1]->sizes};
  for (int dim = 0; dim < count; ++dim) {
    for (int i = 0; i < 2; ++i) {
      if (full[i][dim] == 1) full[i][dim] = full[1 - i][dim];
    }
    call.Check(full[0][dim] == full[1][dim],
               "cannot sum sizes {} and {} together", full[0][dim],
               full[1][dim]);
  }
  for (int i = 0; i < 2; ++i) {
    parts[i] = Reshaped(call, Expanded(call, parts[i], full[i]),
                        {full[i].Product(0, count), others[i]});
  }
  call.Return(Reshaped(
      call, MatrixProduct(call, Transposed(call, parts[0], 0, 1), parts[1]),
      sizes));
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Einsum),
     DTypeRule::kPromote,
     {&kernels::kMatMul, &kernels::kMul},
     "aten::einsum(str equation, Tensor[] tensors, *, int[]? path=None) -> "
     "Tensor",
     kContinuous - kAliasesAsDeclared,
     {.results = {Gives::kWorkingOrAlso}, .also = SetOf(DType::kInt64)}},
    {WHITTLE_FUNCTION(Tensordot),
     DTypeRule::kFirst,
     {&kernels::kMatMul},
     "aten::tensordot(Tensor self, Tensor other, int[] dims_self, int[] "
     "dims_other) -> Tensor",
     kContinuous},
};
WHITTLE_OPERATOR_FAMILY(einsum, kOperators);

}  // namespace whittle::ops
