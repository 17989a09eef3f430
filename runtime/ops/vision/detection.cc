// torchvision's operators for object detection.

#include "runtime/kernels/vision/detection.h"

#include <cstdint>

#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/elementwise/unary.h"
#include "runtime/kernels/vision/rotated_boxes.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/products.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/reduction.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

constexpr char kBadRegion[] =
    "a region is too large, or its batch index is out of range";

struct RegionPlan {
  kernels::RoiAlignParams params;
  Tensor* out;
  Tensor* images;
  Tensor* regions;
};

// A position-sensitive operator shares the channels out among the bins.
template <bool kSensitive = false>
RegionPlan PlanRegions(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kRois, kSpatialScale, kPooledHeight, kPooledWidth,
                    kSamplingRatio, kAligned);
  Tensor* const input = call.tensor(kInput);
  Tensor* const regions = call.tensor(kRois);
  const Dims& in = input->sizes;
  Dims sizes = {regions->sizes[0], in[1], call.integer(kPooledHeight),
                call.integer(kPooledWidth)};
  call.Check(IsFloating(input->dtype) && in.rank() == 4 && in.Product(2) > 0 &&
                 regions->sizes == Dims{sizes[0], 5},
             "needs float images [N, C, H, W] and regions [K, 5], not {} {} "
             "and {}",
             input->dtype, in, regions->sizes);
  if constexpr (kSensitive) {
    if (call.Check(sizes[2] > 0 && sizes[3] > 0 && in[1] % sizes[2] == 0 &&
                       in[1] / sizes[2] % sizes[3] == 0,
                   "{} channels cannot be shared among {} by {} bins", in[1],
                   sizes[2], sizes[3]))
      sizes[1] = in[1] / sizes[2] / sizes[3];
  }
  const DType dtype = ComputeType(input->dtype);
  Tensor* const out = call.NewTensor(dtype, sizes);
  const kernels::RoiAlignParams params = {
      .batch = in[0],
      .channels = in[1],
      .regions = out->numel() > 0 ? sizes[0] : 0,
      .in_sizes = {in[3], in[2]},
      .out_sizes = {sizes[3], sizes[2]},
      .samples = call.integer(kSamplingRatio),
      .aligned = call.flag(kAligned),
      .scale = call.real(kSpatialScale)};
  return {params, out, Dense(call, input, dtype), Dense(call, regions, dtype)};
}

// For a kernel that also says where each element came from.
void ReturnWithSources(OperatorCall& call,
                       KernelId<kernels::RoiAlignParams> kernel,
                       const RegionPlan& plan) {
  WHITTLE_ARGUMENTS(kInput);
  Tensor* const sources = call.NewTensor(DType::kInt32, plan.out->sizes);
  call.Launch(kernel, plan.out->dtype, plan.params, {plan.out, sources},
              {plan.images, plan.regions}, kBadRegion);
  call.Return(Convert(call, plan.out, call.tensor(kInput)->dtype));
  call.Return(sources);
}

// `index` is 0 for the height and 1 for the width.
kernels::DeformParams::Axis DeformedAxis(OperatorCall& call, int index) {
  WHITTLE_ARGUMENTS(kInput, kWeight, kOffset, kMask, kBias, kStrideH, kStrideW,
                    kPadH, kPadW, kDilationH);
  kernels::DeformParams::Axis axis = {
      .input = call.tensor(kInput)->sizes[2 + index],
      .kernel = call.tensor(kWeight)->sizes[2 + index],
      .stride = call.integer(ArgumentIndex(kStrideH + index)),
      .padding = call.integer(ArgumentIndex(kPadH + index)),
      .dilation = call.integer(ArgumentIndex(kDilationH + index))};
  if (call.Check(axis.stride > 0 && axis.dilation > 0 && axis.padding >= 0 &&
                     (axis.stride | axis.dilation | axis.padding) <= INT32_MAX,
                 "a stride, padding or dilation is out of range")) {
    const int64_t room =
        axis.input + 2 * axis.padding - (axis.kernel - 1) * axis.dilation;
    call.Check(room > 0, "the kernel overhangs the input");
    axis.output = (room - 1) / axis.stride + 1;
  }
  return axis;
}

}  // namespace

void NonMaximumSuppression(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kDets, kScores, kIouThreshold);
  Tensor* const boxes = call.tensor(kDets);
  Tensor* const scores = call.tensor(kScores);
  const int64_t count = scores->numel();
  call.Check(IsFloating(boxes->dtype) && scores->rank() == 1 &&
                 boxes->sizes == Dims{count, 4},
             "needs float boxes [N, 4] and scores [N], not {} {} and {}",
             boxes->dtype, boxes->sizes, scores->sizes);
  const DType dtype = ComputeType(boxes->dtype);
  Tensor* const kept = call.NewTensor(DType::kInt64, {count});
  Tensor* const kept_count = call.Scratch(DType::kInt64, 1);
  call.Launch(kernels::kSuppressBoxes, dtype, {count, call.real(kIouThreshold)},
              {kept, kept_count, call.Scratch(DType::kInt64, count),
               call.Scratch(dtype, 4 * count)},
              {Dense(call, boxes, dtype), Dense(call, scores, dtype)});
  if (const auto* size = static_cast<const int64_t*>(call.Read(kept_count)))
    call.Return(call.View(kept, {*size}, {1}, 0));
}

