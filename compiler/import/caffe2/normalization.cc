// Normalizations, and the other operators with a value for each channel.

#include "compiler/import/caffe2/operators.h"

namespace whittle::compiler::caffe2 {
namespace {

using core::Value;

constexpr float kEpsilon = 1e-5F;
constexpr double kMomentum = 0.1;  // Only training would use it.

Var* Vector(Call& call, int i) {
  return FlattenFrom(call, call.input(i), 0).var;
}

void SpatialBn(Call& call) {
  if (!call.Flag("is_test"))
    return call.Lacks("its training mode; export the net with is_test=1");
  const Blob image = call.Image(0);
  call.Return(image.With(call.Emit(
      "aten::batch_norm", {image.var, Vector(call, 1), Vector(call, 2),
                           Vector(call, 3), Vector(call, 4), false, kMomentum,
                           call.Real("epsilon", kEpsilon), false})));
}

void InstanceNorm(Call& call) {
  const Blob image = call.Image(0);
  call.Return(image.With(
      call.Emit("aten::instance_norm",
                {image.var, Vector(call, 1), Vector(call, 2), Value(), Value(),
                 true, kMomentum, call.Real("epsilon", kEpsilon), false})));
}

void GroupNorm(Call& call) {
  const Blob image = call.Image(0);
  call.Return(image.With(call.Emit(
      "aten::group_norm", {image.var, call.Int("group", 32), Vector(call, 1),
                           Vector(call, 2), call.Real("epsilon", kEpsilon)})));
}

// Gives the result of an operator on the rows of `whole` the shape of that.
Blob Unflatten(Call& call, Var* result, const Blob& rows, const Blob& whole) {
  if (rows.var == whole.var) return whole.With(result);
  return whole.With(call.Emit("aten::reshape_as", {result, whole.var}));
}

void LayerNorm(Call& call) {
  const bool is_affine = call.Flag("elementwise_affine");
  if (is_affine && call.input_count() != 3)
    return call.Fail("it has too few inputs");
  const Blob whole = call.Plain(0);
  const Blob rows = FlattenFrom(call, whole, call.Int("axis", 1));
  const double epsilon = call.Real("epsilon", kEpsilon);
  Var* const none = call.builder().None();
  Var* const result =
      call.Emit("aten::layer_norm",
                {rows.var, call.List("List[int]", {call.Size(rows.var, -1)}),
                 is_affine ? Vector(call, 1) : none,
                 is_affine ? Vector(call, 2) : none, epsilon});
  call.Return(Unflatten(call, result, rows, whole));
  const Value last = IntListOf({-1});
  call.Return(rows.With(call.Emit("aten::mean.dim", {rows.var, last, true})));
  Var* const variance =
      call.Emit("aten::var.dim", {rows.var, last, false, true});
  call.Return(rows.With(call.Emit(
      "aten::sqrt", {call.Emit("aten::add.Scalar", {variance, epsilon})})));
}

void Softmax(Call& call) {
  const Blob whole = call.Dequantize(call.Plain(0));
  const Blob rows = FlattenFrom(call, whole, call.Int("axis", 1));
  call.Return(Unflatten(call, call.Emit("aten::softmax.int", {rows.var, -1}),
                        rows, whole));
}

// A pooling over (channels, pixels) averages the squares of nearby channels.
void Lrn(Call& call) {
  const int64_t size = call.Int("size", 0);
  if (size < 1 || size % 2 == 0) return call.Fail("its size must be odd");
  const Blob image = call.Image(0, 4);
  Var* const squares = call.Emit("aten::mul.Tensor", {image.var, image.var});
  Var* scale = call.Emit(
      "aten::avg_pool2d",
      {call.Emit("aten::flatten.using_ints", {squares, 2}),
       IntListOf({size, 1}), IntListOf({1, 1}), IntListOf({size / 2, 0})});
  scale = call.Emit("aten::reshape_as", {scale, image.var});
  scale = call.Emit("aten::mul.Scalar", {scale, call.Real("alpha", 0)});
  scale = call.Emit("aten::add.Scalar", {scale, call.Real("bias", 1)});
  Var* const factor =
      call.Emit("aten::pow.Tensor_Scalar", {scale, -call.Real("beta", 0)});
  call.Return(image.With(call.Emit("aten::mul.Tensor", {image.var, factor})));
  call.Return(image.With(scale));
}

void Normalize(Call& call) {
  constexpr double kLeastNorm = 1e-12;
  const Blob x = call.Plain(0);
  Var* const norm = call.Emit("aten::linalg_vector_norm",
                              {x.var, call.op().type() == "NormalizeL1" ? 1 : 2,
                               IntListOf({call.Int("axis", -1)}), true});
  call.Return(x.With(
      call.Emit("aten::div.Tensor",
                {x.var, call.Emit("aten::clamp_min", {norm, kLeastNorm})})));
}

void PRelu(Call& call) {
  const Blob image = call.Image(0);
  call.Return(
      image.With(call.Emit("aten::prelu", {image.var, Vector(call, 1)})));
}

// Calls `first` with input 1 and then `second` with input 2, channel by
// channel.
void ByChannel(Call& call, const char* first, const char* second) {
  const int rank = call.input(0).rank < 2 ? 4 : call.input(0).rank;
  const Blob image = call.Image(0, rank);
  Ints shape(rank - 1, 1);
  shape[0] = -1;
  const auto channels = [&](int i) {
    return call.Fold("aten::reshape", {call.Plain(i).var, IntListOf(shape)});
  };
  call.Return(image.With(call.Emit(
      second, {call.Emit(first, {image.var, channels(1)}), channels(2)})));
}

void AffineChannel(Call& call) {
  ByChannel(call, "aten::mul.Tensor", "aten::add.Tensor");
}

void NormalizePlanarYuv(Call& call) {
  ByChannel(call, "aten::sub.Tensor", "aten::div.Tensor");
}

void ElementwiseLinear(Call& call) {
  const Blob whole = call.Plain(0);
  const Blob rows = FlattenFrom(call, whole, call.Int("axis", 1));
  Var* const scaled =
      call.Emit("aten::mul.Tensor", {rows.var, Vector(call, 1)});
  call.Return(
      Unflatten(call, call.Emit("aten::add.Tensor", {scaled, Vector(call, 2)}),
                rows, whole));
}

constexpr Operator kOperators[] = {
    {"SpatialBN SpatialBNRelu", SpatialBn, 5, 5, true},
    {"InstanceNorm", InstanceNorm, 3, 3, true},
    {"GroupNorm", GroupNorm, 3, 3, true},
    {"LayerNorm", LayerNorm, 1, 3, true},
    {"Softmax Int8Softmax", Softmax},
    {"LRN", Lrn},
    {"Normalize NormalizeL1", Normalize},
    {"PRelu", PRelu, 2, 2, true},
    {"AffineChannel", AffineChannel, 3, 3, true},
    {"NormalizePlanarYUV", NormalizePlanarYuv, 3, 3, true},
    {"ElementwiseLinear", ElementwiseLinear, 3, 3, true},
};

}  // namespace

std::span<const Operator> NormalizationOperators() { return kOperators; }

}  // namespace whittle::compiler::caffe2
