// The short-time Fourier transform and its inverse.

#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/elementwise/binary.h"
#include "runtime/kernels/signal/fft.h"
#include "runtime/kernels/signal/overlap_add.h"
#include "runtime/kernels/tensor/gather_scatter.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/complex.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/fourier.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {

void PadByMode(OperatorCall& call);

namespace {

WHITTLE_ARGUMENTS(kSelf, kNFft, kHopLength, kWinLength, kWindow);

struct Framing {
  int64_t length;
  int64_t hop;
  int64_t width;  // Of the window, which is in the middle of its frame.
};

Framing FramingOf(OperatorCall& call) {
  const Tensor* const window = call.tensor(kWindow);
  const int64_t length = call.integer(kNFft);
  const int64_t hop = call.integer(kHopLength, length / 4);
  const int64_t width = call.integer(kWinLength, length);
  call.Check(hop > 0 && width > 0 && width <= length &&
                 length <= kernels::kMaxFftLength,
             "n_fft {}, hop_length {} and win_length {} do not suit each other",
             length, hop, width);
  if (window != nullptr) {
    call.Check(window->sizes == Dims{width},
               "a window of shape {} does not have win_length {}",
               window->sizes, width);
  }
  return {length, hop, width};
}

// Puts a tensor, or `width` times a number, in the middle of zeros that make
// its last dimension `length` long.
Tensor* Centred(OperatorCall& call, const Value& value, DType dtype,
                int64_t width, int64_t length) {
  Tensor* const tensor = value.tensor();
  if (tensor != nullptr && width == length) return tensor;
  Dims sizes = tensor != nullptr ? tensor->sizes : Dims{0};
  const int last = sizes.rank() - 1;
  sizes[last] = length;
  Tensor* const out = call.NewTensor(dtype, sizes);
  CopyParts(call, out, {0});
  CopyParts(call, Narrowed(call, out, last, (length - width) / 2, width),
            PartsOf(call, value));
  return out;
}

// As long as a frame. Without a window, it has ones of that dtype.
Tensor* PaddedWindow(OperatorCall& call, const Framing& framing, DType dtype) {
  Tensor* const window = call.tensor(kWindow);
  return Centred(call, window != nullptr ? Value(window) : Value(1),
                 window != nullptr ? window->dtype : dtype, framing.width,
                 framing.length);
}

bool CheckSignal(OperatorCall& call, const Tensor* signal) {
  return call.Check(
      IsFloating(PartType(signal->dtype)) &&
          (signal->rank() == 1 || signal->rank() == 2),
      "needs a float or complex signal or a batch of them, not {} of shape {}",
      signal->dtype, signal->sizes);
}

// [frames, length], after the batch if there is one.
Tensor* WindowedFrames(OperatorCall& call, Tensor* signal,
                       const Framing& framing, int64_t count) {
  const int last = signal->rank() - 1;
  Dims sizes = signal->sizes;
  Dims strides = signal->strides;
  sizes[last] = count;
  sizes.Append(framing.length);
  strides.Append(strides[last]);
  strides[last] *= count > 1 ? framing.hop : framing.length;
  Tensor* const frames = call.View(signal, sizes, strides, signal->offset);
  const DType own = ComputeType(PartType(signal->dtype));
  if (!call.given(kWindow) && framing.width == framing.length)
    return IsComplex(frames->dtype) ? frames : Convert(call, frames, own);
  Tensor* const window = PaddedWindow(call, framing, own);
  const DType dtype = PromoteTypes(own, PartType(window->dtype));
  const Parts product =
      Product(call, dtype, PartsOf(call, frames), PartsOf(call, window));
  return product.is_complex() ? FromParts(call, dtype, product)
                              : product.real.tensor();
}

// `first` is the position of the options that follow those about padding.
void ReturnSpectrogram(OperatorCall& call, Tensor* signal,
                       ArgumentIndex first) {
  WHITTLE_ARGUMENTS_FROM(first, kNormalized, kOnesided, kReturnComplex,
                         kAlignToWindow);
  const Framing framing = FramingOf(call);
  if (!CheckSignal(call, signal)) return;
  const int last = signal->rank() - 1;
  const int64_t samples = signal->sizes[last];
  if (!call.Check(framing.length <= samples,
                  "n_fft {} is longer than the signal, of shape {}",
                  framing.length, signal->sizes))
    return;
  int64_t spare = samples - framing.length;
  if (call.flag(kAlignToWindow)) {
    spare = samples - framing.width;
    signal =
        Centred(call, signal, signal->dtype, samples, spare + framing.length);
  }
  Tensor* const frames =
      WindowedFrames(call, signal, framing, spare / framing.hop + 1);
  const bool is_complex = IsComplex(frames->dtype);
  const bool one_sided = call.integer(kOnesided, is_complex ? 0 : 1) != 0;
  call.Check(!is_complex || !one_sided,
             "a complex signal or window cannot give a one-sided result");
  const bool as_pairs = call.integer(kReturnComplex, is_complex ? 1 : 0) == 0;
  const Fourier fourier = {.dims = {last + 1},
                           .lengths = {framing.length},
                           .scaling = call.flag(kNormalized)
                                          ? FourierScaling::kByRootOfLength
                                          : FourierScaling::kNone,
                           .stays_inside = as_pairs};
  Tensor* spectra = is_complex
                        ? FullSpectrum(call, frames, fourier)
                        : SpectrumOfReal(call, frames, fourier, one_sided);
  if (as_pairs) spectra = ViewedAsReal(call, spectra);
  if (as_pairs && Contains(kHalfDTypes, signal->dtype))
    spectra = Convert(call, spectra, signal->dtype);
  call.Return(Transposed(call, spectra, last, last + 1));
}

}  // namespace