void AlignRegions(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput);
  const auto [params, out, images, regions] = PlanRegions(call);
  call.Launch(kernels::kRoiAlign, out->dtype, params, {out}, {images, regions},
              kBadRegion);
  call.Return(Convert(call, out, call.tensor(kInput)->dtype));
}

void PoolRegions(OperatorCall& call) {
  ReturnWithSources(call, kernels::kRoiPool, PlanRegions(call));
}
void AlignRegionsSensitively(OperatorCall& call) {
  ReturnWithSources(call, kernels::kSensitiveRoiAlign, PlanRegions<true>(call));
}
void PoolRegionsSensitively(OperatorCall& call) {
  ReturnWithSources(call, kernels::kSensitiveRoiPool, PlanRegions<true>(call));
}

// No scale or zero point changes an overlap, or the order of the scores.
void SuppressIntegerBoxes(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kDets, kScores, kIouThreshold);
  call.Return(call.RunOn(NonMaximumSuppression,
                         {Convert(call, call.tensor(kDets), DType::kFloat32),
                          call.arg(kScores), call.arg(kIouThreshold)}));
}

// The result has the input's scale and zero point, so it counts in their steps.
void AlignIntegerRegions(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kRois, kInputScale, kInputZeroPoint, kRoisScale,
                    kRoisZeroPoint, kSpatialScale, kPooledHeight, kPooledWidth,
                    kSamplingRatio, kAligned);
  constexpr DType kReal = DType::kFloat32;
  Tensor* const input = call.tensor(kInput);
  call.Check(IsInteger(input->dtype) && input->sizes[0] == 1,
             "needs one image of integers, not {} {}", input->dtype,
             input->sizes);
  Tensor* const regions =
      Map(call, kernels::kMul, kReal,
          {Map(call, kernels::kAdd, kReal,
               {call.arg(kRois), call.arg(kRoisZeroPoint), -1}),
           call.arg(kRoisScale)});
  Fill(call, SelectedAt(call, regions, 1, 0), 0);
  const Value steps = call.RunOn(
      AlignRegions,
      {Map(call, kernels::kAdd, kReal, {input, call.arg(kInputZeroPoint), -1}),
       regions, call.arg(kSpatialScale), call.arg(kPooledHeight),
       call.arg(kPooledWidth), call.arg(kSamplingRatio), call.arg(kAligned)});
  Tensor* const out = Map(call, kernels::kAdd, kReal,
                          {Map(call, kernels::kRound, kReal, {steps}),
                           call.arg(kInputZeroPoint), 1});
  call.Return(Convert(call, out, input->dtype));
}

void OverlapOfRotatedBoxes(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kBoxes1, kBoxes2);
  Tensor* const a = call.tensor(kBoxes1);
  Tensor* const b = call.tensor(kBoxes2);
  const Dims sizes = {a->sizes[0], b->sizes[0]};
  call.Check(IsFloating(a->dtype) && a->sizes == Dims{sizes[0], 5} &&
                 b->sizes == Dims{sizes[1], 5},
             "needs float boxes [N, 5] and [M, 5], not {} {} and {}", a->dtype,
             a->sizes, b->sizes);
  const DType dtype = ComputeType(a->dtype);
  Tensor* const out = call.NewTensor(DType::kFloat32, sizes);
  call.Launch(kernels::kRotatedOverlaps, dtype, {sizes[0], sizes[1]}, {out},
              {Dense(call, a, dtype), Dense(call, b, dtype)});
  call.Return(out);
}

void DeformableConvolution(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kWeight, kOffset, kMask, kBias, kStrideH, kStrideW,
                    kPadH, kPadW, kDilationH, kDilationW, kGroups,
                    kOffsetGroups, kUseMask);
  Tensor* const input = call.tensor(kInput);
  const Dims& in = input->sizes;
  const Dims& weight = call.tensor(kWeight)->sizes;
  const int64_t groups = call.integer(kGroups);
  const int64_t offset_groups = call.integer(kOffsetGroups);
  if (!call.Check(IsFloating(input->dtype) && in.rank() == 4 &&
                      weight.rank() == 4 && weight.Product() > 0 &&
                      groups > 0 && offset_groups > 0 && in[1] % groups == 0 &&
                      in[1] / groups == weight[1] && weight[0] % groups == 0 &&
                      in[1] % offset_groups == 0,
                  "a {} input of shape {} does not fit a weight of shape {} "
                  "and its groups",
                  input->dtype, in, weight)) {
    return;
  }
  const kernels::DeformParams params = {in[0] * in[1], in[1] / offset_groups,
                                        DeformedAxis(call, 0),
                                        DeformedAxis(call, 1)};
  const int64_t taps = weight.Product(2);
  Dims sizes = {in[0], offset_groups * taps, params.y.output, params.x.output};
  Tensor* const mask = call.flag(kUseMask) ? call.tensor(kMask) : nullptr;
  call.Check(mask == nullptr || mask->sizes == sizes,
             "the mask must have shape {}", sizes);
  sizes[1] *= 2;
  if (!call.Check(call.tensor(kOffset)->sizes == sizes,
                  "the offset must have shape {}", sizes))
    return;

  const DType dtype = ComputeType(input->dtype);
  const int64_t depth = weight.Product(1);
  Tensor* const patches =
      call.NewTensor(dtype, {in[0], groups, depth, sizes.Product(2)});
  call.Launch(
      kernels::kDeformedPatches, dtype, params, {patches},
      {Dense(call, input, dtype), Dense(call, call.tensor(kOffset), dtype),
       Dense(call, mask, dtype)});
  const auto grouped = [&](ArgumentIndex index, int64_t columns) {
    return Reshaped(call, Convert(call, call.tensor(index), dtype),
                    {groups, weight[0] / groups, columns});
  };
  sizes[1] = weight[0];
  Tensor* const out =
      MatrixProduct(call, grouped(kWeight, depth), patches, grouped(kBias, 1));
  call.Return(Convert(call, Reshaped(call, out, sizes), input->dtype));
}

