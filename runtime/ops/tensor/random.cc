// Random tensors, with PyTorch's distributions but not its numbers. A model
// file cannot hold a Generator, so those arguments are always None.

#include "runtime/kernels/tensor/random.h"

#include <cmath>
#include <cstdint>
#include <numbers>

#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/elementwise/unary.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/creation.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/elements.h"
#include "runtime/ops/support/forms.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf);

// The Draw functions fill a new, dense tensor and return it.

// Where a kernel that writes `dtype` can work for `out`.
Tensor* Staging(OperatorCall& call, Tensor* out, DType dtype) {
  return out->dtype == dtype ? out
                             : call.NewTensor(dtype, out->sizes, out->strides);
}

Tensor* Delivered(OperatorCall& call, Tensor* out, Tensor* staged) {
  if (staged != out) CopyInto(call, out, staged);
  return out;
}

Tensor* FloatStaging(OperatorCall& call, Tensor* out) {
  call.Check(IsFloating(out->dtype), "the dtype must be floating, not {}",
             out->dtype);
  return Staging(call, out, ComputeType(out->dtype));
}

int SignificandBits(DType dtype) {
  if (dtype == DType::kFloat16) return 11;
  if (dtype == DType::kBFloat16) return 8;
  return dtype == DType::kFloat32 ? 24 : 53;
}

Tensor* DrawUniform(OperatorCall& call, Tensor* out, double from, double to) {
  call.Check(from <= to, "from cannot be greater than to");
  Tensor* const staged = FloatStaging(call, out);
  call.Launch(kernels::kRandomUniform, staged->dtype,
              {out->numel(), from, to - from, SignificandBits(out->dtype)},
              {staged}, {});
  return Delivered(call, out, staged);
}

Tensor* DrawNormal(OperatorCall& call, Tensor* out, double mean,
                   double deviation) {
  call.Check(deviation >= 0, "std cannot be negative");
  Tensor* const staged = FloatStaging(call, out);
  call.Launch(kernels::kRandomNormal, staged->dtype,
              {out->numel(), mean, deviation}, {staged}, {});
  return Delivered(call, out, staged);
}

Tensor* DrawIntegers(OperatorCall& call, Tensor* out, int64_t low,
                     int64_t high) {
  call.Check(low < high, "there is no integer from {} up to {}", low, high);
  CheckFits(call, low, out->dtype);
  CheckFits(call, high - 1, out->dtype);
  Tensor* const staged = Staging(call, out, DType::kInt64);
  call.Launch(kernels::kRandomIntegers, DType::kInt64,
              {out->numel(), low, static_cast<uint64_t>(high - low)}, {staged},
              {});
  return Delivered(call, out, staged);
}

// The probability is a number, or a tensor that broadcasts.
Tensor* DrawBernoulli(OperatorCall& call, Tensor* out, const Value& chance) {
  Tensor* const staged = Staging(call, out, DType::kFloat64);
  if (chance.is(Kind::kTensor)) {
    CopyInto(call, staged, chance.tensor());
  } else {
    Fill(call, staged, chance);
  }
  call.Launch(kernels::kRandomBernoulli, DType::kFloat64, out->numel(),
              {staged}, {}, "a probability is not between 0 and 1");
  return Delivered(call, out, staged);
}

Tensor* NewShapedAsSelf(OperatorCall& call) {
  const Tensor* const self = call.tensor(kSelf);
  return call.NewTensor(self->dtype, self->sizes, PreservedStrides(self));
}

Tensor* NewContiguousAsSelf(OperatorCall& call) {
  return call.NewTensor(call.tensor(kSelf)->dtype, call.tensor(kSelf)->sizes);
}

}  // namespace

void Rand(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSize);
  call.Return(DrawUniform(call, NewWithOptions(call, call.dims(kSize)), 0, 1));
}
void RandLike(OperatorCall& call) {
  call.Return(DrawUniform(call, NewLikeSelf(call), 0, 1));
}
void UniformAsSelf(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kFrom, kTo);
  call.Return(DrawUniform(call, NewShapedAsSelf(call), call.real(kFrom),
                          call.real(kTo)));
}

