// Between images and columns of their patches: nn.Unfold and nn.Fold.

#include "runtime/kernels/tensor/gather_scatter.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/selection.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

// Each has a height and a width.
struct Patching {
  Dims image;
  Dims kernel;
  Dims dilation;
  Dims padding;
  Dims stride;
  Dims count;
};

// The upper limit keeps products of two from overflowing.
Dims ReadPair(OperatorCall& call, ArgumentIndex index, int64_t least) {
  Dims pair = call.dims(index);
  if (pair.rank() == 1) pair.Append(pair[0]);
  bool valid = pair.rank() == 2;
  for (int64_t value : pair)
    valid = valid && value >= least && value <= INT32_MAX;
  call.Check(valid, "argument {} cannot be {}", index.position() + 1, pair);
  return pair;
}

Patching ReadPatching(OperatorCall& call, ArgumentIndex first,
                      const Dims& image) {
  WHITTLE_ARGUMENTS_FROM(first, kKernelSize, kDilation, kPadding, kStride);
  Patching p = {image, ReadPair(call, kKernelSize, 1),
                ReadPair(call, kDilation, 1), ReadPair(call, kPadding, 0),
                ReadPair(call, kStride, 1)};
  for (int axis = 0; axis < 2; ++axis) {
    const int64_t room = image[axis] + 2 * p.padding[axis] -
                         p.dilation[axis] * (p.kernel[axis] - 1) - 1;
    if (call.Check(room >= 0, "kernel {} does not fit image {}", p.kernel,
                   image))
      p.count.Append(room / p.stride[axis] + 1);
  }
  return p;
}

// Zeros of shape [N, C, H, W], with the padding.
Tensor* NewCanvas(OperatorCall& call, const Patching& p, DType dtype,
                  int64_t batch, int64_t channels) {
  return Fill(
      call,
      call.NewTensor(dtype, {batch, channels, p.image[0] + 2 * p.padding[0],
                             p.image[1] + 2 * p.padding[1]}),
      0);
}

Tensor* ImageIn(OperatorCall& call, const Patching& p, Tensor* canvas) {
  return Narrowed(call, Narrowed(call, canvas, 2, p.padding[0], p.image[0]), 3,
                  p.padding[1], p.image[1]);
}

// [N, C, kernel..., count...]
Tensor* PatchesIn(OperatorCall& call, const Patching& p, Tensor* canvas) {
  const Dims& strides = canvas->strides;
  return call.View(canvas,
                   {canvas->sizes[0], canvas->sizes[1], p.kernel[0],
                    p.kernel[1], p.count[0], p.count[1]},
                   {strides[0], strides[1], strides[2] * p.dilation[0],
                    p.dilation[1], strides[2] * p.stride[0], p.stride[1]},
                   0);
}

// Adds the batch dimension that makes `rank`, if it is missing.
Tensor* BatchedSelf(OperatorCall& call, int rank) {
  WHITTLE_ARGUMENTS(kSelf);
  Tensor* const self = call.tensor(kSelf);
  call.Check(self->rank() == rank || self->rank() == rank - 1,
             "needs {} or {} dimensions, not shape {}", rank - 1, rank,
             self->sizes);
  return WithRankAtLeast(call, self, rank);
}

void ReturnBatchedLikeSelf(OperatorCall& call, const Tensor* batched,
                           Tensor* out) {
  WHITTLE_ARGUMENTS(kSelf);
  call.Return(batched == call.tensor(kSelf) ? out : Selected(call, out, 0, 0));
}

}  // namespace

void ImageToColumns(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kKernelSize);
  Tensor* const self = BatchedSelf(call, 4);
  const Patching p =
      ReadPatching(call, kKernelSize, {self->sizes[2], self->sizes[3]});
  Tensor* const canvas =
      NewCanvas(call, p, self->dtype, self->sizes[0], self->sizes[1]);
  CopyInto(call, ImageIn(call, p, canvas), self);
  Tensor* const patches = Contiguous(call, PatchesIn(call, p, canvas));
  const Dims& sizes = patches->sizes;
  ReturnBatchedLikeSelf(
      call, self,
      Reshaped(call, patches,
               {sizes[0], sizes.Product(1, 4), sizes.Product(4)}));
}

void ColumnsToImage(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOutputSize, kKernelSize);
  Tensor* const self = BatchedSelf(call, 3);
  const Patching p =
      ReadPatching(call, kKernelSize, ReadPair(call, kOutputSize, 0));
  const int64_t area = p.kernel.Product();
  if (!call.ok() || !call.Check(self->sizes[1] % area == 0 &&
                                    self->sizes[2] == p.count.Product(),
                                "shape {} does not hold {} patches of {}",
                                self->sizes, p.count, p.kernel)) {
    return;
  }
  const DType compute = ComputeType(self->dtype);
  Tensor* const canvas =
      NewCanvas(call, p, compute, self->sizes[0], self->sizes[1] / area);
  // Patches overlap, which the scatter kernels allow.
  const Selection patches = {PatchesIn(call, p, canvas),
                             Fill(call, call.NewTensor(DType::kInt64, {}), 0)};
  ScatterInto(
      call, kernels::kScatterAdd, patches,
      Reshaped(call, Convert(call, self, compute), patches.base->sizes));
  ReturnBatchedLikeSelf(call, self,
                        Dense(call, ImageIn(call, p, canvas), self->dtype));
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(ImageToColumns),
     DTypeRule::kNone,
     {},
     "aten::im2col(Tensor self, int[2] kernel_size, int[2] dilation, int[2] "
     "padding, int[2] stride) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(ColumnsToImage),
     DTypeRule::kFirst,
     {&kernels::kScatterAdd},
     "aten::col2im(Tensor self, int[2] output_size, int[2] kernel_size, int[2] "
     "dilation, int[2] padding, int[2] stride) -> Tensor",
     kContinuous},
};
WHITTLE_OPERATOR_FAMILY(im2col, kOperators);

}  // namespace whittle::ops
