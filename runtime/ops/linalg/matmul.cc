// Linear layers, and products of matrices and vectors.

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
bool CheckRanks(OperatorCall& call, ArgumentIndex first, int a_rank,
                int b_rank) {
  WHITTLE_ARGUMENTS_FROM(first, kMat1, kMat2);
  const Dims& a = call.tensor(kMat1)->sizes;
  const Dims& b = call.tensor(kMat2)->sizes;
  return call.Check(a.rank() == a_rank && b.rank() == b_rank,
                    "expected {} and {} dimensions, not shapes {} and {}",
                    a_rank, b_rank, a, b) &&
         call.Check(a_rank < 3 || a[0] == b[0],
                    "shapes {} and {} differ in their batch size", a, b);
}

void ReturnProduct(OperatorCall& call, int a_rank, int b_rank) {
  WHITTLE_ARGUMENTS(kSelf, kMat2);
  if (CheckRanks(call, kSelf, a_rank, b_rank))
    call.Return(Product(call, call.tensor(kSelf), call.tensor(kMat2)));
}

// beta * self + alpha * (a @ b)
Tensor* ScaledSum(OperatorCall& call, Tensor* self, Tensor* a, Tensor* b) {
  WHITTLE_ARGUMENTS(kSelf, kBatch1, kBatch2, kBeta, kAlpha);
  CheckSameDType(call, self, a);
  const double beta = call.real(kBeta);
  if (beta == 1 && call.real(kAlpha) == 1)
    return MatrixProduct(call, a, b, self);
  Tensor* const product = MatrixProduct(call, a, b);
  Expanded(call, self, product->sizes);
  const DType dtype = self->dtype;
  // With a beta of 0, even NaN in self is ignored.
  const Value scaled =
      beta == 0 ? Value(0)
                : Map(call, kernels::kMul, dtype, {self, call.arg(kBeta)});
  return Contiguous(call, Map(call, kernels::kAdd, dtype,
                              {scaled, product, call.arg(kAlpha)}));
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
  WHITTLE_ARGUMENTS(kInput, kWeight, kBias);
  Tensor* const weight = call.tensor(kWeight);
  const bool is_vector = weight->rank() == 1;
  Tensor* const out = ApplyLinear(
      call, call.tensor(kInput),
      is_vector ? Unsqueezed(call, weight, 0) : weight, call.tensor(kBias));
  call.Return(is_vector ? Selected(call, out, out->rank() - 1, 0) : out);
}

void Matmul(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOther);
  call.Return(Product(call, call.tensor(kSelf), call.tensor(kOther)));
}
void Mm(OperatorCall& call) { ReturnProduct(call, 2, 2); }
void Bmm(OperatorCall& call) { ReturnProduct(call, 3, 3); }
void Mv(OperatorCall& call) { ReturnProduct(call, 2, 1); }
void Dot(OperatorCall& call) { ReturnProduct(call, 1, 1); }

void Addmm(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kMat1, kMat2);
  if (CheckRanks(call, kMat1, 2, 2))
    call.Return(ScaledSum(call, call.tensor(kSelf), call.tensor(kMat1),
                          call.tensor(kMat2)));
}

void Baddbmm(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kBatch1, kBatch2);
  if (CheckRanks(call, kBatch1, 3, 3))
    call.Return(ScaledSum(call, call.tensor(kSelf), call.tensor(kBatch1),
                          call.tensor(kBatch2)));
}

void Addmv(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kMat, kVec);
  if (!CheckRanks(call, kMat, 2, 1)) return;
  Tensor* const self = call.tensor(kSelf);
  Tensor* const column =
      ScaledSum(call, Unsqueezed(call, self, self->rank()), call.tensor(kMat),
                Unsqueezed(call, call.tensor(kVec), 1));
  call.Return(Selected(call, column, 1, 0));
}

