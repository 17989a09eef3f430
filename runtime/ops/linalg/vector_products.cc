// Products and differences that are built from others.

#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/elementwise/logic.h"
#include "runtime/kernels/reduction/reduce.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/products.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/reduction.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

Tensor* Times(OperatorCall& call, Operands operands) {
  return Map(call, kernels::kMul, ResultType(operands), operands);
}

Tensor* SumOver(OperatorCall& call, Tensor* terms, DType dtype, DimSet dims,
                bool keepdim) {
  return Reduce(call, kernels::kSum,
                PlanReduction(call, terms, dtype, dims, keepdim));
}

// The optional prepend, self and the optional append, along `dim`.
Tensor* WithEnds(OperatorCall& call, int dim) {
  WHITTLE_ARGUMENTS(kSelf, kN, kDim, kPrepend, kAppend);
  Tensor* const parts[] = {call.tensor(kPrepend), call.tensor(kSelf),
                           call.tensor(kAppend)};
  Dims sizes = parts[1]->sizes;
  int64_t total = 0;
  for (const Tensor* part : parts) {
    if (part == nullptr) continue;
    sizes[dim] = part->sizes[dim];
    call.Check(sizes == part->sizes, "cannot join shapes {} and {}",
               parts[1]->sizes, part->sizes);
    total += sizes[dim];
  }
  if (!call.given(kPrepend) && !call.given(kAppend)) return parts[1];
  sizes[dim] = total;
  Tensor* const out =
      call.NewTensor(ResultType({parts[0], parts[1], parts[2]}), sizes);
  int64_t start = 0;
  for (Tensor* part : parts) {
    if (part == nullptr) continue;
    CopyInto(call, Narrowed(call, out, dim, start, part->sizes[dim]), part);
    start += part->sizes[dim];
  }
  return out;
}

}  // namespace

// Without a dimension, it takes the first of size 3.
void CrossProduct(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOther, kDim);
  Tensor* const a = call.tensor(kSelf);
  Tensor* const b = call.tensor(kOther);
  int dim = ExistingDim(call, a, call.integer(kDim));
  while (!call.given(kDim) && dim + 1 < a->rank() && a->sizes[dim] != 3) ++dim;
  Dims sizes = a->sizes;
  if (!call.Check(
          a->rank() == b->rank() && a->sizes[dim] == 3 && b->sizes[dim] == 3,
          "shapes {} and {} need size 3 in dimension {}", a->sizes, b->sizes,
          dim) ||
      !CheckSameDType(call, a, b) || !Broadcast(call, sizes, b->sizes)) {
    return;
  }
  Tensor* const out = call.NewTensor(a->dtype, sizes);
  const auto term = [&](int i, int j) {
    return Times(
        call, {Selected(call, a, dim, i % 3), Selected(call, b, dim, j % 3)});
  };
  for (int i = 0; i < 3; ++i) {
    CopyInto(call, Selected(call, out, dim, i),
             Map(call, kernels::kAdd, a->dtype,
                 {term(i + 1, i + 2), term(i + 2, i + 1), -1}));
  }
  call.Return(out);
}

void InnerProduct(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOther);
  Tensor* const a = call.tensor(kSelf);
  Tensor* const b = call.tensor(kOther);
  if (a->rank() == 0 || b->rank() == 0) return call.Return(Times(call, {a, b}));
  const int last = b->rank() - 1;
  Dims sizes = a->sizes;
  sizes.Erase(a->rank() - 1);
  for (int dim = 0; dim < last; ++dim) sizes.Append(b->sizes[dim]);
  Tensor* const rows =
      Reshaped(call, b, {b->sizes.Product(0, last), b->sizes[last]});
  call.Return(Reshaped(call, ApplyLinear(call, a, rows, nullptr), sizes));
}

void VectorDots(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kX, kY, kDim);
  Tensor* const terms = Times(call, {call.arg(kX), call.arg(kY)});
  call.Check(IsFloating(terms->dtype), "needs a floating dtype, not {}",
             terms->dtype);
  call.Return(SumOver(call, terms, terms->dtype,
                      DimSetOf(call, call.arg(kDim), terms->rank()), false));
}

void KroneckerProduct(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOther);
  Tensor* const a =
      WithRankAtLeast(call, call.tensor(kSelf), call.tensor(kOther)->rank());
  Tensor* const b = WithRankAtLeast(call, call.tensor(kOther), a->rank());
  Dims sizes = a->sizes;
  Dims spread[2];
  for (int dim = 0; dim < a->rank(); ++dim) {
    call.Check(!__builtin_mul_overflow(sizes[dim], b->sizes[dim], &sizes[dim]),
               "the result is too large");
    if (a->sizes[dim] != 1) {
      spread[0].Append(a->sizes[dim]);
      spread[1].Append(1);
    }
    if (b->sizes[dim] != 1) {
      spread[0].Append(1);
      spread[1].Append(b->sizes[dim]);
    }
  }
  Tensor* const products =
      Map(call, kernels::kMul, ResultType({a, b}),
          {Reshaped(call, a, spread[0]), Reshaped(call, b, spread[1])});
  call.Return(Reshaped(call, Contiguous(call, products), sizes));
}