constexpr Traits kWithSources = {
    .results = {Gives::kWorking, Gives::kWorkingOrAlso},
    .also = SetOf(DType::kInt32),
    .steps_in = "rois"};

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(NonMaximumSuppression),
     DTypeRule::kFirst,
     {&kernels::kSuppressBoxes},
     "torchvision::nms(Tensor dets, Tensor scores, float iou_threshold) -> "
     "Tensor",
     kPure,
     {.results = {Gives::kInt64}, .reads_data = true}},
    {WHITTLE_FUNCTION(AlignRegions),
     DTypeRule::kFirst,
     {&kernels::kRoiAlign},
     "torchvision::roi_align(Tensor input, Tensor rois, float spatial_scale, "
     "int pooled_height, int pooled_width, int sampling_ratio, bool aligned) "
     "-> Tensor",
     kContinuous,
     {.steps_in = "rois"}},
    {WHITTLE_FUNCTION(PoolRegions),
     DTypeRule::kFirst,
     {&kernels::kRoiPool},
     "torchvision::roi_pool(Tensor input, Tensor rois, float spatial_scale, "
     "int pooled_height, int pooled_width) -> (Tensor, Tensor)",
     kContinuous,
     kWithSources},
    {WHITTLE_FUNCTION(AlignRegionsSensitively),
     DTypeRule::kFirst,
     {&kernels::kSensitiveRoiAlign},
     "torchvision::ps_roi_align(Tensor input, Tensor rois, float "
     "spatial_scale, int pooled_height, int pooled_width, int sampling_ratio) "
     "-> (Tensor, Tensor)",
     kContinuous,
     kWithSources},
    {WHITTLE_FUNCTION(PoolRegionsSensitively),
     DTypeRule::kFirst,
     {&kernels::kSensitiveRoiPool},
     "torchvision::ps_roi_pool(Tensor input, Tensor rois, float spatial_scale, "
     "int pooled_height, int pooled_width) -> (Tensor, Tensor)",
     kContinuous,
     kWithSources},
    {WHITTLE_FUNCTION(SuppressIntegerBoxes),
     DTypeRule::kFirst,
     {&kernels::kSuppressBoxes},
     "torchvision::qnms(Tensor dets, Tensor scores, float iou_threshold) -> "
     "Tensor",
     kPure,
     {.results = {Gives::kInt64},
      .also = SetOf(DType::kFloat32),
      .reads_data = true}},
    {WHITTLE_FUNCTION(AlignIntegerRegions),
     DTypeRule::kFirst,
     {&kernels::kRoiAlign, &kernels::kAdd, &kernels::kMul, &kernels::kRound},
     "torchvision::qroi_align(Tensor input, Tensor rois, float input_scale, "
     "int input_zero_point, float rois_scale, int rois_zero_point, float "
     "spatial_scale, int pooled_height, int pooled_width, int sampling_ratio, "
     "bool aligned) -> Tensor",
     kPure,
     {.also = SetOf(DType::kFloat32)}},
    {WHITTLE_FUNCTION(OverlapOfRotatedBoxes),
     DTypeRule::kFirst,
     {&kernels::kRotatedOverlaps},
     "torchvision::box_iou_rotated(Tensor boxes1, Tensor boxes2) -> Tensor",
     kPure,
     {.results = {Gives::kFloat32}, .shape = ShapeRule::kMatrix}},
    {WHITTLE_FUNCTION(DeformableConvolution),
     DTypeRule::kFirst,
     {&kernels::kDeformedPatches, &kernels::kMatMul},
     "torchvision::deform_conv2d(Tensor input, Tensor weight, Tensor offset, "
     "Tensor mask, Tensor bias, int stride_h, int stride_w, int pad_h, int "
     "pad_w, int dilation_h, int dilation_w, int groups, int offset_groups, "
     "bool use_mask) -> Tensor",
     kContraction},
};
WHITTLE_OPERATOR_FAMILY(detection, kOperators);

}  // namespace whittle::ops