void ShortTimeFourierTransform(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kNFft, kHopLength, kWinLength, kWindow, kNormalized);
  ReturnSpectrogram(call, call.tensor(kSelf), kNormalized);
}

void CentredShortTimeFourierTransform(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kNFft, kHopLength, kWinLength, kWindow, kCenter,
                    kPadMode, kNormalized, kOnesided, kReturnComplex,
                    kAlignToWindow);
  Tensor* signal = call.tensor(kSelf);
  if (call.flag(kCenter) && CheckSignal(call, signal)) {
    call.Check(!call.given(kAlignToWindow),
               "align_to_window needs center=False");
    const int64_t margin = FramingOf(call).length / 2;
    const auto padded = [&](const Value& part) {
      return call.RunOn(PadByMode, {Unsqueezed(call, part.tensor(), 0),
                                    call.NewIntList({margin, margin}),
                                    call.arg(kPadMode), Value()});
    };
    Parts parts = PartsOf(call, signal);
    parts = {padded(parts.real),
             parts.is_complex() ? padded(parts.imag) : Value()};
    if (!call.ok()) return;
    signal = Selected(call,
                      parts.is_complex() ? FromParts(call, signal->dtype, parts)
                                         : parts.real.tensor(),
                      0, 0);
  }
  ReturnSpectrogram(call, signal, kNormalized);
}

