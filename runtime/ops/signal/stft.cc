// The short-time Fourier transform, with real and imaginary parts in a last
// dimension. It is one matrix product, which suits frames of the usual lengths.

#include <cmath>

#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/tensor/ranges.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/products.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {

void ShortTimeFourierTransform(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kNFft, kHopLength, kWinLength, kWindow, kNormalized,
                    kOnesided, kReturnComplex, kAlignToWindow);
  Tensor* const signal = call.tensor(kSelf);
  Tensor* const window = call.tensor(kWindow);
  const int last = signal->rank() - 1;
  const int64_t length = call.integer(kNFft);
  const int64_t hop = call.integer(kHopLength, length / 4);
  const int64_t width = call.integer(kWinLength, length);
  call.Check(!call.flag(kReturnComplex),
             "complex tensors are not supported; pass return_complex=False");
  call.Check(!call.flag(kAlignToWindow),
             "align_to_window is not supported; pad the window");
  call.Check(IsFloating(signal->dtype) && (last == 0 || last == 1),
             "needs a float signal or a batch of them, not {} of shape {}",
             signal->dtype, signal->sizes);
  if (!call.Check(
          length <= signal->sizes[last] && hop > 0 && width > 0 &&
              width <= length &&
              (window == nullptr || window->sizes == Dims{width}),
          "n_fft {}, hop_length {} and a window of {} do not suit shape {}",
          length, hop, width, signal->sizes)) {
    return;
  }
  const bool one_sided = !call.given(kOnesided) || call.flag(kOnesided);
  const int64_t bins = one_sided ? length / 2 + 1 : length;
  const DType dtype = ComputeType(signal->dtype);
  Tensor* basis = call.NewTensor(dtype, {2 * bins, length});
  call.Launch(
      kernels::kFourierBasis, dtype,
      {length, bins, call.flag(kNormalized) ? 1 / std::sqrt(length) : 1},
      {basis, call.Scratch(dtype, 2 * length)}, {});
  // The window is in the middle of its frame, and the rest counts for nothing.
  const int64_t margin = (length - width) / 2;
  basis = Narrowed(call, basis, 1, margin, width);
  if (window != nullptr)
    basis = Map(call, kernels::kMul, dtype, {basis, window});

  Tensor* const samples = Dense(call, signal, dtype);
  Dims sizes = samples->sizes;
  Dims strides = samples->strides;
  sizes[last] = (sizes[last] - length) / hop + 1;
  sizes.Append(width);
  strides[last] = sizes[last] > 1 ? hop : 1;
  strides.Append(1);
  Tensor* const spectra = ApplyLinear(
      call, call.View(samples, sizes, strides, samples->offset + margin), basis,
      nullptr);
  sizes[last + 1] = bins;
  sizes.Append(2);
  call.Return(Transposed(
      call, Reshaped(call, Convert(call, spectra, signal->dtype), sizes), last,
      last + 1));
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(ShortTimeFourierTransform),
     DTypeRule::kFirst,
     {&kernels::kFourierBasis, &kernels::kMul, &kernels::kMatMul},
     "aten::stft(Tensor self, int n_fft, int? hop_length=None, int? "
     "win_length=None, Tensor? window=None, bool normalized=False, bool? "
     "onesided=None, bool? return_complex=None, bool? align_to_window=None) -> "
     "Tensor",
     kContraction},
};
WHITTLE_OPERATOR_FAMILY(stft, kOperators);

}  // namespace whittle::ops