// From left to right. The first and the last may be vectors.
void ChainedProduct(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kTensors);
  const Value& factors = call.arg(kTensors);
  const int64_t last = factors.size() - 1;
  if (!call.Check(last > 0, "needs at least two tensors")) return;
  Tensor* product = factors[0].tensor();
  for (int64_t i = 1; i <= last; ++i) {
    Tensor* const next = factors[i].tensor();
    const bool is_vector = i == last && next->rank() == 1;
    if (!call.Check(product->rank() <= 2 && (is_vector || next->rank() == 2),
                    "needs matrices, not shapes {} and {}", product->sizes,
                    next->sizes)) {
      return;
    }
    product = ApplyLinear(
        call, product,
        is_vector ? Unsqueezed(call, next, 0) : Transposed(call, next, 0, 1),
        nullptr);
    if (is_vector) product = Selected(call, product, product->rank() - 1, 0);
  }
  call.Return(product);
}

// Unlike linalg.multi_dot, it takes a single matrix.
void ChainedMatrices(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kMatrices);
  Tensor* const first = call.arg(kMatrices)[0].tensor();
  if (call.arg(kMatrices).size() != 1) return ChainedProduct(call);
  call.Check(first->rank() == 2, "needs a matrix, not shape {}", first->sizes);
  call.Return(CopyAs(call, first, first->dtype, PreservedStrides(first)));
}

void MatrixTrace(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf);
  Tensor* const self = call.tensor(kSelf);
  call.Check(self->rank() == 2, "needs a matrix, not shape {}", self->sizes);
  call.Return(SumOver(call, DiagonalOf(call, self, 0, 0, 1),
                      AccumulatedType(self), kEveryDim, false));
}

// Undoes a broadcast from the given shape.
void SumToSize(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSize);
  Tensor* const self = call.tensor(kSelf);
  const Dims sizes = call.dims(kSize);
  const int added = self->rank() - sizes.rank();
  DimSet summed = 0;
  bool valid = added >= 0;
  for (int dim = 0; valid && dim < self->rank(); ++dim) {
    if (dim >= added && sizes[dim - added] == self->sizes[dim]) continue;
    valid = dim < added || sizes[dim - added] == 1;
    summed |= 1U << dim;
  }
  call.Check(valid, "shape {} does not broadcast to {}", sizes, self->sizes);
  if (summed == 0 && self->rank() > 0) return call.Return(self);
  call.Return(Reshaped(
      call, SumOver(call, self, AccumulatedType(self), summed, true), sizes));
}

void Differences(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kN, kDim);
  const int dim = ExistingDim(call, call.tensor(kSelf), call.integer(kDim));
  int64_t times = call.integer(kN);
  call.Check(times >= 0, "n cannot be negative");
  Tensor* out = times > 0 ? WithEnds(call, dim) : call.tensor(kSelf);
  const DType dtype = out->dtype;
  for (; times > 0 && out->sizes[dim] > 0 && call.ok(); --times) {
    Tensor* const later = Narrowed(call, out, dim, 1, out->sizes[dim] - 1);
    Tensor* const earlier = Narrowed(call, out, dim, 0, out->sizes[dim] - 1);
    out = dtype == DType::kBool
              ? Map(call, kernels::kLogicalXor, dtype, {later, earlier})
              : Map(call, kernels::kAdd, dtype, {later, earlier, -1});
  }
  call.Return(out == call.tensor(kSelf)
                  ? CopyAs(call, out, dtype, PreservedStrides(out))
                  : out);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(CrossProduct),
     DTypeRule::kFirst,
     {&kernels::kMul, &kernels::kAdd},
     "aten::cross(Tensor self, Tensor other, int? dim=None) -> Tensor [out];"
     "aten::linalg_cross(Tensor self, Tensor other, *, int dim=-1) -> Tensor "
     "[out]",
     kContinuous},
    {WHITTLE_FUNCTION(InnerProduct),
     DTypeRule::kPromote,
     {&kernels::kMul, &kernels::kMatMul},
     "aten::inner(Tensor self, Tensor other) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(VectorDots),
     DTypeRule::kPromote,
     {&kernels::kMul, &kernels::kSum},
     "aten::linalg_vecdot(Tensor x, Tensor y, *, int dim=-1) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(KroneckerProduct),
     DTypeRule::kPromote,
     {&kernels::kMul},
     "aten::kron(Tensor self, Tensor other) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(ChainedProduct),
     DTypeRule::kFirst,
     {&kernels::kMatMul},
     "aten::linalg_multi_dot(Tensor[] tensors) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(ChainedMatrices),
     DTypeRule::kFirst,
     {&kernels::kMatMul},
     "aten::chain_matmul(Tensor[] matrices) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(MatrixTrace),
     DTypeRule::kAccumulate,
     {&kernels::kSum},
     "aten::trace(Tensor self) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(SumToSize),
     DTypeRule::kFirst,
     {&kernels::kSum},
     "aten::sum_to_size(Tensor self, int[] size) -> Tensor",
     kContinuous - kAliasesAsDeclared,
     {.results = {Gives::kWorkingOrAlso}, .also = SetOf(DType::kInt64)}},
    {WHITTLE_FUNCTION(Differences),
     DTypeRule::kPromote,
     {&kernels::kAdd, &kernels::kLogicalXor},
     "aten::diff(Tensor self, int n=1, int dim=-1, Tensor? prepend=None, "
     "Tensor? append=None) -> Tensor",
     kContinuous},
};
WHITTLE_OPERATOR_FAMILY(vector_products, kOperators);

}  // namespace whittle::ops