// The sum over the batch is one product, with the batch laid along the depth.
void Addbmm(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kBatch1, kBatch2);
  if (!CheckRanks(call, kBatch1, 3, 3)) return;
  Tensor* const a = Transposed(call, call.tensor(kBatch1), 0, 1);
  Tensor* const b = call.tensor(kBatch2);
  call.Return(
      ScaledSum(call, call.tensor(kSelf),
                Reshaped(call, a, {a->sizes[0], a->sizes.Product(1)}),
                Reshaped(call, b, {b->sizes.Product(0, 2), b->sizes[2]})));
}

void Outer(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kVec2);
  if (!CheckRanks(call, kSelf, 1, 1)) return;
  const Operands operands = {Unsqueezed(call, call.tensor(kSelf), 1),
                             call.arg(kVec2)};
  call.Return(Map(call, kernels::kMul, ResultType(operands), operands));
}

void Bilinear(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput1, kInput2, kWeight, kBias);
  ReturnBilinear(call, call.tensor(kInput1), call.tensor(kInput2),
                 call.tensor(kWeight), call.tensor(kBias));
}

// What run_decompositions() makes of bilinear, its one caller.
void Trilinear(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kI1, kI2, kI3, kExpand1, kExpand2, kExpand3, kSumdim);
  call.Check(
      call.dims(kExpand1) == Dims{1, 3} && call.dims(kExpand2) == Dims{0} &&
          call.dims(kExpand3) == Dims{1, 2} && call.dims(kSumdim) == Dims{2, 3},
      "only the dimensions of bilinear are supported; use einsum");
  ReturnBilinear(call, call.tensor(kI1), call.tensor(kI3), call.tensor(kI2),
                 nullptr);
}

void AddOuter(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kVec1, kVec2, kBeta, kAlpha);
  if (!CheckRanks(call, kVec1, 1, 1)) return;
  Tensor* const self = call.tensor(kSelf);
  Tensor* const column = Unsqueezed(call, call.tensor(kVec1), 1);
  Tensor* const row = Unsqueezed(call, call.tensor(kVec2), 0);
  if (self->dtype != DType::kBool)
    return call.Return(ScaledSum(call, self, column, row));
  // No matrix product takes bool.
  CheckSameDType(call, self, column);
  CheckSameDType(call, self, row);
  Tensor* const product = Map(call, kernels::kMul, self->dtype, {column, row});
  Tensor* const scaled =
      Map(call, kernels::kMul, self->dtype,
          {Expanded(call, self, product->sizes), call.arg(kBeta)});
  call.Return(Contiguous(call, Map(call, kernels::kAdd, self->dtype,
                                   {scaled, product, call.arg(kAlpha)})));
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Linear),
     DTypeRule::kFirst,
     {&kernels::kMatMul},
     "aten::linear(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor "
     "[out]",
     kContraction,
     {.shape = ShapeRule::kLinear, .input = InputDType::kOfWeight}},
    {WHITTLE_FUNCTION(Matmul),
     DTypeRule::kFirst,
     {&kernels::kMatMul},
     "aten::linalg_matmul(Tensor self, Tensor other) -> Tensor;"
     "aten::matmul(Tensor self, Tensor other) -> Tensor [out]",
     kContraction,
     {.shape = ShapeRule::kMatMul}},
    {WHITTLE_FUNCTION(Mm),
     DTypeRule::kFirst,
     {&kernels::kMatMul},
     "aten::mm(Tensor self, Tensor mat2) -> Tensor [out]",
     kContraction,
     {.shape = ShapeRule::kMatrix, .input = InputDType::kOfWeight}},
    {WHITTLE_FUNCTION(Bmm),
     DTypeRule::kFirst,
     {&kernels::kMatMul},
     "aten::bmm(Tensor self, Tensor mat2) -> Tensor [out]",
     kContraction,
     {.input = InputDType::kOfWeight}},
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
     kContraction,
     {.shape = ShapeRule::kMatrix}},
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
     "Scalar alpha=1) -> Tensor [in_place]",
     kContinuous},
};
WHITTLE_OPERATOR_FAMILY(matmul, kOperators);

}  // namespace whittle::ops
