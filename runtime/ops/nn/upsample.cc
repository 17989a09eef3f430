// The modes of torch.nn.functional.interpolate.

#include "runtime/kernels/nn/upsample.h"

#include <algorithm>
#include <cstdint>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {
namespace {

using kernels::ResampleParams;

// One resizing, dimension by dimension from the last. Dimensions that keep
// their size go through the kernels too, so no shape changes which ones run.
class Resizer {
  WHITTLE_ARGUMENTS(kSelf, kOutputSize);

 public:
  // Reads the input, the output size and, from argument `first_scale` on, the
  // scales: a list in the `vec` overloads, otherwise one for each dimension.
  Resizer(OperatorCall& call, int spatial_rank, ArgumentIndex first_scale,
          DType dtype)
      : call_(call),
        tensor_(call.tensor(kSelf)),
        sizes_(tensor_->sizes),
        format_(SuggestedFormat(tensor_)) {
    const Value& factors = call.arg(first_scale);
    const Value& size = call.arg(kOutputSize);
    if (!call.Check(sizes_.rank() == spatial_rank + 2 && sizes_.Product(1) > 0,
                    "cannot resize shape {} in {} dimensions", sizes_,
                    spatial_rank) ||
        !call.Check(
            size.is_none()
                ? factors.size() == spatial_rank
                : size.size() == spatial_rank && !factors.is(Kind::kList),
            "needs either {} sizes or as many scale factors", spatial_rank)) {
      return;
    }
    for (int i = 0; i < spatial_rank; ++i) {
      scales_[i] = size.is_none()
                       ? factors[i].real()
                       : call.real(ArgumentIndex(first_scale.position() + i));
      int64_t& length = sizes_[i + 2];
      length = size.is_none() ? Value(length * scales_[i]).integer()
                              : size[i].integer();
      call.Check(length > 0, "cannot resize to a length of {}", length);
    }
    if (tensor_->dtype != dtype || !IsContiguousIn(format_, tensor_)) {
      tensor_ =
          CopyAs(call, tensor_, dtype, StridesIn(format_, tensor_->sizes));
    }
    dim_ = sizes_.rank();
  }

  // Moves to the next dimension and describes it. Afterwards `source` is the
  // tensor so far, and `result` the one to fill.
  bool Next(ResampleParams& params) {
    if (--dim_ < 2 || !call_.ok()) return false;
    source_ = tensor_;
    Dims sizes = source_->sizes;
    params.in_size = sizes[dim_];
    params.out_size = sizes[dim_] = sizes_[dim_];
    tensor_ = call_.NewTensor(source_->dtype, sizes, StridesIn(format_, sizes));
    if (!call_.ok()) return false;
    params.inner = tensor_->strides[dim_];
    params.outer = tensor_->numel() / (params.out_size * params.inner);
    const double scale = scales_[dim_ - 2];
    params.step = scale > 0 ? 1 / scale
                            : static_cast<double>(params.in_size) /
                                  static_cast<double>(params.out_size);
    return true;
  }

  Tensor* source() const { return source_; }
  Tensor* result() const { return tensor_; }
  const Dims& sizes() const { return sizes_; }
  MemoryFormat format() const { return format_; }