void Randn(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSize);
  call.Return(DrawNormal(call, NewWithOptions(call, call.dims(kSize)), 0, 1));
}
void RandnLike(OperatorCall& call) {
  call.Return(DrawNormal(call, NewLikeSelf(call), 0, 1));
}
void NormalOfSize(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kMean, kStd, kSize);
  call.Return(DrawNormal(call, NewWithOptions(call, call.dims(kSize)),
                         call.real(kMean), call.real(kStd)));
}
void NormalAsSelf(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kMean, kStd);
  call.Return(DrawNormal(call, NewShapedAsSelf(call), call.real(kMean),
                         call.real(kStd)));
}
void NormalIntoSelf(OperatorCall& call) { RunInPlace(call, NormalAsSelf); }

void NormalOfTensors(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kMean, kStd);
  const Tensor* const mean = call.tensor(kMean);
  const Tensor* const deviation = call.tensor(kStd);
  const Tensor* const first = mean != nullptr ? mean : deviation;
  Dims sizes = first->sizes;
  if (deviation != nullptr) Broadcast(call, sizes, deviation->sizes);
  Tensor* const noise = DrawNormal(call, call.NewTensor(first->dtype, sizes), 0,
                                   deviation != nullptr ? 1 : call.real(kStd));
  Tensor* const out = Map(call, kernels::kAdd, first->dtype,
                          {call.arg(kMean), noise,
                           deviation != nullptr ? call.arg(kStd) : Value(1)});
  call.Return(Contiguous(call, out));
}

void Randint(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kLowOrHigh, kHighOrSize);
  const bool has_low = call.arg(kHighOrSize).is_number();
  WHITTLE_ARGUMENTS_FROM(has_low ? kHighOrSize : kLowOrHigh, kHigh, kSize);
  call.Return(DrawIntegers(call, NewWithOptions(call, call.dims(kSize)),
                           has_low ? call.integer(kLowOrHigh) : 0,
                           call.integer(kHigh)));
}
void RandintLike(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kLow);
  WHITTLE_LAST_ARGUMENTS(call, kHigh, kDtype, kLayout, kDevice, kPinMemory,
                         kMemoryFormat);
  call.Return(DrawIntegers(call, NewLikeSelf(call),
                           kHigh.position() > kLow ? call.integer(kLow) : 0,
                           call.integer(kHigh)));
}

void Randperm(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kN);
  Tensor* const out = NewWithOptions(call, {call.integer(kN)}, DType::kInt64);
  CheckFits(call, out->numel() - 1, out->dtype);
  Tensor* const staged = Staging(call, out, DType::kInt64);
  call.Launch(kernels::kRandomPermutation, DType::kInt64, {out->numel()},
              {staged}, {});
  call.Return(Delivered(call, out, staged));
}

void BernoulliOfSelf(OperatorCall& call) {
  call.Return(DrawBernoulli(call, NewContiguousAsSelf(call), call.arg(kSelf)));
}
void BernoulliOfChance(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kP);
  call.Return(DrawBernoulli(call, NewContiguousAsSelf(call), call.arg(kP)));
}
void BernoulliAsSelf(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kP);
  call.Return(DrawBernoulli(call, NewShapedAsSelf(call), call.arg(kP)));
}
void BernoulliIntoSelf(OperatorCall& call) {
  RunInPlace(call, BernoulliAsSelf);
}

void Multinomial(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kNumSamples, kReplacement);
  Tensor* const self = call.tensor(kSelf);
  const int last = self->rank() - 1;
  call.Check((last == 0 || last == 1) && IsFloating(self->dtype),
             "needs a floating vector or matrix, not {} of shape {}",
             self->dtype, self->sizes);
  const int64_t classes = self->sizes[last];
  const int64_t samples = call.integer(kNumSamples);
  call.Check(classes > 0 && samples > 0 &&
                 (call.flag(kReplacement) || samples <= classes),
             "cannot draw {} samples from {} classes", samples, classes);
  Dims sizes = self->sizes;
  sizes[last] = samples;
  Tensor* const out = call.NewTensor(DType::kInt64, sizes);
  call.Launch(kernels::kRandomMultinomial, DType::kFloat64,
              {sizes.Product(0, last), classes, samples,
               call.flag(kReplacement) ? 1 : 0},
              {out, call.NewTensor(DType::kFloat64, {2, classes})},
              {Dense(call, self, DType::kFloat64)},
              "a weight is negative or not finite, or too few are positive");
  call.Return(out);
}

