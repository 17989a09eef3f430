#include "runtime/kernels/quantized/decomposed.h"

#include <cmath>

#include "runtime/kernels/quantized/integer_routines.h"
#include "runtime/kernels/quantized/pieces.h"
#include "runtime/kernels/quantized/quantize.h"
#include "runtime/kernels/support/loops.h"
#include "runtime/kernels/support/variants.h"

namespace whittle::kernels {
namespace {

bool IsByte(DType dtype) {
  return dtype == DType::kUInt8 || dtype == DType::kInt8;
}

// NaN gives `low`.
template <typename T>
T Within(T x, T low, T high) {
  x = x > low ? x : low;
  return x < high ? x : high;
}

// Calls visit(first, scale, zero point) for each run of one channel's elements.
// The scales are buffer `index`, and the zero points the next.
template <typename Visit>
void ForEachRun(const DecomposedParams& params, Buffers buffers, int index,
                Visit visit) {
  const auto [outer, channels, inner] = params.lanes;
  WHITTLE_SCALAR_LOOP
  for (int64_t run = 0; run < outer * channels; ++run) {
    const int64_t channel = run % channels;
    visit(run * inner,
          OfChannel(buffers.at<double>(index), params.scale, channel),
          OfChannel(buffers.at<double>(index + 1), params.zero_point, channel));
  }
}

// The slow path, for all that the parameters can ask.
void QuantizeElement(const DecomposedParams& params, Buffers buffers,
                     int64_t index, double factor, double zero_point) {
  const auto rounded = [&](double x) {
    return params.keeps_float64 ? x : static_cast<float>(x);
  };
  const double steps = rounded(buffers.at<float>(2)[index] * rounded(factor));
  const double whole = params.shifts_first
                           ? std::nearbyint(rounded(steps + zero_point))
                           : rounded(std::nearbyint(steps) + zero_point);
  const double kept = Within(whole, params.least, params.greatest);
  if (bool* const mask = buffers.at<bool>(1)) mask[index] = kept == whole;
  const auto integer = static_cast<int32_t>(kept);
  if (params.dtype == DType::kInt32) {
    buffers.at<int32_t>(0)[index] = integer;
  } else if (params.dtype == DType::kInt16) {
    buffers.at<int16_t>(0)[index] = static_cast<int16_t>(integer);
  } else {
    buffers.at<uint8_t>(0)[index] = static_cast<uint8_t>(integer);
  }
}

[[gnu::noinline]] void Quantize(const DecomposedParams& params, Buffers buffers,
                                QuantizeRoutine* quantize) {
  const int64_t count = params.lanes.inner;
  const bool plain = IsByte(params.dtype) && !params.keeps_float64 &&
                     buffers.at<bool>(1) == nullptr;
  ForEachRun(params, buffers, 3, [&](int64_t first, double scale, double zero) {
    const auto whole_zero =
        static_cast<int32_t>(Within<double>(zero, INT8_MIN, UINT8_MAX));
    if (plain && zero == whole_zero && (!params.shifts_first || zero == 0)) {
      const IntegerOutput how = {static_cast<float>(params.least - zero),
                                 static_cast<float>(params.greatest - zero),
                                 static_cast<float>(1 / scale), whole_zero};
      return ForEachPiece(
          buffers.threads(), count, [&](int64_t start, int64_t size) {
            quantize(buffers.at<float>(2) + first + start, size, how,
                     buffers.at<uint8_t>(0) + first + start);
          });
    }
    WHITTLE_SCALAR_LOOP
    for (int64_t i = first; i < first + count; ++i)
      QuantizeElement(params, buffers, i, 1 / scale, zero);
  });
}

template <typename T>
void Dequantize(const DecomposedParams& params, Buffers buffers) {
  const int64_t count = params.lanes.inner;
  const DType dtype = params.dtype;
  const Steps integer_of(
      dtype == DType::kInt8 ? IntegerType::kInt8 : IntegerType::kUInt8, 0);
  T* const out = buffers.at<T>(0);
  ForEachRun(params, buffers, 2, [&](int64_t first, double scale, double zero) {
    const auto real_of = [factor = static_cast<T>(scale),
                          shift = static_cast<T>(zero)](int32_t integer) {
      return (static_cast<T>(integer) - shift) * factor;
    };
    if (IsByte(dtype)) {
      const uint8_t* const in = buffers.at<uint8_t>(1);
      WHITTLE_VECTOR_LOOP
      for (int64_t i = first; i < first + count; ++i)
        out[i] = real_of(integer_of(in[i]));
      return;
    }
    WHITTLE_SCALAR_LOOP
    for (int64_t i = first; i < first + count; ++i) {
      out[i] = real_of(dtype == DType::kInt32 ? buffers.at<int32_t>(1)[i]
                                              : buffers.at<int16_t>(1)[i]);
    }
  });
}

// The arithmetic is float32 and in PyTorch's order, which decides the rounding.
[[gnu::noinline]] void ChooseScales(const ChooseScalesParams& params,
                                    Buffers buffers, RangeRoutine* range_of) {
  const auto [rows, length, fit, least, greatest, eps, fixed_zero] = params;
  WHITTLE_SCALAR_LOOP
  for (int64_t row = 0; row < rows; ++row) {
    const auto [min, max] =
        range_of(buffers.at<float>(2) + row * length, length);
    const float magnitude = max > -min ? max : -min;
    float scale = fit == RangeFit::kByMagnitude ? magnitude
                  : fit == RangeFit::kSymmetric
                      ? magnitude / ((greatest - least) / 2)
                      : (max - min) / (greatest - least);
    scale = scale > eps ? scale : eps;
    if (fit == RangeFit::kByMagnitude) scale /= greatest;
    float zero = fixed_zero;
    if (fit == RangeFit::kAffine) {
      zero = Within(least - std::nearbyint(min / scale), least, greatest);
    } else if (fit == RangeFit::kNearerEnd) {
      const float low = min / scale;
      const float high = max / scale;
      zero =
          (least + low) + (greatest + high) > 0 ? least - low : greatest - high;
      zero = std::nearbyint(Within(zero, least, greatest));
    }
    buffers.at<double>(0)[row] = scale;
    buffers.at<int64_t>(1)[row] = static_cast<int64_t>(zero);
  }
}

}  // namespace

WHITTLE_KERNEL_WITH_VARIANTS(decomposed_quantize, WHITTLE_UNTYPED,
                             WHITTLE_VECTOR_CPUS, Quantize,
                             Routines<kCpu>::kQuantize)
WHITTLE_KERNEL(decomposed_dequantize, WHITTLE_FLOATS, Dequantize<T>)
WHITTLE_KERNEL_WITH_VARIANTS(choose_scales, WHITTLE_UNTYPED,
                             WHITTLE_VECTOR_CPUS, ChooseScales,
                             Routines<kCpu>::kRange)

}  // namespace whittle::kernels