 private:
  OperatorCall& call_;
  Tensor* tensor_;
  Tensor* source_ = nullptr;
  Dims sizes_;
  MemoryFormat format_;
  double scales_[3] = {};
  int dim_ = 0;
};

void ResizeNearest(OperatorCall& call, int spatial_rank, bool exact) {
  WHITTLE_ARGUMENTS(kInput, kOutputSize, kScaleFactors);
  const DType dtype = call.tensor(kInput)->dtype;
  Resizer resizer(call, spatial_rank, kScaleFactors, dtype);
  // For these tensors PyTorch has another kernel, which ignores the scale
  // factor if the size stays or doubles.
  const Dims& sizes = resizer.sizes();
  const bool whole_steps =
      !exact &&
      ((resizer.format() != MemoryFormat::kContiguous && sizes[1] > 3) ||
       (spatial_rank == 2 && sizes[2] + sizes[3] <= 128));
  ResampleParams params = {.half = exact ? 0.5 : 0};
  while (resizer.Next(params)) {
    if (whole_steps && params.out_size == params.in_size) params.step = 1;
    if (whole_steps && params.out_size == 2 * params.in_size) params.step = 0.5;
    params.inner *= ElementSize(dtype);
    call.Launch(kernels::kResampleNearest, dtype, params, {resizer.result()},
                {resizer.source()});
  }
  call.Return(resizer.result());
}

// A way to blend neighbours. It stands in for its kernel in a launch, and holds
// the id alone so that the kernel's name stays out of the binary.
struct Filter {
  using Params = ResampleParams;
  uint32_t id;
  int16_t radius;
  bool antialiased;
};

constexpr Filter kLinear = {kernels::kLinearTaps.id, 1, false};
constexpr Filter kCubic = {kernels::kCubicTaps.id, 2, false};
constexpr Filter kSmoothLinear = {kernels::kSmoothLinearTaps.id, 1, true};
constexpr Filter kSmoothCubic = {kernels::kSmoothCubicTaps.id, 2, true};
constexpr Filter kLanczos = {kernels::kLanczosTaps.id, 3, true};
constexpr Filter kArea = {kernels::kAreaTaps.id};

void ChooseTaps(Filter filter, bool align_corners, ResampleParams& params) {
  if (align_corners) {
    params.step =
        static_cast<double>(params.in_size - 1) /
        static_cast<double>(std::max<int64_t>(params.out_size - 1, 1));
    if (params.out_size == 1) params.step = 0;
  }
  // Only plain cubic heeds a scale factor that leaves the size as it is.
  if (params.out_size == params.in_size && filter.id != kCubic.id)
    params.step = 1;
  params.half = align_corners ? 0 : 0.5;
  params.taps = 2 * filter.radius;
  if (filter.antialiased) {
    params.taps = static_cast<int64_t>(
        std::min(std::max(params.step, 1.0) * params.taps + 1,
                 static_cast<double>(params.in_size)));
  }
}

// Fills the resizer's result along its present dimension.
void Blend(OperatorCall& call, Filter filter, const ResampleParams& params,
           const Resizer& resizer) {
  const DType dtype = resizer.result()->dtype;
  const Dims table = {params.out_size, params.taps};
  Tensor* const positions = call.NewTensor(DType::kInt64, table);
  Tensor* const weights =
      call.NewTensor(dtype == DType::kUInt8 ? DType::kFloat64 : dtype, table);
  call.Launch(filter, dtype, params, {positions, weights}, {});
  call.Launch(kernels::kResampleTaps, dtype, params, {resizer.result()},
              {resizer.source(), positions, weights});
}

void ResizeFiltered(OperatorCall& call, int spatial_rank, Filter filter) {
  WHITTLE_ARGUMENTS(kInput, kOutputSize, kAlignCorners, kScaleFactors);
  const DType given = call.tensor(kInput)->dtype;
  const bool bytes = given == DType::kUInt8;
  call.Check(IsFloating(given) || bytes, "cannot interpolate a {} tensor",
             given);
  const DType dtype = ComputeType(given);
  Resizer resizer(call, spatial_rank, kScaleFactors, dtype);
  for (ResampleParams params = {}; resizer.Next(params);) {
    ChooseTaps(filter, call.flag(kAlignCorners), params);
    if (bytes && params.out_size == params.in_size) params.step = 1;
    Blend(call, filter, params, resizer);
  }
  call.Return(Convert(call, resizer.result(), given));
}

}  // namespace

void UpsampleNearest1d(OperatorCall& call) { ResizeNearest(call, 1, false); }
void UpsampleNearest2d(OperatorCall& call) { ResizeNearest(call, 2, false); }
void UpsampleNearest3d(OperatorCall& call) { ResizeNearest(call, 3, false); }
void UpsampleExact1d(OperatorCall& call) { ResizeNearest(call, 1, true); }
void UpsampleExact2d(OperatorCall& call) { ResizeNearest(call, 2, true); }
void UpsampleExact3d(OperatorCall& call) { ResizeNearest(call, 3, true); }