// What gumbel_softmax draws: -log(1 - u) / lambda.
void ExponentialAsSelf(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kLambd);
  const double rate = call.real(kLambd);
  call.Check(rate > 0, "lambd must be positive");
  const Tensor* const self = call.tensor(kSelf);
  Tensor* const uniform =
      DrawUniform(call, FloatStaging(call, NewShapedAsSelf(call)), 0, 1);
  const DType dtype = uniform->dtype;
  Tensor* const logs = Map(call, kernels::kLog1p, dtype,
                           {Map(call, kernels::kMul, dtype, {uniform, -1})});
  call.Return(Convert(call, Map(call, kernels::kMul, dtype, {logs, -1 / rate}),
                      self->dtype));
}

// median + sigma * tan(pi * (u - 1/2))
void CauchyAsSelf(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kMedian, kSigma);
  call.Check(call.real(kSigma) > 0, "sigma must be positive");
  Tensor* const angles =
      DrawUniform(call, FloatStaging(call, NewShapedAsSelf(call)),
                  -(std::numbers::pi / 2), (std::numbers::pi / 2));
  const DType dtype = angles->dtype;
  Tensor* const out =
      Map(call, kernels::kAdd, dtype,
          {call.arg(kMedian), Map(call, kernels::kTan, dtype, {angles}),
           call.arg(kSigma)});
  call.Return(Convert(call, out, call.tensor(kSelf)->dtype));
}

void LogNormalAsSelf(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kMean, kStd);
  Tensor* const logs =
      DrawNormal(call, FloatStaging(call, NewShapedAsSelf(call)),
                 call.real(kMean), call.real(kStd));
  call.Return(Convert(call, Map(call, kernels::kExp, logs->dtype, {logs}),
                      call.tensor(kSelf)->dtype));
}

// 1 + floor(log(1 - u) / log(1 - p))
void GeometricAsSelf(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kP);
  const double chance = call.real(kP);
  call.Check(chance > 0 && chance < 1, "p must lie between 0 and 1");
  constexpr DType kWide = DType::kFloat64;
  Tensor* const uniform =
      DrawUniform(call, Staging(call, NewShapedAsSelf(call), kWide), 0, 1);
  Tensor* const logs = Map(call, kernels::kLog1p, kWide,
                           {Map(call, kernels::kMul, kWide, {uniform, -1})});
  Tensor* const trials =
      Map(call, kernels::kAdd, kWide, {1, logs, 1 / std::log1p(-chance)});
  call.Return(Convert(call, Map(call, kernels::kFloor, kWide, {trials}),
                      call.tensor(kSelf)->dtype));
}

// Without an end, it draws up to the last integer that the dtype tells apart.
void IntegersAsSelf(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kFromOrToOrGenerator, kToOrGenerator);
  const DType dtype = call.tensor(kSelf)->dtype;
  const int bits = dtype == DType::kBool ? 1
                                         : 8 * ElementSize(dtype) -
                                               (dtype == DType::kUInt8 ? 0 : 1);
  const int64_t limit = IsFloating(dtype)
                            ? (int64_t{1} << SignificandBits(dtype)) + 1
                        : bits < 63 ? int64_t{1} << bits
                                    : INT64_MAX;
  const bool has_start = call.arg_count() > kToOrGenerator + 1;
  call.Return(DrawIntegers(
      call, NewShapedAsSelf(call),
      has_start ? call.integer(kFromOrToOrGenerator) : 0,
      call.integer(has_start ? kToOrGenerator : kFromOrToOrGenerator, limit)));
}

