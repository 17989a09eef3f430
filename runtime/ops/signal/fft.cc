// torch.fft, and the three operators that it decomposes into.

#include "runtime/kernels/signal/fft.h"

#include <cstring>

#include "runtime/kernels/tensor/ranges.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/creation.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/fourier.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf, kNOrS, kDim, kNorm);

enum class Direction : uint8_t { kForward, kInverse };

// An int or a list of them.
Dims ListArgument(OperatorCall& call, ArgumentIndex index) {
  return call.arg(index).is_number() ? Dims{call.integer(index)}
                                     : call.dims(index);
}

// Over the whole of each dimension.
Fourier Over(OperatorCall& call, const Tensor* self, const Dims& dims) {
  Fourier fourier = {};
  DimBits(call, dims, self->rank());
  for (const int64_t given : dims) {
    const int dim = ExistingDim(call, self, given);
    fourier.dims.Append(dim);
    fourier.lengths.Append(self->sizes[dim]);
  }
  return fourier;
}

FourierScaling ScalingNamed(OperatorCall& call, Direction direction) {
  const char* const norm = call.given(kNorm) ? call.text(kNorm) : "backward";
  if (std::strcmp(norm, "ortho") == 0) return FourierScaling::kByRootOfLength;
  const bool scales_forward = std::strcmp(norm, "forward") == 0;
  call.Check(scales_forward || std::strcmp(norm, "backward") == 0,
             "norm must be forward, backward or ortho, not {}", norm);
  return scales_forward == (direction == Direction::kForward)
             ? FourierScaling::kByLength
             : FourierScaling::kNone;
}

// What the arguments of a function of torch.fft ask for. With `from_half`, the
// input has half of the last of the dimensions.
Fourier Requested(OperatorCall& call, Direction direction,
                  bool from_half = false) {
  const Tensor* const self = call.tensor(kSelf);
  const Dims lengths = ListArgument(call, kNOrS);
  Dims dims = ListArgument(call, kDim);
  if (!call.given(kDim)) {
    const int count = call.given(kNOrS) ? lengths.rank() : self->rank();
    for (int dim = -count; dim < 0; ++dim) dims.Append(dim);
  }
  call.Check(!call.given(kNOrS) || lengths.rank() == dims.rank(),
             "s is {} and dim is {}, which must be equally long", lengths,
             dims);
  Fourier fourier = Over(call, self, dims);
  const int last = dims.rank() - 1;
  if (from_half) fourier.lengths[last] = 2 * (fourier.lengths[last] - 1);
  for (int i = 0; i < lengths.rank(); ++i) {
    if (lengths[i] != -1 || call.arg(kNOrS).is_number())
      fourier.lengths[i] = lengths[i];
  }
  fourier.inverse = direction == Direction::kInverse;
  fourier.scaling = ScalingNamed(call, direction);
  return fourier;
}

// The same for the operators that those decompose into.
Fourier Decomposed(OperatorCall& call, bool takes_complex, bool inverse) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kNormalization);
  const Tensor* const self = call.tensor(kSelf);
  const int64_t scaling = call.integer(kNormalization);
  call.Check(takes_complex ? IsComplex(self->dtype) : IsFloating(self->dtype),
             "the tensor cannot be {}", self->dtype);
  call.Check(scaling >= 0 && scaling <= 2, "there is no normalization {}",
             scaling);
  Fourier fourier = Over(call, self, call.dims(kDim));
  fourier.inverse = inverse;
  fourier.scaling = static_cast<FourierScaling>(scaling);
  return fourier;
}

// The first `positive` of `count` frequencies rise from 0, and the rest to it.
void ReturnFrequencies(OperatorCall& call, int64_t count, int64_t positive) {
  WHITTLE_ARGUMENTS(kN, kD, kDtype);
  const DType dtype = OptionsDType(call, kDtype, DType::kFloat32);
  call.Check(IsFloating(dtype), "needs a floating dtype, not {}", dtype);
  call.Check(call.integer(kN) >= 0, "n cannot be negative");
  const double step = 1 / (call.real(kN) * call.real(kD));
  Tensor* const out = call.NewTensor(ComputeType(dtype), {count});
  const auto write = [&](int64_t start, int64_t length, int64_t first) {
    call.Launch(kernels::kArange, out->dtype,
                {.count = length,
                 .start = static_cast<double>(first) * step,
                 .step = step},
                {Narrowed(call, out, 0, start, length)}, {});
  };
  write(0, positive, 0);
  write(positive, count - positive, positive - count);
  call.Return(Convert(call, out, dtype));
}

}  // namespace

void Fft(OperatorCall& call) {
  call.Return(FullSpectrum(call, call.tensor(kSelf),
                           Requested(call, Direction::kForward)));
}
void InverseFft(OperatorCall& call) {
  call.Return(FullSpectrum(call, call.tensor(kSelf),
                           Requested(call, Direction::kInverse)));
}

void RealFft(OperatorCall& call) {
  call.Return(SpectrumOfReal(call, call.tensor(kSelf),
                             Requested(call, Direction::kForward), true));
}
void InverseRealFft(OperatorCall& call) {
  call.Return(RealFromHalf(call, call.tensor(kSelf),
                           Requested(call, Direction::kInverse, true)));
}

void HermitianFft(OperatorCall& call) {
  call.Return(RealFromHalf(call, call.tensor(kSelf),
                           Requested(call, Direction::kForward, true)));
}

