// torch.nn.functional.grid_sample and affine_grid.

#include "runtime/kernels/nn/grid_sample.h"

#include <cstdint>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {
namespace {

// `image` is [N, C, H, W] or [N, C, D, H, W].
kernels::GridParams ParamsForImage(OperatorCall& call, const Dims& image,
                                   bool align_corners) {
  WHITTLE_ARGUMENTS(kInput);
  kernels::GridParams params = {.batch = image[0],
                                .axes = image.rank() - 2,
                                .align_corners = align_corners};
  bool valid = params.axes == 2 || params.axes == 3;
  for (int axis = 0; valid && axis < params.axes; ++axis) {
    params.sizes[axis] = image[image.rank() - 1 - axis];
    valid = params.sizes[axis] > 0;
  }
  const DType dtype = call.tensor(kInput)->dtype;
  call.Check(valid && IsFloating(dtype), "cannot sample a {} image of shape {}",
             dtype, image);
  return params;
}

}  // namespace

void GridSampler(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kGrid, kInterpolationMode, kPaddingMode,
                    kAlignCorners);
  Tensor* const input = call.tensor(kInput);
  Tensor* const grid = call.tensor(kGrid);
  kernels::GridParams params =
      ParamsForImage(call, input->sizes, call.flag(kAlignCorners));
  const int last = input->rank() - 1;
  const int64_t interpolation = call.integer(kInterpolationMode);
  const int64_t padding = call.integer(kPaddingMode);
  call.Check(grid->rank() == input->rank() && grid->sizes[0] == params.batch &&
                 grid->sizes[last] == params.axes,
             "a grid of shape {} does not fit an input of shape {}",
             grid->sizes, input->sizes);
  if (!call.Check(interpolation >= 0 &&
                      interpolation <= (params.axes == 2 ? 2 : 1) &&
                      padding >= 0 && padding <= 2,
                  "interpolation mode {} with padding mode {} is not supported",
                  interpolation, padding)) {
    return;
  }
  params.channels = input->sizes[1];
  params.points = params.channels > 0 ? grid->sizes.Product(1, last) : 0;
  params.interpolation = static_cast<kernels::GridInterpolation>(interpolation);
  params.padding = static_cast<kernels::GridPadding>(padding);

  Dims sizes = grid->sizes;
  sizes.Erase(last);
  sizes.Insert(1, params.channels);
  const DType dtype = ComputeType(input->dtype);
  Tensor* const out = call.NewTensor(dtype, sizes);
  call.Launch(kernels::kGridSample, dtype, params, {out},
              {Dense(call, input, dtype), Dense(call, grid, dtype)});
  call.Return(Convert(call, out, input->dtype));
}

void AffineGridGenerator(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kTheta, kSize, kAlignCorners);
  Tensor* const theta = call.tensor(kTheta);
  Dims sizes = call.dims(kSize);
  kernels::GridParams params =
      ParamsForImage(call, sizes, call.flag(kAlignCorners));
  if (!call.Check(
          theta->sizes == Dims{params.batch, params.axes, params.axes + 1},
          "matrices of shape {} do not fit an image of shape {}", theta->sizes,
          sizes)) {
    return;
  }
  params.points = sizes.Product(2);
  sizes.Erase(1);
  sizes.Append(params.axes);
  const DType dtype = ComputeType(theta->dtype);
  Tensor* const out = call.NewTensor(dtype, sizes);
  call.Launch(kernels::kAffineGrid, dtype, params, {out},
              {Dense(call, theta, dtype)});
  call.Return(Convert(call, out, theta->dtype));
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(GridSampler),
     DTypeRule::kFirst,
     {&kernels::kGridSample},
     "aten::grid_sampler(Tensor input, Tensor grid, int interpolation_mode, "
     "int padding_mode, bool align_corners) -> Tensor;"
     "aten::grid_sampler_2d(Tensor input, Tensor grid, int interpolation_mode, "
     "int padding_mode, bool align_corners) -> Tensor;"
     "aten::grid_sampler_3d(Tensor input, Tensor grid, int interpolation_mode, "
     "int padding_mode, bool align_corners) -> Tensor",
     kContinuous,
     {.steps_in = "grid"}},
    {WHITTLE_FUNCTION(AffineGridGenerator),
     DTypeRule::kFirst,
     {&kernels::kAffineGrid},
     "aten::affine_grid_generator(Tensor theta, int[] size, bool "
     "align_corners) -> Tensor",
     kContinuous},
};
WHITTLE_OPERATOR_FAMILY(grid_sample, kOperators);

}  // namespace whittle::ops
