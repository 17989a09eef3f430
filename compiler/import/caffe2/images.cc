// Operators that pad, resize, crop or convert images.

#include <string>
#include <vector>

#include "compiler/import/caffe2/operators.h"
#include "compiler/import/caffe2/window.h"

namespace whittle::compiler::caffe2 {
namespace {

using core::Value;

constexpr int64_t kColors = 3;

void PadImage(Call& call) {
  Ints sides = PaddingArgument(call);
  if (sides.empty()) sides.assign(4, 0);
  const std::string mode = call.Text("mode", "constant");
  if (sides.size() != 4) return call.Fail("it needs four pads");
  const Blob image = call.Image(0, 4);
  const Value padding = IntListOf({sides[1], sides[3], sides[0], sides[2]});
  if (mode == "constant") {
    return call.Return(image.With(call.Emit(
        "aten::constant_pad_nd", {image.var, padding, call.Real("value", 0)})));
  }
  if (mode != "reflect" && mode != "edge")
    return call.Fail("its mode is not constant, reflect or edge");
  call.Return(image.With(call.Emit(
      mode == "edge" ? "aten::replication_pad2d" : "aten::reflection_pad2d",
      {image.var, padding})));
}

// Caffe2 multiplies a size by its scale in float32, and rounds that down.
Var* ScaledSize(Call& call, Var* image, int dim, double scale) {
  constexpr double kRounding = 1 + 0x1p-24;
  return call.Emit("aten::Int.float",
                   {call.Emit("aten::mul.int_float",
                              {call.Size(image, dim), scale * kRounding})});
}

void Resize(Call& call) {
  const std::vector<double> scales =
      call.input_count() == 2 ? call.Numbers(1)
                              : std::vector{call.Real("height_scale", 1),
                                            call.Real("width_scale", 1)};
  if (scales.size() != 2 || !(scales[0] > 0 && scales[1] > 0))
    return call.Fail("it needs two scales above 0");
  Blob image = call.input(0);
  if (call.is_int8() && !call.Has("order")) {
    // Int8ResizeNearest is always NHWC.
    if (!image.channels_moved)
      image.var = call.Fold("aten::movedim.int", {image.var, -1, 1});
    image.channels_moved = true;
  } else {
    image = call.Image(0, 4);
  }
  if (call.Has("output_size")) return call.Lacks("its argument output_size");
  Var* const size =
      call.List("List[int]", {ScaledSize(call, image.var, 2, scales[0]),
                              ScaledSize(call, image.var, 3, scales[1])});
  call.Return(image.With(
      call.op().type() == "UpsampleBilinear"
          ? call.Emit("aten::upsample_bilinear2d", {image.var, size, true})
          : call.Emit("aten::upsample_nearest2d",
                      {image.var, size, scales[0], scales[1]})));
}

void ChannelShuffle(Call& call) {
  const Blob image = call.Image(0);
  call.Return(image.With(
      call.Emit("aten::channel_shuffle", {image.var, call.Int("group", 1)})));
}

void RegionsOfInterest(Call& call) {
  const Blob image = call.Image(0, 4);
  std::vector<Operand> operands = {
      image.var, call.Plain(1).var, call.Real("spatial_scale", 1),
      call.Int("pooled_h", 1), call.Int("pooled_w", 1)};
  const bool aligns = call.op().type() == "RoIAlign";
  if (aligns) {
    operands.insert(operands.end(),
                    {call.Int("sampling_ratio", -1), call.Flag("aligned")});
  }
  call.Return(image.With(call.Emit(
      aligns ? "torchvision::roi_align" : "torchvision::roi_pool", operands)));
}

// A short run of noise, which is the same for every frame, repeats over the
// colours of the pixels.
Var* StylizerNoise(Call& call, Var* pixels, double deviation) {
  const int64_t period = call.Int("noise_size", 491);
  if (period < 1) call.Fail("its noise_size must be above 0");
  Var* const zero = call.Fold("aten::full", {IntListOf({period}), 0.0});
  Var* const run = call.Fold("aten::normal_functional", {zero, 0.0, deviation});
  Var* const height = call.Size(pixels, 1);
  Var* const width = call.Size(pixels, 2);
  Var* const count = call.Emit(
      "aten::mul.int", {call.Emit("aten::mul.int", {height, width}), kColors});
  Var* const runs = call.Emit(
      "aten::add.int", {call.Emit("aten::floordiv.int", {count, period}), 1});
  Var* const noise =
      call.Emit("aten::repeat", {run, call.List("List[int]", {runs})});
  return call.Emit("aten::reshape",
                   {call.Emit("aten::slice.Tensor", {noise, 0, 0, count}),
                    call.List("List[int]", {height, width, kColors})});
}

// From NHWC bytes of blue, green, red and alpha to NCHW floats.
void StylizerPreprocess(Call& call) {
  Var* pixels =
      call.Emit("aten::slice.Tensor", {call.Plain(0).var, 3, 0, kColors});
  pixels = call.Emit("aten::sub.Tensor",
                     {pixels, FlattenFrom(call, call.input(1), 0).var});
  if (const double deviation = call.Real("noise_std", 10); deviation != 0) {
    pixels = call.Emit("aten::add.Tensor",
                       {pixels, StylizerNoise(call, pixels, deviation)});
  }
  call.Return(
      {call.Emit("aten::permute", {pixels, IntListOf({0, 3, 1, 2})}), 4});
}

void StylizerDeprocess(Call& call) {
  Var* pixels =
      call.Emit("aten::permute", {call.Plain(0).var, IntListOf({0, 2, 3, 1})});
  pixels = call.Emit("aten::add.Tensor",
                     {pixels, FlattenFrom(call, call.input(1), 0).var});
  pixels = call.Emit("aten::clamp", {pixels, 0, UINT8_MAX});
  pixels = call.Emit("aten::to.dtype", {pixels, DTypeValue(DType::kUInt8)});
  call.Return({call.Emit("aten::constant_pad_nd",
                         {pixels, IntListOf({0, 1}), UINT8_MAX}),
               4});
}

constexpr Operator kOperators[] = {
    {"PadImage", PadImage},
    {"ResizeNearest UpsampleBilinear", Resize, 1, 2},
    {"Int8ResizeNearest", Resize},
    {"ChannelShuffle Int8ChannelShuffle", ChannelShuffle},
    {"RoIAlign RoIPool", RegionsOfInterest, 2},
    {"PackedInt8BGRANHWCToNCHWCStylizerPreprocess", StylizerPreprocess, 2, 2,
     true},
    {"BRGNCHWCToPackedInt8BGRAStylizerDeprocess", StylizerDeprocess, 2, 2,
     true},
};

}  // namespace

std::span<const Operator> ImageOperators() { return kOperators; }

}  // namespace whittle::compiler::caffe2
