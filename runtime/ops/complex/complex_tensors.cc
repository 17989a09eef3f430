// Operators that make complex tensors, or take them apart.

#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/elementwise/binary.h"
#include "runtime/kernels/elementwise/comparisons.h"
#include "runtime/kernels/elementwise/unary.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/complex.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf);

bool CheckParts(OperatorCall& call, const Tensor* a, const Tensor* b) {
  return call.Check(
      a->dtype == b->dtype && a->dtype == PartType(ComplexType(a->dtype)),
      "needs two float32 or two float64 tensors, not {} and {}", a->dtype,
      b->dtype);
}

Tensor* ContiguousCopy(OperatorCall& call, Tensor* tensor) {
  return CopyAs(call, tensor, tensor->dtype, ContiguousStrides(tensor->sizes));
}

}  // namespace

void ViewAsReal(OperatorCall& call) {
  call.Return(ViewedAsReal(call, call.tensor(kSelf)));
}
void ViewAsRealCopy(OperatorCall& call) {
  call.Return(ContiguousCopy(call, ViewedAsReal(call, call.tensor(kSelf))));
}

void ViewAsComplex(OperatorCall& call) {
  call.Return(ViewedAsComplex(call, call.tensor(kSelf)));
}
void ViewAsComplexCopy(OperatorCall& call) {
  call.Return(ViewedAsComplex(call, ContiguousCopy(call, call.tensor(kSelf))));
}

void ImaginaryPart(OperatorCall& call) {
  const Parts parts = PartsOf(call, call.arg(kSelf));
  call.Check(parts.is_complex(), "needs a complex tensor, not {}",
             call.tensor(kSelf)->dtype);
  call.Return(parts.imag);
}

void ComplexFromParts(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kReal, kImag);
  Tensor* const real = call.tensor(kReal);
  Tensor* const imag = call.tensor(kImag);
  Dims sizes = real->sizes;
  if (!CheckParts(call, real, imag) || !Broadcast(call, sizes, imag->sizes))
    return;
  const Dims strides[] = {BroadcastStrides(real, sizes),
                          BroadcastStrides(imag, sizes)};
  Tensor* const out =
      NewComplex(call, real->dtype, sizes,
                 StridesInOrder(sizes, DimensionOrder(sizes, strides, 2)));
  CopyParts(call, out, {real, imag});
  call.Return(out);
}

void ComplexFromPolar(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kAbs, kAngle);
  Tensor* const size = call.tensor(kAbs);
  Tensor* const angle = call.tensor(kAngle);
  if (!CheckParts(call, size, angle)) return;
  const DType dtype = size->dtype;
  const auto part = [&](MapId projection) {
    return Map(call, kernels::kMul, dtype,
               {size, Map(call, projection, dtype, {angle})});
  };
  call.Return(
      FromParts(call, dtype, {part(kernels::kCos), part(kernels::kSin)}));
}

void ComplexAngle(OperatorCall& call) {
  Tensor* const self = call.tensor(kSelf);
  const DType dtype = FloatingOrDefault(PartType(self->dtype));
  Parts parts = PartsOf(call, self);
  // Adding 0 turns a real -0 into 0, whose angle is 0 and not pi.
  if (!parts.is_complex())
    parts = {Map(call, kernels::kAdd, dtype, {self, 0, 1}), 0};
  call.Return(Map(call, kernels::kAtan2, dtype, {parts.imag, parts.real}));
}

void PhysicalConjugate(OperatorCall& call) {
  Tensor* const self = call.tensor(kSelf);
  const Parts parts = PartsOf(call, self);
  if (!parts.is_complex()) return call.Return(self);
  call.Return(FromParts(
      call, self->dtype,
      {parts.real,
       Map(call, kernels::kNeg, PartType(self->dtype), {parts.imag})}));
}

void ConjugateCopy(OperatorCall& call) {
  const Value conjugate = call.RunOn(PhysicalConjugate, {call.arg(kSelf)});
  if (call.ok()) call.Return(ContiguousCopy(call, conjugate.tensor()));
}

void NegatedCopy(OperatorCall& call) {
  Tensor* const self = call.tensor(kSelf);
  call.Return(Map(call, kernels::kNeg, self->dtype, {self}));
}