// PyTorch does the last dimension apart from the others, which shows in the
// strides.
void InverseHermitianFft(OperatorCall& call) {
  Fourier others = Requested(call, Direction::kInverse);
  const int last = others.dims.rank() - 1;
  if (!call.Check(last >= 0, "needs a dimension to transform")) return;
  Tensor* const half = SpectrumOfReal(
      call, call.tensor(kSelf),
      {{others.dims[last]}, {others.lengths[last]}, true, others.scaling},
      true);
  others.dims.Erase(last);
  others.lengths.Erase(last);
  call.Return(last > 0 ? FullSpectrum(call, half, others) : half);
}

void FftRealToComplex(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kNormalization, kOnesided);
  call.Return(SpectrumOfReal(call, call.tensor(kSelf),
                             Decomposed(call, false, false),
                             call.flag(kOnesided)));
}

void FftComplexToComplex(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kNormalization, kForward);
  call.Return(FullSpectrum(call, call.tensor(kSelf),
                           Decomposed(call, true, !call.flag(kForward))));
}

void FftComplexToReal(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kNormalization, kLastDimSize);
  Fourier fourier = Decomposed(call, true, true);
  fourier.lengths[fourier.dims.rank() - 1] = call.integer(kLastDimSize);
  call.Return(RealFromHalf(call, call.tensor(kSelf), fourier));
}

void FftFrequencies(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kN);
  const int64_t count = call.integer(kN);
  ReturnFrequencies(call, count, count - count / 2);
}

void RealFftFrequencies(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kN);
  const int64_t count = call.integer(kN) / 2 + 1;
  ReturnFrequencies(call, count, count);
}

// A transform over one dimension, two, or any number.
#define WHITTLE_FFT_SCHEMAS(name)                           \
  "aten::fft_" name                                         \
  "(Tensor self, int? n=None, int dim=-1, str? norm=None) " \
  "-> Tensor;"                                              \
  "aten::fft_" name                                         \
  "2(Tensor self, int[1]? s=None, int[1] dim=[-2, -1], "    \
  "str? norm=None) -> Tensor;"                              \
  "aten::fft_" name                                         \
  "n(Tensor self, int[1]? s=None, int[1]? dim=None, "       \
  "str? norm=None) -> Tensor"

constexpr Traits kGivesComplex = {.results = {Gives::kComplex},
                                  .shape = ShapeRule::kSameRank,
                                  .takes_complex = true};
constexpr Traits kGivesReal = {.shape = ShapeRule::kSameRank,
                               .takes_complex = true};

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Fft),
     DTypeRule::kPromoteToFloat,
     {&kernels::kFft},
     WHITTLE_FFT_SCHEMAS("fft"),
     kContraction,
     kGivesComplex},
    {WHITTLE_FUNCTION(InverseFft),
     DTypeRule::kPromoteToFloat,
     {&kernels::kFft},
     WHITTLE_FFT_SCHEMAS("ifft"),
     kContraction,
     kGivesComplex},
    {WHITTLE_FUNCTION(RealFft),
     DTypeRule::kPromoteToFloat,
     {&kernels::kFft},
     WHITTLE_FFT_SCHEMAS("rfft"),
     kContraction,
     kGivesComplex},
    {WHITTLE_FUNCTION(InverseRealFft),
     DTypeRule::kPromoteToFloat,
     {&kernels::kFft},
     WHITTLE_FFT_SCHEMAS("irfft"),
     kContraction,
     kGivesReal},
    {WHITTLE_FUNCTION(HermitianFft),
     DTypeRule::kPromoteToFloat,
     {&kernels::kFft},
     WHITTLE_FFT_SCHEMAS("hfft"),
     kContraction,
     kGivesReal},
    {WHITTLE_FUNCTION(InverseHermitianFft),
     DTypeRule::kPromoteToFloat,
     {&kernels::kFft},
     WHITTLE_FFT_SCHEMAS("ihfft"),
     kContraction,
     kGivesComplex},
    {WHITTLE_FUNCTION(FftRealToComplex),
     DTypeRule::kFirst,
     {&kernels::kFft},
     "aten::_fft_r2c(Tensor self, int[] dim, int normalization, bool onesided) "
     "-> Tensor",
     kContraction,
     kGivesComplex},
    {WHITTLE_FUNCTION(FftComplexToComplex),
     DTypeRule::kFirst,
     {&kernels::kFft},
     "aten::_fft_c2c(Tensor self, int[] dim, int normalization, bool forward) "
     "-> Tensor",
     kContraction,
     kGivesComplex},
    {WHITTLE_FUNCTION(FftComplexToReal),
     DTypeRule::kFirst,
     {&kernels::kFft},
     "aten::_fft_c2r(Tensor self, int[] dim, int normalization, int "
     "last_dim_size) -> Tensor",
     kContraction,
     kGivesReal},
    {WHITTLE_FUNCTION(FftFrequencies),
     DTypeRule::kFactory,
     {&kernels::kArange},
     "aten::fft_fftfreq(int n, float d=1.0, *, " WHITTLE_TENSOR_OPTIONS
     ") -> Tensor",
     kPure},
    {WHITTLE_FUNCTION(RealFftFrequencies),
     DTypeRule::kFactory,
     {&kernels::kArange},
     "aten::fft_rfftfreq(int n, float d=1.0, *, " WHITTLE_TENSOR_OPTIONS
     ") -> Tensor",
     kPure},
};
WHITTLE_OPERATOR_FAMILY(fft, kOperators);

}  // namespace whittle::ops
