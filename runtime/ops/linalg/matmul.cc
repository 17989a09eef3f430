// Linear layers, and products of matrices and vectors.

#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/products.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

// torch.matmul.
Tensor* Product(OperatorCall& call, Tensor* a, Tensor* b) {
  const int a_rank = a->rank();
  const int b_rank = b->rank();
  if (!call.Check(
          a_rank > 0 && b_rank > 0 &&
              a->sizes[a_rank - 1] == b->sizes[b_rank > 1 ? b_rank - 2 : 0],
          "shapes {} and {} cannot be multiplied", a->sizes, b->sizes)) {
    return a;
  }
  if (b_rank == 1) {
    Tensor* const column =
        ApplyLinear(call, a, Unsqueezed(call, b, 0), nullptr);
    return Selected(call, column, a_rank - 1, 0);
  }
  if (b_rank == 2)
    return ApplyLinear(call, a, Transposed(call, b, 0, 1), nullptr);
  if (a_rank > 1) return MatrixProduct(call, a, b);
  return Selected(call, MatrixProduct(call, Unsqueezed(call, a, 0), b),
                  b_rank - 2, 0);
}

// Checks the two tensors from argument `first` on. Batches do not broadcast.
bool CheckRanks(OperatorCall& call, int first, int a_rank, int b_rank) {
  const Dims& a = call.tensor(first)->sizes;
  const Dims& b = call.tensor(first + 1)->sizes;
  return call.Check(a.rank() == a_rank && b.rank() == b_rank,
                    "expected {} and {} dimensions, not shapes {} and {}",
                    a_rank, b_rank, a, b) &&
         call.Check(a_rank < 3 || a[0] == b[0],
                    "shapes {} and {} differ in their batch size", a, b);
}

void ReturnProduct(OperatorCall& call, int a_rank, int b_rank) {
  if (CheckRanks(call, 0, a_rank, b_rank))
    call.Return(Product(call, call.tensor(0), call.tensor(1)));
}

// beta * self + alpha * (a @ b), with beta and alpha from arguments 3 and 4.
Tensor* ScaledSum(OperatorCall& call, Tensor* self, Tensor* a, Tensor* b) {
  CheckSameDType(call, self, a);
  const double beta = call.real(3);
  if (beta == 1 && call.real(4) == 1) return MatrixProduct(call, a, b, self);
  Tensor* const product = MatrixProduct(call, a, b);
  Expanded(call, self, product->sizes);
  const DType dtype = self->dtype;
  // With a beta of 0, even NaN in self is ignored.
  const Value scaled =
      beta == 0 ? Value(0)
                : Map(call, kernels::kMul, dtype, {self, call.arg(3)});
  return Contiguous(
      call, Map(call, kernels::kAdd, dtype, {scaled, product, call.arg(4)}));
}

void ReturnBilinear(OperatorCall& call, Tensor* left, Tensor* right,
                    Tensor* weights, Tensor* bias) {
  const Dims& weight = weights->sizes;
  const int last = left->rank() - 1;
  Dims sizes = left->sizes;
  sizes[last] = weight[2];
  if (!call.Check(last >= 0 && weight.rank() == 3 &&
                      left->sizes[last] == weight[1] && right->sizes == sizes,
                  "inputs of shapes {} and {} do not fit a weight of shape {}",
                  left->sizes, right->sizes, weight)) {
    return;
  }
  const int64_t rows = sizes.Product(0, last);
  Tensor* const half = ApplyLinear(
      call, right, Reshaped(call, weights, {weight.Product(0, 2), weight[2]}),
      nullptr);
  Tensor* const out = MatrixProduct(
      call, Reshaped(call, left, {rows, 1, weight[1]}),
      Transposed(call, Reshaped(call, half, {rows, weight[0], weight[1]}), 1,
                 2),
      bias);
  sizes[last] = weight[0];
  call.Return(Reshaped(call, out, sizes));
}

}  // namespace

