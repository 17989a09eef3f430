#include "runtime/ops/support/fourier.h"

#include <algorithm>
#include <cmath>

#include "runtime/kernels/signal/fft.h"
#include "runtime/ops/support/complex.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {
namespace {

using kernels::Samples;

// What one pass does along its dimension.
enum class Step : uint8_t { kFull, kToHalf, kFromHalf };

// The input at a dtype that the kernel reads, or null after a failure.
Tensor* CheckedInput(OperatorCall& call, Tensor* input,
                     const Fourier& fourier) {
  call.Check<ErrorCode::kUnsupported>(
      !Contains(kHalfDTypes, input->dtype),
      "{} is not supported; convert the tensor to float32", input->dtype);
  for (const int64_t length : fourier.lengths) {
    call.Check(length >= 1 && length <= kernels::kMaxFftLength,
               "a transform needs from 1 to {} points, not {}",
               kernels::kMaxFftLength, length);
  }
  if (!IsComplex(input->dtype))
    input = Convert(call, input, FloatingOrDefault(input->dtype));
  return call.ok() ? input : nullptr;
}

// The input's strides once PyTorch has resized it to `lengths`.
Dims ResizedStrides(const Tensor* input, const Dims& dims,
                    const Dims& lengths) {
  Dims sizes = input->sizes;
  bool padded = false;
  for (int i = 0; i < dims.rank(); ++i) {
    padded |= lengths[i] > sizes[dims[i]];
    sizes[dims[i]] = lengths[i];
  }
  return padded ? StridesIn(SuggestedFormat(input), sizes) : input->strides;
}

// The result's dimensions from the innermost on: `first` unless it is negative,
// the transformed ones, and the others. The last two groups keep the order of
// the input's strides.
Dims ResultOrder(const Dims& strides, const Dims& dims, int64_t first) {
  const auto group = [&](int64_t dim) {
    if (dim == first) return 0;
    return std::find(dims.begin(), dims.end(), dim) != dims.end() ? 1 : 2;
  };
  Dims order;
  for (int dim = 0; dim < strides.rank(); ++dim) {
    int place = 0;
    while (place < dim && (group(order[place]) != group(dim)
                               ? group(order[place]) < group(dim)
                               : strides[order[place]] < strides[dim]))
      ++place;
    order.Insert(place, dim);
  }
  return order;
}

kernels::FftParams::Signals SignalsOf(const Tensor* tensor, int64_t dim,
                                      const Dims& batch) {
  const int width = IsComplex(tensor->dtype) ? 2 : 1;
  kernels::FftParams::Signals signals = {
      width == 2 ? Samples::kComplex : Samples::kReal, tensor->sizes[dim],
      tensor->strides[dim] * width};
  for (int i = 0; i < batch.rank(); ++i)
    signals.strides[i] = tensor->strides[batch[i]] * width;
  return signals;
}

// Along the dimension that is number `index` among the transformed ones.
Tensor* RunPass(OperatorCall& call, Tensor* input, const Fourier& fourier,
                int index, Step step, const Dims& order) {
  const int64_t dim = fourier.dims[index];
  const int64_t length = fourier.lengths[index];
  const int64_t half = length / 2 + 1;
  const DType dtype = PartType(input->dtype);
  Dims sizes = input->sizes;
  sizes[dim] = step == Step::kToHalf ? half : length;
  const Dims strides = StridesInOrder(sizes, order);
  const DType result = step == Step::kFromHalf ? dtype : ComplexType(dtype);
  if (IsComplex(result) && !fourier.stays_inside) RequireComplex(call, result);
  Tensor* const out = call.NewTensor(result, sizes, strides);
  if (!call.ok()) return out;

  // Neighbours in the batch are neighbours in memory.
  Dims batch;
  for (const int64_t other : order) {
    if (other != dim) batch.Insert(0, other);
  }
  const auto count = static_cast<double>(length);
  kernels::FftParams params = {
      .length = length,
      .inverse = fourier.inverse ? 1 : 0,
      .scale = fourier.scaling == FourierScaling::kNone ? 1
               : fourier.scaling == FourierScaling::kByLength
                   ? 1 / count
                   : 1 / std::sqrt(count),
      .threads = call.thread_count(),
      .rank = batch.rank(),
      .input = SignalsOf(input, dim, batch),
      .output = SignalsOf(out, dim, batch)};
  for (int i = 0; i < batch.rank(); ++i) params.sizes[i] = sizes[batch[i]];
  params.input.length =
      std::min(params.input.length, step == Step::kFromHalf ? half : length);
  if (step == Step::kFromHalf) params.input.samples = Samples::kHalf;
  call.Launch(kernels::kFft, dtype, params,
              {out, call.Scratch(dtype, kernels::FftScratchSize(params))},
              {input});
  return out;
}

// Along the first `count` of the dimensions.
Tensor* RunFullPasses(OperatorCall& call, Tensor* input, const Fourier& fourier,
                      int count, const Dims& order) {
  for (int index = count - 1; index >= 0; --index)
    input = RunPass(call, input, fourier, index, Step::kFull, order);
  return input;
}

}  // namespace