void UpsampleLinear(OperatorCall& call) { ResizeFiltered(call, 1, kLinear); }
void UpsampleBilinear(OperatorCall& call) { ResizeFiltered(call, 2, kLinear); }
void UpsampleTrilinear(OperatorCall& call) { ResizeFiltered(call, 3, kLinear); }
void UpsampleBicubic(OperatorCall& call) { ResizeFiltered(call, 2, kCubic); }
void UpsampleSmoothBilinear(OperatorCall& call) {
  ResizeFiltered(call, 2, kSmoothLinear);
}
void UpsampleSmoothBicubic(OperatorCall& call) {
  ResizeFiltered(call, 2, kSmoothCubic);
}
void UpsampleLanczos(OperatorCall& call) { ResizeFiltered(call, 2, kLanczos); }

// As OpenCV does, it takes means of areas only if neither side grows.
void UpsampleByArea(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kOutputSize, kScaleFactors);
  const Tensor* const input = call.tensor(kInput);
  call.Check(IsFloating(input->dtype) || input->dtype == DType::kUInt8,
             "cannot interpolate a {} tensor", input->dtype);
  Resizer resizer(call, 2, kScaleFactors, ComputeType(input->dtype));
  const bool shrinks = resizer.sizes()[2] <= input->sizes[2] &&
                       resizer.sizes()[3] <= input->sizes[3];
  for (ResampleParams params = {.half = shrinks ? 0.5 : 0};
       resizer.Next(params);) {
    params.taps = shrinks ? static_cast<int64_t>(
                                std::min<double>(params.step, params.in_size)) +
                                2
                          : 2;
    Blend(call, kArea, params, resizer);
  }
  call.Return(Convert(call, resizer.result(), input->dtype));
}