void Linear(OperatorCall& call) {
  Tensor* const weight = call.tensor(1);
  const bool is_vector = weight->rank() == 1;
  Tensor* const out = ApplyLinear(
      call, call.tensor(0), is_vector ? Unsqueezed(call, weight, 0) : weight,
      call.tensor(2));
  call.Return(is_vector ? Selected(call, out, out->rank() - 1, 0) : out);
}

void Matmul(OperatorCall& call) {
  call.Return(Product(call, call.tensor(0), call.tensor(1)));
}
void Mm(OperatorCall& call) { ReturnProduct(call, 2, 2); }
void Bmm(OperatorCall& call) { ReturnProduct(call, 3, 3); }
void Mv(OperatorCall& call) { ReturnProduct(call, 2, 1); }
void Dot(OperatorCall& call) { ReturnProduct(call, 1, 1); }

void Addmm(OperatorCall& call) {
  if (CheckRanks(call, 1, 2, 2))
    call.Return(
        ScaledSum(call, call.tensor(0), call.tensor(1), call.tensor(2)));
}

void Baddbmm(OperatorCall& call) {
  if (CheckRanks(call, 1, 3, 3))
    call.Return(
        ScaledSum(call, call.tensor(0), call.tensor(1), call.tensor(2)));
}

void Addmv(OperatorCall& call) {
  if (!CheckRanks(call, 1, 2, 1)) return;
  Tensor* const self = call.tensor(0);
  Tensor* const column =
      ScaledSum(call, Unsqueezed(call, self, self->rank()), call.tensor(1),
                Unsqueezed(call, call.tensor(2), 1));
  call.Return(Selected(call, column, 1, 0));
}

// The sum over the batch is one product, with the batch laid along the depth.
void Addbmm(OperatorCall& call) {
  if (!CheckRanks(call, 1, 3, 3)) return;
  Tensor* const a = Transposed(call, call.tensor(1), 0, 1);
  Tensor* const b = call.tensor(2);
  call.Return(
      ScaledSum(call, call.tensor(0),
                Reshaped(call, a, {a->sizes[0], a->sizes.Product(1)}),
                Reshaped(call, b, {b->sizes.Product(0, 2), b->sizes[2]})));
}

void Outer(OperatorCall& call) {
  if (!CheckRanks(call, 0, 1, 1)) return;
  const Operands operands = {Unsqueezed(call, call.tensor(0), 1), call.arg(1)};
  call.Return(Map(call, kernels::kMul, ResultType(operands), operands));
}

void Bilinear(OperatorCall& call) {
  ReturnBilinear(call, call.tensor(0), call.tensor(1), call.tensor(2),
                 call.tensor(3));
}

// What run_decompositions() makes of bilinear, its one caller.
void Trilinear(OperatorCall& call) {
  call.Check(call.dims(3) == Dims{1, 3} && call.dims(4) == Dims{0} &&
                 call.dims(5) == Dims{1, 2} && call.dims(6) == Dims{2, 3},
             "only the dimensions of bilinear are supported; use einsum");
  ReturnBilinear(call, call.tensor(0), call.tensor(2), call.tensor(1), nullptr);
}