constexpr Traits kViaInt64 = {.also = SetOf(DType::kInt64)};
constexpr Traits kViaFloat64 = {.also = SetOf(DType::kFloat64)};

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Rand),
     DTypeRule::kFactory,
     {&kernels::kRandomUniform},
     "aten::rand(int[] size, *, " WHITTLE_TENSOR_OPTIONS ") -> Tensor;"
     "aten::rand.generator(int[] size, *, Generator? "
     "generator, " WHITTLE_TENSOR_OPTIONS ") -> Tensor",
     kEffectful,
     {.shape = ShapeRule::kGivenSizes}},
    {WHITTLE_FUNCTION(RandLike),
     DTypeRule::kFirst,
     {&kernels::kRandomUniform},
     "aten::rand_like(Tensor self, *, " WHITTLE_LIKE_OPTIONS ") -> Tensor",
     kEffectful | kIgnoresElements,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(UniformAsSelf),
     DTypeRule::kFirst,
     {&kernels::kRandomUniform},
     "aten::uniform(Tensor self, float from=0, float to=1, *, Generator? "
     "generator=None) -> Tensor [in_place]",
     kEffectful | kIgnoresElements},
    {WHITTLE_FUNCTION(Randn),
     DTypeRule::kFactory,
     {&kernels::kRandomNormal},
     "aten::randn(int[] size, *, " WHITTLE_TENSOR_OPTIONS ") -> Tensor;"
     "aten::randn.generator(int[] size, *, Generator? "
     "generator, " WHITTLE_TENSOR_OPTIONS ") -> Tensor",
     kEffectful,
     {.shape = ShapeRule::kGivenSizes}},
    {WHITTLE_FUNCTION(RandnLike),
     DTypeRule::kFirst,
     {&kernels::kRandomNormal},
     "aten::randn_like(Tensor self, *, " WHITTLE_LIKE_OPTIONS ") -> Tensor",
     kEffectful | kIgnoresElements,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(NormalOfSize),
     DTypeRule::kFactory,
     {&kernels::kRandomNormal},
     "aten::normal.float_float(float mean, float std, int[] size, *, "
     "Generator? generator=None, " WHITTLE_TENSOR_OPTIONS ") -> Tensor",
     kEffectful},
    {WHITTLE_FUNCTION(NormalAsSelf),
     DTypeRule::kFirst,
     {&kernels::kRandomNormal},
     "aten::normal_functional(Tensor self, float mean=0, float std=1, *, "
     "Generator? generator=None) -> Tensor",
     kEffectful | kIgnoresElements},
    {WHITTLE_FUNCTION(NormalIntoSelf),
     DTypeRule::kFirst,
     {&kernels::kRandomNormal},
     "aten::normal_(Tensor(a!) self, float mean=0, float std=1, *, Generator? "
     "generator=None) -> Tensor(a!)",
     kEffectful | kIgnoresElements},
    {WHITTLE_FUNCTION(NormalOfTensors),
     DTypeRule::kFirst,
     {&kernels::kRandomNormal, &kernels::kAdd},
     "aten::normal.Tensor_float(Tensor mean, float std=1, *, Generator? "
     "generator=None) -> Tensor;"
     "aten::normal.float_Tensor(float mean, Tensor std, *, Generator? "
     "generator=None) -> Tensor;"
     "aten::normal.Tensor_Tensor(Tensor mean, Tensor std, *, Generator? "
     "generator=None) -> Tensor",
     kEffectful | kHasNoSteps},
    {WHITTLE_FUNCTION(Randint),
     DTypeRule::kFactory,
     {&kernels::kRandomIntegers},
     "aten::randint(int high, int[] size, *, ScalarType? dtype=long, Layout? "
     "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor;"
     "aten::randint.generator(int high, int[] size, *, Generator? generator, "
     "ScalarType? dtype=long, Layout? layout=None, Device? device=None, bool? "
     "pin_memory=None) -> Tensor;"
     "aten::randint.low(int low, int high, int[] size, *, ScalarType? "
     "dtype=long, Layout? layout=None, Device? device=None, bool? "
     "pin_memory=None) -> Tensor;"
     "aten::randint.low_generator(int low, int high, int[] size, *, Generator? "
     "generator, ScalarType? dtype=long, Layout? layout=None, Device? "
     "device=None, bool? pin_memory=None) -> Tensor",
     kEffectful,
     kViaInt64},
    {WHITTLE_FUNCTION(RandintLike),
     DTypeRule::kFirst,
     {&kernels::kRandomIntegers},
     "aten::randint_like(Tensor self, int high, *, " WHITTLE_LIKE_OPTIONS
     ") -> Tensor;"
     "aten::randint_like.low_dtype(Tensor self, int low, int high, "
     "*, " WHITTLE_LIKE_OPTIONS ") -> Tensor",
     kEffectful | kIgnoresElements,
     kViaInt64},
    {WHITTLE_FUNCTION(Randperm),
     DTypeRule::kFirst,
     {&kernels::kRandomPermutation},
     "aten::randperm(int n, *, ScalarType? dtype=long, Layout? layout=None, "
     "Device? device=None, bool? pin_memory=None) -> Tensor;"
     "aten::randperm.generator(int n, *, Generator? generator, ScalarType? "
     "dtype=long, Layout? layout=None, Device? device=None, bool? "
     "pin_memory=None) -> Tensor",
     kEffectful,
     {.results = {Gives::kWorkingOrAlso}, .also = SetOf(DType::kInt64)}},
    {WHITTLE_FUNCTION(BernoulliOfSelf),
     DTypeRule::kFirst,
     {&kernels::kRandomBernoulli},
     "aten::bernoulli(Tensor self, *, Generator? generator=None) -> Tensor",
     kEffectful,
     kViaFloat64},
    {WHITTLE_FUNCTION(BernoulliOfChance),
     DTypeRule::kFirst,
     {&kernels::kRandomBernoulli},
     "aten::bernoulli.p(Tensor self, float p, *, Generator? generator=None) -> "
     "Tensor",
     kEffectful | kIgnoresElements,
     kViaFloat64},
    {WHITTLE_FUNCTION(BernoulliAsSelf),
     DTypeRule::kFirst,
     {&kernels::kRandomBernoulli},
     "aten::bernoulli.Tensor(Tensor self, Tensor p, *, Generator? "
     "generator=None) -> Tensor [in_place]",
     kEffectful,
     kViaFloat64},
    {WHITTLE_FUNCTION(BernoulliIntoSelf),
     DTypeRule::kFirst,
     {&kernels::kRandomBernoulli},
     "aten::bernoulli_.float(Tensor(a!) self, float p=0.5, *, Generator? "
     "generator=None) -> Tensor(a!)",
     kEffectful | kIgnoresElements,
     kViaFloat64},
    {WHITTLE_FUNCTION(Multinomial),
     DTypeRule::kFirst,
     {&kernels::kRandomMultinomial},
     "aten::multinomial(Tensor self, int num_samples, bool replacement=False, "
     "*, Generator? generator=None) -> Tensor",
     kEffectful,
     {.results = {Gives::kInt64}, .also = SetOf(DType::kFloat64)}},
    {WHITTLE_FUNCTION(ExponentialAsSelf),
     DTypeRule::kFirst,
     {&kernels::kRandomUniform, &kernels::kLog1p, &kernels::kMul},
     "aten::exponential(Tensor self, float lambd=1.0, *, Generator? "
     "generator=None) -> Tensor [in_place]",
     kEffectful | kIgnoresElements},
    {WHITTLE_FUNCTION(CauchyAsSelf),
     DTypeRule::kFirst,
     {&kernels::kRandomUniform, &kernels::kTan, &kernels::kAdd},
     "aten::cauchy(Tensor self, float median=0.0, float sigma=1.0, *, "
     "Generator? generator=None) -> Tensor [in_place]",
     kEffectful | kIgnoresElements},
    {WHITTLE_FUNCTION(LogNormalAsSelf),
     DTypeRule::kFirst,
     {&kernels::kRandomNormal, &kernels::kExp},
     "aten::log_normal(Tensor self, float mean=1.0, float std=2.0, *, "
     "Generator? generator=None) -> Tensor [in_place]",
     kEffectful | kIgnoresElements},
    {WHITTLE_FUNCTION(GeometricAsSelf),
     DTypeRule::kFirst,
     {&kernels::kRandomUniform, &kernels::kMul, &kernels::kLog1p,
      &kernels::kAdd, &kernels::kFloor},
     "aten::geometric(Tensor self, float p, *, Generator? generator=None) -> "
     "Tensor [in_place]",
     kEffectful | kIgnoresElements,
     kViaFloat64},
    {WHITTLE_FUNCTION(IntegersAsSelf),
     DTypeRule::kFirst,
     {&kernels::kRandomIntegers},
     "aten::random(Tensor self, *, Generator? generator=None) -> Tensor "
     "[in_place];"
     "aten::random.to(Tensor self, int to, *, Generator? generator=None) -> "
     "Tensor [in_place];"
     "aten::random.from(Tensor self, int from, int? to, *, Generator? "
     "generator=None) -> Tensor [in_place]",
     kEffectful | kIgnoresElements,
     kViaInt64},
};
WHITTLE_OPERATOR_FAMILY(random, kOperators);

}  // namespace whittle::ops