void TestForReal(OperatorCall& call) {
  Tensor* const self = call.tensor(kSelf);
  const Parts parts = PartsOf(call, self);
  call.Return(parts.is_complex()
                  ? Map(call, kernels::kEqual, PartType(self->dtype),
                        {parts.imag, 0}, {.gives_bool = true})
                  : Fill(call,
                         call.NewTensor(DType::kBool, self->sizes,
                                        PreservedStrides(self)),
                         true));
}

constexpr Traits kGivesPart = {.takes_complex = true};
constexpr Traits kGivesComplex = {.results = {Gives::kComplex}};

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(ViewAsReal),
     DTypeRule::kNone,
     {},
     "aten::view_as_real(Tensor(a) self) -> Tensor(a)",
     kContinuous,
     kGivesPart},
    {WHITTLE_FUNCTION(ViewAsRealCopy),
     DTypeRule::kNone,
     {},
     "aten::view_as_real_copy(Tensor self) -> Tensor",
     kContinuous,
     kGivesPart},
    {WHITTLE_FUNCTION(ViewAsComplex),
     DTypeRule::kNone,
     {},
     "aten::view_as_complex(Tensor(a) self) -> Tensor(a)",
     kContinuous - kAnyStrides - kIgnoresStorage,
     kGivesComplex},
    {WHITTLE_FUNCTION(ViewAsComplexCopy),
     DTypeRule::kNone,
     {},
     "aten::view_as_complex_copy(Tensor self) -> Tensor",
     kContinuous,
     kGivesComplex},
    {WHITTLE_FUNCTION(ImaginaryPart),
     DTypeRule::kNone,
     {},
     "aten::imag(Tensor(a) self) -> Tensor(a)",
     kContinuous,
     {.shape = ShapeRule::kSameSizes, .takes_complex = true}},
    {WHITTLE_FUNCTION(ComplexFromParts),
     DTypeRule::kNone,
     {},
     "aten::complex(Tensor real, Tensor imag) -> Tensor",
     kContinuous,
     {.results = {Gives::kComplex}, .shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(ComplexFromPolar),
     DTypeRule::kFirst,
     {&kernels::kCos, &kernels::kSin, &kernels::kMul},
     "aten::polar(Tensor abs, Tensor angle) -> Tensor",
     kContinuous,
     {.results = {Gives::kComplex}, .shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(ComplexAngle),
     DTypeRule::kPromoteToFloat,
     {&kernels::kAtan2, &kernels::kAdd},
     "aten::angle(Tensor self) -> Tensor",
     kPure,
     {.shape = ShapeRule::kSameSizes, .takes_complex = true}},
    // PyTorch's _conj is a view with a flag, and here it is a copy.
    {WHITTLE_FUNCTION(PhysicalConjugate),
     DTypeRule::kFirst,
     {&kernels::kNeg},
     "aten::conj_physical(Tensor self) -> Tensor [in_place];"
     "aten::_conj_physical(Tensor self) -> Tensor;"
     "aten::_conj(Tensor(a) self) -> Tensor(a)",
     kContinuous - kAliasesAsDeclared,
     {.results = {Gives::kFirst},
      .shape = ShapeRule::kSameSizes,
      .takes_complex = true}},
    {WHITTLE_FUNCTION(ConjugateCopy),
     DTypeRule::kFirst,
     {&kernels::kNeg},
     "aten::_conj_copy(Tensor self) -> Tensor",
     kContinuous,
     {.results = {Gives::kFirst},
      .shape = ShapeRule::kSameSizes,
      .takes_complex = true}},
    // The imaginary part of PyTorch's _conj is such a view. It too is a copy.
    {WHITTLE_FUNCTION(NegatedCopy),
     DTypeRule::kFirst,
     {&kernels::kNeg},
     "aten::_neg_view(Tensor(a) self) -> Tensor(a)",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(TestForReal),
     DTypeRule::kFirst,
     {&kernels::kEqual},
     "aten::isreal(Tensor self) -> Tensor",
     kPure,
     {.results = {Gives::kBool},
      .shape = ShapeRule::kSameSizes,
      .takes_complex = true}},
};
WHITTLE_OPERATOR_FAMILY(complex_tensors, kOperators);

}  // namespace whittle::ops
