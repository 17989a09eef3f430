#include "compiler/aot/lean_launches.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/aot/lean.h"
#include "runtime/kernels/quantized/decomposed.h"
#include "runtime/kernels/quantized/integer_layers.h"

namespace whittle::aot {
namespace {

using kernels::LeanLayerParams;
using Operands = std::vector<std::optional<View>>;
using Place = Buffer::Place;

// The lean kernels count in 32 bits. This leaves room for strides and padding.
constexpr int64_t kMostCount = 1 << 28;

template <typename Params>
Params ParamsOf(const Launch& launch, const kernels::Kernel<Params>& /*of*/) {
  Params params;
  std::memcpy(&params, launch.params.data(), sizeof(params));
  return params;
}

template <typename T>
std::string BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

int32_t Int32(int64_t number) { return static_cast<int32_t>(number); }

bool IsByte(DType dtype) {
  return dtype == DType::kInt8 || dtype == DType::kUInt8;
}

LeanLayerParams::Axis LeanAxis(const kernels::WindowAxis& axis) {
  return {Int32(axis.input),  Int32(axis.output),  Int32(axis.kernel),
          Int32(axis.stride), Int32(axis.padding), Int32(axis.dilation)};
}

bool FitsLeanLayer(const kernels::LayerShape& shape) {
  const auto& [deep, down, across] = shape.window.axes;
  const auto span = [](const kernels::WindowAxis& axis) {
    return static_cast<double>(axis.input + 2 * axis.padding + axis.stride +
                               axis.dilation);
  };
  return shape.transposed == 0 && deep.input == 1 && deep.output == 1 &&
         deep.kernel == 1 && deep.padding == 0 &&
         span(down) * span(across) *
                 static_cast<double>(shape.groups * shape.group_inputs) <
             kMostCount;
}

// Takes the weights out of their panels. Returns them with their terms, and
// sets the parameters that describe them.
std::string Unpack(const kernels::LayerShape& shape, const char* packed,
                   const char* biases, LeanLayerParams& params) {
  constexpr int64_t kWidth = kernels::kQuantizedPanelWidth;
  const bool channelwise = shape.channelwise();
  const int64_t depth = shape.depth();
  const int64_t outputs = params.outputs();
  const int64_t in_group = channelwise ? outputs : shape.group_outputs;
  std::string weights(outputs * depth, '\0');
  std::string scales;
  std::string zeros;
  for (int64_t output = 0; output < outputs; ++output) {
    const int64_t lane = output % in_group % kWidth;
    const kernels::QuantizedPanel& panel = *kernels::PanelAt(
        packed, depth,
        output / in_group * kernels::DivideUp(in_group, kWidth) +
            output % in_group / kWidth);
    for (int64_t i = 0; i < depth; ++i) {
      weights[channelwise ? i * outputs + output : output * depth + i] =
          panel.weights()[(i & ~3) * kWidth + 4 * lane + (i & 3)];
    }
    scales += BytesOf(panel.scales[lane]);
    zeros += BytesOf(panel.zero_points[lane]);
    params.has_weight_zeros |= panel.zero_points[lane] != 0 ? 1 : 0;
  }
  if (channelwise && std::string_view(weights).ends_with(std::string_view(
                         weights.data(), weights.size() - outputs))) {
    weights.resize(outputs);
  } else {
    params.tap_step = Int32(outputs);
  }
  weights.resize((weights.size() + 3) & ~size_t{3});
  params.terms_offset = Int32(std::ssize(weights));
  return weights + scales + std::string(biases, scales.size()) +
         (params.has_weight_zeros != 0 ? zeros : "");
}

class Rewriter {
 public:
  explicit Rewriter(Launches& model) : model_(model) {}

  void Rewrite(Launch& launch) {
    const uint32_t id = launch.kernel_id;
    const bool is_float = launch.dtype == DType::kFloat32;
    if (id == kernels::kIntegerLinear.id ||
        id == kernels::kIntegerConvolution.id)
      RewriteIntegerLayer(launch);
    if (id == kernels::kDecomposedQuantize.id) RewriteQuantize(launch);
    if (id == kernels::kDecomposedDequantize.id && is_float)
      RewriteDequantize(launch);
    if (id == kernels::kMatMul.id && is_float)
      DropScratch(launch, kernels::kLeanMatMul);
    if (id == kernels::kConvolution.id && is_float)
      DropScratch(launch, kernels::kLeanConvolution);
  }

 private:
  void Replace(Launch& launch, const kernels::KernelInfo& kernel,
               std::string params, Operands operands) {
    launch.kernel_id = kernel.id;
    launch.complaint = nullptr;
    launch.params = model_.added_bytes.emplace_back(std::move(params));
    launch.operands = model_.added_operands.emplace_back(std::move(operands));
  }

  void DropScratch(Launch& launch, const kernels::KernelInfo& kernel) {
    Operands operands(launch.operands.begin(), launch.operands.end());
    operands[1].reset();
    Replace(launch, kernel, {launch.params.data(), launch.params.size()},
            std::move(operands));
  }

  View Add(const Buffer& buffer) {
    model_.buffers.push_back(buffer);
    return {Int32(std::ssize(model_.buffers) - 1), DType::kUInt8, 0,
            core::Dims{buffer.size}, core::Dims{1}};
  }