Tensor* FullSpectrum(OperatorCall& call, Tensor* input,
                     const Fourier& fourier) {
  Tensor* const signal = CheckedInput(call, input, fourier);
  if (signal == nullptr) return input;
  if (fourier.dims.rank() == 0)
    return FromParts(call, signal->dtype, PartsOf(call, signal));
  const Dims strides = ResizedStrides(signal, fourier.dims, fourier.lengths);
  return RunFullPasses(call, signal, fourier, fourier.dims.rank(),
                       ResultOrder(strides, fourier.dims, -1));
}

Tensor* SpectrumOfReal(OperatorCall& call, Tensor* input,
                       const Fourier& fourier, bool one_sided) {
  const int last = fourier.dims.rank() - 1;
  call.Check(last >= 0, "needs a dimension to transform");
  call.Check(!IsComplex(input->dtype), "needs a real tensor, not {}",
             input->dtype);
  Tensor* const signal = CheckedInput(call, input, fourier);
  if (signal == nullptr) return input;
  const Dims order =
      ResultOrder(ResizedStrides(signal, fourier.dims, fourier.lengths),
                  fourier.dims, fourier.dims[last]);
  return RunFullPasses(call,
                       RunPass(call, signal, fourier, last,
                               one_sided ? Step::kToHalf : Step::kFull, order),
                       fourier, last, order);
}

Tensor* RealFromHalf(OperatorCall& call, Tensor* input,
                     const Fourier& fourier) {
  const int last = fourier.dims.rank() - 1;
  call.Check(last >= 0, "needs a dimension to transform");
  Tensor* half = CheckedInput(call, input, fourier);
  if (half == nullptr) return input;
  if (!IsComplex(half->dtype)) {
    // This copy stays inside, so the runtime need not have complex tensors.
    Tensor* const copy = call.NewTensor(ComplexType(half->dtype), half->sizes,
                                        PreservedStrides(half));
    CopyParts(call, copy, {half});
    half = copy;
  }
  Fourier inner = fourier;
  inner.stays_inside = true;
  Dims lengths = fourier.lengths;
  lengths[last] = lengths[last] / 2 + 1;
  Dims strides = ResizedStrides(half, fourier.dims, lengths);
  if (last > 0) {
    Dims others = fourier.dims;
    others.Erase(last);
    half = RunFullPasses(call, half, inner, last,
                         ResultOrder(strides, others, -1));
    strides = half->strides;
  }
  return RunPass(call, half, fourier, last, Step::kFromHalf,
                 ResultOrder(strides, {}, fourier.dims[last]));
}

}  // namespace whittle::ops
