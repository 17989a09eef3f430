// torchvision's operators for object detection.

#include "runtime/kernels/detection.h"

#include <cstdint>

#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {

void NonMaximumSuppression(OperatorCall& call) {
  Tensor* const boxes = call.tensor(0);
  Tensor* const scores = call.tensor(1);
  const int64_t count = scores->numel();
  call.Check(IsFloating(boxes->dtype) && scores->rank() == 1 &&
                 boxes->sizes == Dims{count, 4},
             "needs float boxes [N, 4] and scores [N], not {} {} and {}",
             boxes->dtype, boxes->sizes, scores->sizes);
  const DType dtype = ComputeType(boxes->dtype);
  Tensor* const kept = call.NewTensor(DType::kInt64, {count});
  Tensor* const kept_count = call.Scratch(DType::kInt64, 1);
  call.Launch(kernels::kSuppressBoxes, dtype, {count, call.real(2)},
              {kept, kept_count, call.Scratch(DType::kInt64, count)},
              {Dense(call, boxes, dtype), Dense(call, scores, dtype)});
  if (const auto* size = static_cast<const int64_t*>(call.Read(kept_count)))
    call.Return(call.View(kept, {*size}, {1}, 0));
}

void AlignRegions(OperatorCall& call) {
  Tensor* const input = call.tensor(0);
  Tensor* const regions = call.tensor(1);
  const Dims& in = input->sizes;
  const Dims sizes = {regions->sizes[0], in[1], call.integer(3),
                      call.integer(4)};
  call.Check(IsFloating(input->dtype) && in.rank() == 4 && in.Product(2) > 0 &&
                 regions->sizes == Dims{sizes[0], 5},
             "needs float images [N, C, H, W] and regions [K, 5], not {} {} "
             "and {}",
             input->dtype, in, regions->sizes);
  const DType dtype = ComputeType(input->dtype);
  Tensor* const out = call.NewTensor(dtype, sizes);
  const kernels::RoiAlignParams params = {
      .batch = in[0],
      .channels = in[1],
      .regions = out->numel() > 0 ? sizes[0] : 0,
      .in_sizes = {in[3], in[2]},
      .out_sizes = {sizes[3], sizes[2]},
      .samples = call.integer(5),
      .aligned = call.flag(6),
      .scale = call.real(2)};
  call.Launch(kernels::kRoiAlign, dtype, params, {out},
              {Dense(call, input, dtype), Dense(call, regions, dtype)},
              "a region is too large, or its batch index is out of range");
  call.Return(Convert(call, out, input->dtype));
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(NonMaximumSuppression),
     DTypeRule::kFirst,
     {&kernels::kSuppressBoxes},
     "torchvision::nms(Tensor dets, Tensor scores, float iou_threshold) -> "
     "Tensor",
     {.results = "l", .reads_data = true}},
    {WHITTLE_FUNCTION(AlignRegions),
     DTypeRule::kFirst,
     {&kernels::kRoiAlign},
     "torchvision::roi_align(Tensor input, Tensor rois, float spatial_scale, "
     "int pooled_height, int pooled_width, int sampling_ratio, bool aligned) "
     "-> Tensor"},
};
WHITTLE_OPERATOR_FAMILY(detection, kOperators);

}  // namespace whittle::ops