// Whether the factor can leave a length as it is, or double it, without being 1
// or 2. ResizeNearest then takes whole steps in some layouts only. Scripted
// models compute their list of factors, so unknown ones count as ordinary.
static bool IsNearlyWhole(const Value* factors) {
  for (int64_t i = -1; factors != nullptr && i < factors->size(); ++i) {
    const double factor = (i < 0 ? *factors : (*factors)[i]).real();
    if ((factor > 1 && factor < 1.5) || (factor > 2 && factor < 2.5))
      return true;
  }
  return false;
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(UpsampleNearest1d),
     DTypeRule::kNone,
     {&kernels::kResampleNearest},
     "aten::upsample_nearest1d(Tensor self, int[1] output_size, float? "
     "scales=None) -> Tensor;"
     "aten::upsample_nearest1d.vec(Tensor input, int[]? output_size, float[]? "
     "scale_factors) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(UpsampleNearest2d),
     DTypeRule::kNone,
     {&kernels::kResampleNearest},
     "aten::upsample_nearest2d(Tensor self, int[2] output_size, float? "
     "scales_h=None, float? scales_w=None) -> Tensor [out];"
     "aten::upsample_nearest2d.vec(Tensor input, int[]? output_size, float[]? "
     "scale_factors) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers,
      .proviso = {kAnyStrides,
                  {"scale_factors", "scales_d", "scales_h", "scales_w"},
                  IsNearlyWhole},
      .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(UpsampleNearest3d),
     DTypeRule::kNone,
     {&kernels::kResampleNearest},
     "aten::upsample_nearest3d(Tensor self, int[3] output_size, float? "
     "scales_d=None, float? scales_h=None, float? scales_w=None) -> Tensor;"
     "aten::upsample_nearest3d.vec(Tensor input, int[]? output_size, float[]? "
     "scale_factors) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers,
      .proviso = {kAnyStrides,
                  {"scale_factors", "scales_d", "scales_h", "scales_w"},
                  IsNearlyWhole},
      .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(UpsampleExact1d),
     DTypeRule::kNone,
     {&kernels::kResampleNearest},
     "aten::_upsample_nearest_exact1d(Tensor self, int[1] output_size, float? "
     "scales=None) -> Tensor;"
     "aten::_upsample_nearest_exact1d.vec(Tensor input, int[]? output_size, "
     "float[]? scale_factors) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(UpsampleExact2d),
     DTypeRule::kNone,
     {&kernels::kResampleNearest},
     "aten::_upsample_nearest_exact2d(Tensor self, int[2] output_size, float? "
     "scales_h=None, float? scales_w=None) -> Tensor;"
     "aten::_upsample_nearest_exact2d.vec(Tensor input, int[]? output_size, "
     "float[]? scale_factors) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(UpsampleExact3d),
     DTypeRule::kNone,
     {&kernels::kResampleNearest},
     "aten::_upsample_nearest_exact3d(Tensor self, int[3] output_size, float? "
     "scales_d=None, float? scales_h=None, float? scales_w=None) -> Tensor;"
     "aten::_upsample_nearest_exact3d.vec(Tensor input, int[]? output_size, "
     "float[]? scale_factors) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(UpsampleLinear),
     DTypeRule::kFirst,
     {&kernels::kLinearTaps, &kernels::kResampleTaps},
     "aten::upsample_linear1d(Tensor self, int[1] output_size, bool "
     "align_corners, float? scales=None) -> Tensor;"
     "aten::upsample_linear1d.vec(Tensor input, int[]? output_size, bool "
     "align_corners, float[]? scale_factors) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(UpsampleBilinear),
     DTypeRule::kFirst,
     {&kernels::kLinearTaps, &kernels::kResampleTaps},
     "aten::upsample_bilinear2d(Tensor self, int[2] output_size, bool "
     "align_corners, float? scales_h=None, float? scales_w=None) -> Tensor "
     "[out];"
     "aten::upsample_bilinear2d.vec(Tensor input, int[]? output_size, bool "
     "align_corners, float[]? scale_factors) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnSteps, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(UpsampleTrilinear),
     DTypeRule::kFirst,
     {&kernels::kLinearTaps, &kernels::kResampleTaps},
     "aten::upsample_trilinear3d(Tensor self, int[3] output_size, bool "
     "align_corners, float? scales_d=None, float? scales_h=None, float? "
     "scales_w=None) -> Tensor;"
     "aten::upsample_trilinear3d.vec(Tensor input, int[]? output_size, bool "
     "align_corners, float[]? scale_factors) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(UpsampleBicubic),
     DTypeRule::kFirst,
     {&kernels::kCubicTaps, &kernels::kResampleTaps},
     "aten::upsample_bicubic2d(Tensor self, int[2] output_size, bool "
     "align_corners, float? scales_h=None, float? scales_w=None) -> Tensor;"
     "aten::upsample_bicubic2d.vec(Tensor input, int[]? output_size, bool "
     "align_corners, float[]? scale_factors) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(UpsampleSmoothBilinear),
     DTypeRule::kFirst,
     {&kernels::kSmoothLinearTaps, &kernels::kResampleTaps},
     "aten::_upsample_bilinear2d_aa(Tensor self, int[2] output_size, bool "
     "align_corners, float? scales_h=None, float? scales_w=None) -> Tensor;"
     "aten::_upsample_bilinear2d_aa.vec(Tensor input, int[]? output_size, bool "
     "align_corners, float[]? scale_factors) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(UpsampleSmoothBicubic),
     DTypeRule::kFirst,
     {&kernels::kSmoothCubicTaps, &kernels::kResampleTaps},
     "aten::_upsample_bicubic2d_aa(Tensor self, int[2] output_size, bool "
     "align_corners, float? scales_h=None, float? scales_w=None) -> Tensor;"
     "aten::_upsample_bicubic2d_aa.vec(Tensor input, int[]? output_size, bool "
     "align_corners, float[]? scale_factors) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(UpsampleLanczos),
     DTypeRule::kFirst,
     {&kernels::kLanczosTaps, &kernels::kResampleTaps},
     "aten::_upsample_lanczos2d_aa(Tensor self, int[2] output_size, bool "
     "align_corners, float? scales_h=None, float? scales_w=None) -> Tensor;"
     "aten::_upsample_lanczos2d_aa.vec(Tensor input, int[]? output_size, bool "
     "align_corners, float[]? scale_factors) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(UpsampleByArea),
     DTypeRule::kFirst,
     {&kernels::kAreaTaps, &kernels::kResampleTaps},
     "aten::_upsample_inter_area2d(Tensor self, int[2] output_size, float? "
     "scales_h=None, float? scales_w=None) -> Tensor;"
     "aten::_upsample_inter_area2d.vec(Tensor input, int[]? output_size, "
     "float[]? scale_factors) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameRank}},
};
WHITTLE_OPERATOR_FAMILY(upsample, kOperators);

}  // namespace whittle::ops