void InverseShortTimeFourierTransform(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kNFft, kHopLength, kWinLength, kWindow, kCenter,
                    kNormalized, kOnesided, kLength, kReturnComplex);
  Tensor* const self = call.tensor(kSelf);
  const Framing framing = FramingOf(call);
  const int last = self->rank() - 1;
  call.Check(
      IsComplex(self->dtype) && (last == 1 || last == 2) && self->numel() > 0,
      "needs a complex spectrogram or a batch of them, not {} of shape {}",
      self->dtype, self->sizes);
  const int64_t bins = self->sizes[last - 1];
  const int64_t count = self->sizes[last];
  const bool one_sided =
      call.integer(kOnesided, bins != framing.length ? 1 : 0) != 0;
  call.Check(bins == (one_sided ? framing.length / 2 + 1 : framing.length),
             "{} frequencies do not suit n_fft {}", bins, framing.length);
  call.Check(framing.hop <= framing.width,
             "hop_length cannot be more than win_length");
  call.Check(!one_sided || !call.flag(kReturnComplex),
             "a one-sided spectrogram cannot give a complex signal");
  if (!call.ok()) return;
  Tensor* const window = PaddedWindow(call, framing, PartType(self->dtype));
  if (!call.Check<ErrorCode::kUnsupported>(!IsComplex(window->dtype),
                                           "the window must be real"))
    return;

  Tensor* const spectra = Transposed(call, self, last - 1, last);
  const Fourier fourier = {{last},
                           {framing.length},
                           true,
                           call.flag(kNormalized)
                               ? FourierScaling::kByRootOfLength
                               : FourierScaling::kByLength};
  const DType dtype = PromoteTypes(PartType(self->dtype), window->dtype);
  const int64_t margin = call.flag(kCenter) ? framing.length / 2 : 0;
  const int64_t length = call.integer(
      kLength, framing.length + framing.hop * (count - 1) - 2 * margin);
  call.Check(length > 0, "the signal would have {} samples", length);
  const kernels::OverlapAddParams params = {self->sizes.Product(0, last - 1),
                                            count,
                                            framing.length,
                                            framing.hop,
                                            margin,
                                            length};
  const auto summed = [&](const Value& frames) {
    Tensor* const out = call.NewTensor(
        dtype, last == 1 ? Dims{length} : Dims{params.batch, length});
    call.Launch(
        kernels::kOverlapAdd, dtype, params, {out},
        {Dense(call, frames.tensor(), dtype), Dense(call, window, dtype)},
        "the windows add up to zero at some sample; use a shorter hop_length, "
        "or center=True");
    return out;
  };
  if (!call.flag(kReturnComplex))
    return call.Return(summed(RealFromHalf(call, spectra, fourier)));
  const Parts frames = PartsOf(call, FullSpectrum(call, spectra, fourier));
  if (call.ok())
    call.Return(
        FromParts(call, dtype, {summed(frames.real), summed(frames.imag)}));
}

#define WHITTLE_FRAMING                                                  \
  "Tensor self, int n_fft, int? hop_length=None, int? win_length=None, " \
  "Tensor? window=None"
#define WHITTLE_STFT_OPTIONS                                                \
  "bool normalized=False, bool? onesided=None, bool? return_complex=None, " \
  "bool? align_to_window=None"

constexpr Traits kComplexIfAsked = {.results = {Gives::kComplexIfAsked},
                                    .takes_complex = true};

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(ShortTimeFourierTransform),
     DTypeRule::kPromote,
     {&kernels::kFft, &kernels::kMul, &kernels::kAddcmul},
     "aten::stft(" WHITTLE_FRAMING ", " WHITTLE_STFT_OPTIONS ") -> Tensor",
     kContraction,
     kComplexIfAsked},
    {WHITTLE_FUNCTION(CentredShortTimeFourierTransform),
     DTypeRule::kPromote,
     {&kernels::kFft, &kernels::kMul, &kernels::kAddcmul,
      &kernels::kFoldOffsets, &kernels::kGather},
     "aten::stft.center(" WHITTLE_FRAMING
     ", bool center=True, str pad_mode=\"reflect\", " WHITTLE_STFT_OPTIONS
     ") -> Tensor",
     kContraction,
     kComplexIfAsked},
    {WHITTLE_FUNCTION(InverseShortTimeFourierTransform),
     DTypeRule::kPromote,
     {&kernels::kFft, &kernels::kOverlapAdd},
     "aten::istft(" WHITTLE_FRAMING
     ", bool center=True, bool normalized=False, bool? onesided=None, int? "
     "length=None, bool return_complex=False) -> Tensor",
     kContraction,
     kComplexIfAsked},
};
WHITTLE_OPERATOR_FAMILY(stft, kOperators);

}  // namespace whittle::ops