  // Null unless the operand is a weight.
  const char* ConstantBytes(const std::optional<View>& view) const {
    const Buffer& buffer = model_.buffers[view->buffer];
    return buffer.place == Place::kWeights ? buffer.final.data() + view->offset
                                           : nullptr;
  }

  // Whether it has no operand from `first` on, and all are small enough.
  bool EndsAt(const Launch& launch, size_t first) const {
    for (size_t i = 0; const std::optional<View>& view : launch.operands) {
      if (view &&
          (i >= first || model_.buffers[view->buffer].size > kMostCount))
        return false;
      ++i;
    }
    return true;
  }

  void RewriteIntegerLayer(Launch& launch) {
    enum { kOut, kScratch, kInput, kWeights, kBias, kScales };
    const auto old = ParamsOf(launch, kernels::kIntegerLinear);
    const kernels::LayerShape& shape = old.shape;
    const char* const packed = ConstantBytes(launch.operands[kWeights]);
    const char* const biases = ConstantBytes(launch.operands[kBias]);
    if (!EndsAt(launch, kScales) || !FitsLeanLayer(shape) ||
        packed == nullptr || biases == nullptr)
      return;
    const int32_t flip = shape.type == kernels::IntegerType::kUInt8 ? 128 : 0;
    const bool planar = shape.planar != 0;
    LeanLayerParams params = {
        .down = LeanAxis(shape.window.axes[1]),
        .across = LeanAxis(shape.window.axes[2]),
        .batch = Int32(shape.batch),
        .groups = Int32(shape.groups),
        .group_inputs = Int32(shape.group_inputs),
        .group_outputs = Int32(shape.group_outputs),
        .pixel_step = planar ? 1 : Int32(shape.groups * shape.group_inputs),
        .channel_step = planar ? Int32(shape.window.inputs()) : 1,
        .flip = flip,
        .zero_point = old.zero_point - flip,
        .scale = old.scale,
        .output = old.output};
    const std::string& weights =
        model_.added_bytes.emplace_back(Unpack(shape, packed, biases, params));
    Operands operands = {launch.operands[kOut], std::nullopt,
                         launch.operands[kInput],
                         Add({.size = std::ssize(weights),
                              .final = weights,
                              .place = Place::kWeights})};
    if (!shape.channelwise()) {
      operands[kScratch] =
          Add({.size = params.scratch_bytes(), .place = Place::kArena});
    }
    Replace(launch,
            shape.channelwise() ? kernels::kLeanIntegerDepthwise
                                : kernels::kLeanIntegerLayer,
            BytesOf(params), std::move(operands));
  }

  // Whether one whole zero point serves all the bytes.
  static bool IsPlain(const kernels::DecomposedParams& params) {
    return IsByte(params.dtype) && params.zero_point >= INT8_MIN &&
           params.zero_point <= UINT8_MAX &&
           params.zero_point == static_cast<int32_t>(params.zero_point);
  }
  static int32_t CountOf(const kernels::DecomposedParams& params) {
    const auto [outer, channels, inner] = params.lanes;
    return Int32(outer * channels * inner);
  }

  void RewriteQuantize(Launch& launch) {
    enum { kOut, kMask, kReals, kScales };
    const auto old = ParamsOf(launch, kernels::kDecomposedQuantize);
    if (!EndsAt(launch, kScales) || launch.operands[kMask] || !IsPlain(old) ||
        old.keeps_float64 || (old.shifts_first && old.zero_point != 0))
      return;
    const kernels::LeanQuantizeParams params = {
        CountOf(old),
        {static_cast<float>(old.least - old.zero_point),
         static_cast<float>(old.greatest - old.zero_point),
         static_cast<float>(1 / old.scale),
         static_cast<int32_t>(old.zero_point)}};
    Replace(launch, kernels::kLeanQuantize, BytesOf(params),
            {launch.operands[kOut], launch.operands[kReals]});
    launch.output_count = 1;
  }

  void RewriteDequantize(Launch& launch) {
    enum { kOut, kBytes, kScales };
    const auto old = ParamsOf(launch, kernels::kDecomposedDequantize);
    if (!EndsAt(launch, kScales) || !IsPlain(old)) return;
    const int32_t flip = old.dtype == DType::kUInt8 ? 128 : 0;
    const kernels::LeanDequantizeParams params = {
        CountOf(old), flip, static_cast<int32_t>(old.zero_point) - flip,
        static_cast<float>(old.scale)};
    Replace(launch, kernels::kLeanDequantize, BytesOf(params),
            {launch.operands[kOut], launch.operands[kBytes]});
  }

  Launches& model_;
};

}  // namespace

absl::Status UseLeanKernels(Launches& model) {
  Rewriter rewriter(model);
  for (Launch& launch : model.launches) {
    if (std::string_view(launch.operator_name)
            .starts_with("whittle::packed_")) {
      return absl::InvalidArgumentError(
          "its float32 layers are already packed for speed; to optimise for "
          "memory, compile the original model, or one that was optimised "
          "without pack_layers");
    }
    rewriter.Rewrite(launch);
  }
  return absl::OkStatus();
}

}  // namespace whittle::aot
