// Convolutions, matrix products and pooling.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "compiler/import/caffe2/operators.h"
#include "compiler/import/caffe2/window.h"

namespace whittle::compiler::caffe2 {
namespace {

using core::Value;

// Pads a quantized image before it is dequantized, which keeps the pattern that
// becomes an integer kernel.
Blob PadWithZeros(Call& call, const Blob& image, Var* padding) {
  return image.With(call.Emit(
      "aten::constant_pad_nd",
      {image.var, padding,
       image.quantization ? image.quantization->zero_point : int64_t{0}}));
}

// Caffe2 adds an Int8 bias straight to the sums of products, so its own scale
// does not count.
Var* Bias(Call& call) {
  if (call.input_count() < 3) return call.builder().None();
  Var* const bias = FlattenFrom(call, call.input(2), 0).var;
  if (!call.is_int8()) return bias;
  const double scale =
      call.input(0).quantization->scale * call.input(1).quantization->scale;
  return call.Fold("aten::mul.Scalar", {bias, scale});
}

std::optional<Window> ReadConvolutionWindow(Call& call) {
  std::optional<Window> window = ReadWindow(call);
  if (!window) return std::nullopt;
  const core::Tensor* const weight = call.Image(1, window->rank() + 2).tensor();
  if (call.status().ok() && weight != nullptr &&
      Ints(weight->sizes.begin() + 2, weight->sizes.end()) != window->kernel)
    call.Fail("its kernel is not the size of its weight");
  if (!call.status().ok()) return std::nullopt;
  return window;
}

void Conv(Call& call) {
  std::optional<Window> window = ReadConvolutionWindow(call);
  if (!window) return;
  Blob image = call.Image(0, window->rank() + 2);
  if (!window->is_symmetric()) {
    image = PadWithZeros(call, image, PaddingList(call, *window, image.var));
    window->head.assign(window->rank(), 0);
  }
  image = call.Dequantize(image);
  call.Return(image.With(
      call.Emit(window->OperatorName("conv"),
                {image.var, call.Dequantize(call.Image(1)).var, Bias(call),
                 IntListOf(window->stride), IntListOf(window->head),
                 IntListOf(window->dilation), call.Int("group", 1)})));
}

void ConvTranspose(Call& call) {
  const std::optional<Window> window = ReadConvolutionWindow(call);
  if (!window) return;
  Ints extra = SpatialArgument(call, "adj");
  if (extra.empty()) extra = {0, 0};
  if (window->rank() != 2 || extra.size() != 2)
    return call.Fail("it must have two spatial dimensions");
  // PyTorch crops both sides alike, and then adds less than a stride to the
  // end. Any more takes rows of zeros in the input, and any less a crop.
  Ints rows(4, 0);
  Ints crop(4, 0);
  for (int i = 0; i < 2; ++i) {
    const int64_t wanted = extra[i] + window->head[i] - window->tail[i];
    const int64_t more = std::max<int64_t>(wanted, 0);
    crop[3 - 2 * i] = wanted - more;
    rows[3 - 2 * i] = more / window->stride[i];
    extra[i] = more % window->stride[i];
  }
  Blob image = call.Image(0, 4);
  if (rows != Ints(4, 0))
    image = PadWithZeros(call, image, call.builder().IntList(rows));
  image = call.Dequantize(image);
  Var* result =
      call.Emit("aten::conv_transpose2d.input",
                {image.var, call.Dequantize(call.Image(1)).var, Bias(call),
                 IntListOf(window->stride), IntListOf(window->head),
                 IntListOf(extra), call.Int("group", 1)});
  if (crop != Ints(4, 0))
    result = call.Emit("aten::constant_pad_nd", {result, IntListOf(crop)});
  call.Return(image.With(result));
}

void FullyConnected(Call& call) {
  const Blob rows =
      call.Dequantize(FlattenFrom(call, call.input(0), call.Int("axis", 1)));
  Blob weight = AsMatrix(call, call.input(1), call.Int("axis_w", 1));
  if (call.op().type() == "FCTransposed")
    weight.var = call.Fold("aten::t", {weight.var});
  call.Return(rows.With(call.Emit(
      "aten::linear", {rows.var, call.Dequantize(weight).var, Bias(call)})));
}

void MatMul(Call& call) {
  const bool is_batched = call.op().type() == "BatchMatMul";
  const auto operand = [&](int i, const std::string& letter) {
    const Blob blob = is_batched ? call.Plain(i)
                                 : AsMatrix(call, call.input(i),
                                            call.Int("axis_" + letter, 1));
    if (!call.Flag("trans_" + letter) || blob.rank == 1) return blob.var;
    return call.Fold("aten::transpose.int", {blob.var, -2, -1});
  };
  call.Return({call.Emit("aten::matmul", {operand(0, "a"), operand(1, "b")}),
               is_batched ? kUnknownRank : 2});
}

// Whether PyTorch's pooling can add the padding itself.
bool PadsNatively(const Window& window) {
  for (int i = 0; i < window.rank(); ++i) {
    if (window.head[i] > window.kernel[i] / 2) return false;
  }
  return window.is_symmetric() || window.rounds_up;
}

// With the dimensions to pool, which are all after the channels.
std::pair<Blob, Value> WholeImage(Call& call) {
  int64_t rank = call.input(0).rank;
  if (rank == kUnknownRank) {
    const size_t dimensions = SpatialArgument(call, "kernel").size();
    rank = dimensions == 1 || dimensions == 3 ? 2 + dimensions : 4;
  }
  if (rank < 3) call.Fail("its input has no spatial dimension");
  Ints dims(std::max<int64_t>(rank - 2, 0));
  std::iota(dims.begin(), dims.end(), 2);
  return {call.Image(0, static_cast<int>(rank)), IntListOf(dims)};
}

void MaxPool(Call& call) {
  if (call.Flag("global_pooling")) {
    const auto [image, dims] = WholeImage(call);
    return call.Return(
        image.With(call.Emit("aten::amax", {image.var, dims, true})));
  }
  const std::optional<Window> window = ReadWindow(call);
  if (!window) return;
  const Blob image = call.Image(0, window->rank() + 2);
  const bool is_native = PadsNatively(*window);
  Var* const padded =
      is_native ? image.var
                : call.Emit("aten::constant_pad_nd",
                            {image.var, PaddingList(call, *window, image.var),
                             image.quantization ? 0.0 : -HUGE_VAL});
  call.Return(image.With(call.Emit(
      window->OperatorName("max_pool"),
      {padded, IntListOf(window->kernel), IntListOf(window->stride),
       IntListOf(is_native ? window->head : Ints(window->rank(), 0)),
       IntListOf(window->dilation), is_native && window->rounds_up})));
}

void AveragePool(Call& call) {
  if (call.Flag("global_pooling")) {
    const auto [whole, dims] = WholeImage(call);
    const Blob image = call.Dequantize(whole);
    return call.Return(
        image.With(image.rank == 4
                       ? call.Emit("aten::adaptive_avg_pool2d",
                                   {image.var, IntListOf({1, 1})})
                       : call.Emit("aten::mean.dim", {image.var, dims, true})));
  }
  const std::optional<Window> window = ReadWindow(call);
  if (!window) return;
  const Blob image = call.Dequantize(call.Image(0, window->rank() + 2));
  // QNNPACK, the default for Int8 operators, always counts the padding.
  const bool counts_padding = call.is_int8()
                                  ? !call.op().engine().starts_with("DNNLOWP")
                                  : call.Flag("count_include_pad");
  const auto pool = [&](Var* input, const Ints& padding, bool ceil_mode) {
    return call.Emit(
        window->OperatorName("avg_pool"),
        {input, IntListOf(window->kernel), IntListOf(window->stride),
         IntListOf(padding), ceil_mode, counts_padding});
  };
  // PyTorch never counts what ceil_mode adds.
  if (PadsNatively(*window) && !(window->rounds_up && counts_padding))
    return call.Return(
        image.With(pool(image.var, window->head, window->rounds_up)));

  Var* const padding = PaddingList(call, *window, image.var);
  const auto pad_and_pool = [&](Var* input) {
    return pool(call.Emit("aten::constant_pad_nd", {input, padding}),
                Ints(window->rank(), 0), false);
  };
  Var* average = pad_and_pool(image.var);
  if (!counts_padding) {
    Var* const plane = call.Emit("aten::slice.Tensor", {image.var, 1, 0, 1});
    Var* const share = pad_and_pool(call.Emit("aten::ones_like", {plane}));
    average = call.Emit("aten::div.Tensor", {average, share});
  }
  call.Return(image.With(average));
}

constexpr Operator kOperators[] = {
    {"Conv Conv1D Conv2D Conv3D ConvRelu Int8Conv Int8ConvRelu", Conv, 2, 3,
     true},
    {"ConvTranspose Int8ConvTranspose", ConvTranspose, 2, 3, true},
    {"FC FCTransposed Int8FC", FullyConnected, 3, 3, true},
    {"MatMul BatchMatMul", MatMul, 2},
    {"MaxPool MaxPool1D MaxPool2D MaxPool3D Int8MaxPool Int8MaxPoolRelu",
     MaxPool},
    {"AveragePool AveragePool1D AveragePool2D AveragePool3D Int8AveragePool "
     "Int8AveragePoolRelu",
     AveragePool},
};

}  // namespace

std::span<const Operator> LayerOperators() { return kOperators; }

}  // namespace whittle::compiler::caffe2