void AddOuter(OperatorCall& call) {
  if (!CheckRanks(call, 1, 1, 1)) return;
  Tensor* const self = call.tensor(0);
  Tensor* const column = Unsqueezed(call, call.tensor(1), 1);
  Tensor* const row = Unsqueezed(call, call.tensor(2), 0);
  if (self->dtype != DType::kBool)
    return call.Return(ScaledSum(call, self, column, row));
  // No matrix product takes bool.
  CheckSameDType(call, self, column);
  CheckSameDType(call, self, row);
  Tensor* const product = Map(call, kernels::kMul, self->dtype, {column, row});
  Tensor* const scaled =
      Map(call, kernels::kMul, self->dtype,
          {Expanded(call, self, product->sizes), call.arg(3)});
  call.Return(Contiguous(call, Map(call, kernels::kAdd, self->dtype,
                                   {scaled, product, call.arg(4)})));
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Linear),
     DTypeRule::kFirst,
     {&kernels::kMatMul},
     "aten::linear(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor "
     "[out]",
     kContraction},
    {WHITTLE_FUNCTION(Matmul),
     DTypeRule::kFirst,
     {&kernels::kMatMul},
     "aten::linalg_matmul(Tensor self, Tensor other) -> Tensor;"
     "aten::matmul(Tensor self, Tensor other) -> Tensor [out]",
     kContraction},
    {WHITTLE_FUNCTION(Mm),
     DTypeRule::kFirst,
     {&kernels::kMatMul},
     "aten::mm(Tensor self, Tensor mat2) -> Tensor [out]",
     kContraction},
    {WHITTLE_FUNCTION(Bmm),
     DTypeRule::kFirst,
     {&kernels::kMatMul},
     "aten::bmm(Tensor self, Tensor mat2) -> Tensor [out]",
     kContraction},
    {WHITTLE_FUNCTION(Mv),
     DTypeRule::kFirst,
     {&kernels::kMatMul},
     "aten::mv(Tensor self, Tensor vec) -> Tensor [out]",
     kContraction},
    {WHITTLE_FUNCTION(Dot),
     DTypeRule::kFirst,
     {&kernels::kMatMul},
     "aten::dot(Tensor self, Tensor tensor) -> Tensor [out];"
     "aten::vdot(Tensor self, Tensor other) -> Tensor",
     kContraction},
    {WHITTLE_FUNCTION(Addmm),
     DTypeRule::kFirst,
     {&kernels::kMatMul, &kernels::kAdd, &kernels::kMul},
     "aten::addmm(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, "
     "Scalar alpha=1) -> Tensor [in_place, out]",
     kContraction},
    {WHITTLE_FUNCTION(Baddbmm),
     DTypeRule::kFirst,
     {&kernels::kMatMul, &kernels::kAdd, &kernels::kMul},
     "aten::baddbmm(Tensor self, Tensor batch1, Tensor batch2, *, Scalar "
     "beta=1, Scalar alpha=1) -> Tensor [in_place, out]",
     kContraction},
    {WHITTLE_FUNCTION(Addmv),
     DTypeRule::kFirst,
     {&kernels::kMatMul, &kernels::kAdd, &kernels::kMul},
     "aten::addmv(Tensor self, Tensor mat, Tensor vec, *, Scalar beta=1, "
     "Scalar alpha=1) -> Tensor [in_place, out]",
     kContraction},
    {WHITTLE_FUNCTION(Addbmm),
     DTypeRule::kFirst,
     {&kernels::kMatMul, &kernels::kAdd, &kernels::kMul},
     "aten::addbmm(Tensor self, Tensor batch1, Tensor batch2, *, Scalar "
     "beta=1, Scalar alpha=1) -> Tensor [in_place, out]",
     kContraction},
    {WHITTLE_FUNCTION(Outer),
     DTypeRule::kPromote,
     {&kernels::kMul},
     "aten::outer(Tensor self, Tensor vec2) -> Tensor [out];"
     "aten::ger(Tensor self, Tensor vec2) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(Bilinear),
     DTypeRule::kFirst,
     {&kernels::kMatMul},
     "aten::bilinear(Tensor input1, Tensor input2, Tensor weight, Tensor? "
     "bias=None) -> Tensor",
     kContraction},
    {WHITTLE_FUNCTION(Trilinear),
     DTypeRule::kFirst,
     {&kernels::kMatMul},
     "aten::_trilinear(Tensor i1, Tensor i2, Tensor i3, int[] expand1, int[] "
     "expand2, int[] expand3, int[] sumdim, int unroll_dim=1) -> Tensor",
     kContraction},
    {WHITTLE_FUNCTION(AddOuter),
     DTypeRule::kFirst,
     {&kernels::kMatMul, &kernels::kAdd, &kernels::kMul},
     "aten::addr(Tensor self, Tensor vec1, Tensor vec2, *, Scalar beta=1, "
     "Scalar alpha=1) -> Tensor",
     kContinuous},
};
WHITTLE_OPERATOR_FAMILY(matmul, kOperators);

}  // namespace whittle::ops
