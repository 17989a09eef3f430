// Turns a convolution, linear layer or addition whose inputs are dequantized
// into one operator on the integers. That takes in the bias, the clamps and the
// quantizer which follow, even beyond views.

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "catalog/catalog.h"
#include "compiler/graph/print.h"
#include "compiler/passes/integer_averages.h"
#include "compiler/passes/layer.h"
#include "compiler/passes/layout_freedom.h"
#include "compiler/passes/quantized_values.h"
#include "compiler/passes/quantized_weight.h"

namespace whittle::compiler {
namespace {

using core::Value;

bool IsOne(const Var* var) {
  return var->constant() != nullptr && var->constant()->real() == 1;
}

// Where a layer or a matrix product has its operands.
struct Operands {
  int input;
  const Var* weight;
  std::optional<int> bias;
  bool is_convolution = false;
  bool inputs_first = true;  // In the weight.
};

std::optional<Operands> OperandsOf(const Node& node) {
  if (node.op == nullptr) return std::nullopt;
  if (node.name == "aten::mm" || node.name == "aten::matmul")
    return Operands{0, node.input(1)};
  if (node.name == "aten::bmm")
    return Operands{0, MatrixInBatch(node.input(1))};
  if (node.name == "aten::addmm") return Operands{1, node.input(2), 0};
  if (!IsLayer(&node)) return std::nullopt;
  const Var* const flag = InputNamed(node, "transposed");
  const bool transposed =
      flag != nullptr ? flag->constant() != nullptr && flag->constant()->flag()
                      : absl::StrContains(node.name, "conv_transpose");
  return Operands{0, node.input(1), 2, node.name != "aten::linear", transposed};
}

// A constant with a float32 for each channel, as a vector. Otherwise None.
Value AsBias(PassContext& context, const Var* var, int64_t channels) {
  const Value* const value = context.Fixed(var);
  const core::Tensor* const tensor =
      value != nullptr ? value->tensor() : nullptr;
  if (tensor == nullptr || tensor->dtype != DType::kFloat32 ||
      tensor->rank() == 0 || tensor->numel() != channels ||
      tensor->sizes[tensor->rank() - 1] != channels)
    return {};
  return graph::TensorOf(DType::kFloat32, {channels},
                         graph::ElementsOf(*tensor));
}

// The nodes after a layer or an addition that become part of it.
class Epilogue {
 public:
  // `biasless_channels` is 0 unless it is a linear layer without a bias.
  Epilogue(PassContext& context, Node* first, int64_t biasless_channels)
      : context_(context), nodes_{first}, channels_(biasless_channels) {
    size_t kept = 1;  // Views are worth repeating only for what comes later.
    while (!quantizer_) {
      const Var& value = *nodes_.back()->output();
      if (value.uses().size() != 1) break;
      const auto [reader, index] = value.uses()[0];
      if (reader->op == nullptr || !WhyNotPrivate(value, *reader).empty())
        break;
      const Move move = index == 0 ? MoveOf(reader) : Move::kNone;
      if (move == Move::kReshapes || move == Move::kPermutes) {
        const std::vector<graph::Size>& sizes = reader->output()->type.sizes;
        if (move == Move::kPermutes || sizes.empty() ||
            sizes.back() != graph::Size::Number(channels_))
          channels_ = 0;
      } else if (TakeBias(*reader, index) || (index == 0 && Take(*reader))) {
        channels_ = 0;
        kept = nodes_.size() + 1;
      } else {
        break;
      }
      nodes_.push_back(reader);
    }
    nodes_.resize(kept);
  }

  const Value& bias() const { return bias_; }  // Or None.
  bool quantizes() const { return quantizer_.has_value(); }

  // Puts the operator in place of all the nodes. `inputs` lacks the arguments
  // that describe the output.
  void Replace(const std::string& name, std::vector<Var*> inputs) const {
    Builder b = Builder::Before(nodes_.front());
    const auto bound = [&](double real) {
      return b.Constant(
          quantizer_ ? static_cast<double>(quantizer_->IntegerOf(real)) : real);
    };
    const Encoding output =
        quantizer_ ? quantizer_->encoding : Encoding{1, 0, DType::kFloat32};
    inputs.insert(inputs.end(),
                  {bound(clamp_.min), bound(clamp_.max),
                   b.Constant(output.scale), b.Constant(output.zero_point),
                   b.Constant(static_cast<int>(output.dtype))});
    Var* result = b.Call(name, inputs);
    for (Node* node : nodes_) {
      if (MoveOf(node) != Move::kNone) result = RepeatMove(node, result);
    }
    context_.Replace(nodes_.back()->output(), result);
    EraseUnused({nodes_.rbegin(), nodes_.rend()});
  }

 private:
  bool TakeBias(const Node& add, int index) {
    if (channels_ == 0 || !graph::IsCallOf(add, {"aten::add"}) ||
        !add.name.ends_with(".Tensor") || !IsOne(add.input(2)))
      return false;
    const Var* const addend = add.input(1 - index);
    // One with more dimensions could change the result's rank.
    const Value bias = AsBias(context_, addend, channels_);
    if (bias.is_none() || addend->constant()->tensor()->rank() != 1)
      return false;
    bias_ = bias;
    return true;
  }

  bool Take(const Node& node) {
    quantizer_ = MatchQuantizer(context_, &node);
    const std::optional<Clamp> next = MatchClamp(node);
    if (next) {
      clamp_ = {std::clamp(clamp_.min, next->min, next->max),
                std::clamp(clamp_.max, next->min, next->max)};
    }
    return quantizer_ || next;
  }

  PassContext& context_;
  std::vector<Node*> nodes_;
  int64_t channels_;  // 0 once no bias can be taken in.
  Value bias_;
  Clamp clamp_;
  std::optional<Quantizer> quantizer_;
};

// The arguments for the integers, their scale and their zero point.
std::vector<Var*> ArgumentsFor(Builder& b, const Dequantized& input) {
  if (const std::optional<Encoding>& encoding = input.encoding()) {
    return {input.MakeIntegers(), b.Constant(encoding->scale),
            b.Constant(encoding->zero_point)};
  }
  return {input.MakeIntegers(), input.dequantizer().input(1),
          input.dequantizer().input(2)};
}

bool IsIntegerProduct(const Node* node) {
  return node->op != nullptr && node->name == "aten::_int_mm";
}

// On a CPU with VNNI, torchao adds this to its inputs, and takes as many times
// each column's sum from the product.
constexpr int kUnsignedShift = 128;

bool UndoesUnsignedShift(PassContext& context, const Node& node,
                         const core::Tensor& weight) {
  if (node.name != "aten::sub_.Tensor" && node.name != "aten::sub.Tensor")
    return false;
  const Value* const taken = context.Fixed(node.input(1));
  const Value* const alpha = node.input(2)->constant();
  const int64_t columns = weight.sizes[1];
  if (taken == nullptr || taken->tensor() == nullptr || alpha == nullptr ||
      alpha->real() != 1 || taken->tensor()->dtype != DType::kInt32 ||
      !(taken->tensor()->sizes == core::Dims{1, columns}))
    return false;
  std::vector<double> sums(columns);
  int64_t index = 0;
  for (const double element : graph::ElementsOf(weight))
    sums[index++ % columns] += kUnsignedShift * element;
  return sums == graph::ElementsOf(*taken->tensor());
}

class Fuser {
 public:
  explicit Fuser(PassContext& context)
      : context_(context), free_layout_(!CanObserveStrides(context)) {}

  bool changed_layout() const { return changed_layout_; }

  bool Fuse(Node* node) {
    if (graph::IsCallOf(*node, {"aten::add"})) return FuseAddition(node);
    if (IsIntegerProduct(node)) return FuseIntegerProduct(node);
    const std::optional<Operands> operands = OperandsOf(*node);
    if (!operands) return false;
    const Node* const source = DequantizerBehind(operands->weight);
    if (source == nullptr &&
        DequantizerBehind(node->input(operands->input)) == nullptr)
      return false;
    std::string reason = FuseLayer(node, *operands);
    if (reason.empty()) return true;
    // The weight is how a user tells one layer from another.
    const Value* const weight =
        (source != nullptr ? source->input(0) : operands->weight)->constant();
    if (weight != nullptr)
      absl::StrAppend(&reason, " (", graph::ToString(*weight), ")");
    return context_.Skip(*node, *node->owner()->graph().Constant({}), reason);
  }

 private:
  bool FuseAddition(Node* add) {
    if (!free_layout_ || !add->name.ends_with(".Tensor") ||
        !IsOne(add->input(2)))
      return false;
    std::string unused;
    const auto a = Dequantized::Find(context_, *add, 0, unused);
    const auto b = Dequantized::Find(context_, *add, 1, unused);
    if (!a || !b || !a->encoding() || !b->encoding()) return false;
    const Epilogue epilogue(context_, add, 0);
    if (!epilogue.quantizes()) return false;
    Builder builder = Builder::Before(add);
    std::vector<Var*> inputs = ArgumentsFor(builder, *a);
    for (Var* input : ArgumentsFor(builder, *b)) inputs.push_back(input);
    epilogue.Replace("whittle::integer_add", inputs);
    a->EraseIfUnused();
    b->EraseIfUnused();
    return changed_layout_ = true;
  }

  // torchao's layers take _int_mm of a constant, and cast the sums to float32.
  // A layer whose scales are all 1 gives just the same.
  bool FuseIntegerProduct(Node* product) {
    const Value* const fixed = context_.Fixed(product->input(1));
    const core::Tensor* const weight =
        fixed != nullptr ? fixed->tensor() : nullptr;
    const Var& sums = *product->output();
    // Packing adds 20 bytes to a channel, which is too much for a shallower
    // one.
    constexpr int64_t kLeastDepth = 256;
    if (weight == nullptr || weight->dtype != DType::kInt8 ||
        weight->is_quantized() || weight->rank() != 2 ||
        weight->sizes[0] < kLeastDepth || weight->numel() == 0 ||
        weight->numel() > weight->storage->size ||
        context_.types().OfInput(*product, 0).sizes.size() != 2 ||
        sums.uses().size() != 1)
      return false;
    Node* const reader = sums.uses()[0].node;
    const bool is_shifted =
        context_.types().OfInput(*product, 0).dtypes == SetOf(DType::kUInt8) &&
        UndoesUnsignedShift(context_, *reader, *weight) &&
        reader->output()->uses().size() == 1;
    const Var* const exact = is_shifted ? reader->output() : &sums;
    Node* const cast = exact->uses()[0].node;
    if (cast->op == nullptr || cast->owner() != product->owner() ||
        !graph::IsCallOf(*cast, {"aten::to", "aten::_to_copy"}) ||
        cast->input(0) != exact)
      return false;
    const Var* const dtype = InputNamed(*cast, "dtype");
    if (dtype == nullptr || dtype->constant() == nullptr ||
        dtype->constant()->is_none() ||
        dtype->constant()->integer() != static_cast<int>(DType::kFloat32))
      return false;
    const int64_t channels = weight->sizes[1];
    const auto filled = [&](double value) {
      return graph::TensorOf(DType::kFloat32, {channels},
                             std::vector<double>(channels, value));
    };
    Value& packed = packed_products_[product->input(1)];
    if (packed.is_none()) {
      const Value rows = graph::TransformWeights(
          "aten::unsqueeze", {graph::TransformWeights("aten::t", {*fixed}), 0});
      packed = graph::TransformWeights("whittle::pack_integer_weight",
                                       {rows, filled(1), filled(0)});
    }
    Builder b = Builder::Before(product);
    const Clamp none;
    context_.Replace(
        cast,
        {b.Call(
            "whittle::integer_linear",
            {product->input(0), b.Constant(1.0),
             b.Constant(is_shifted ? kUnsignedShift : 0), b.Constant(packed),
             b.IntList({channels, weight->sizes[0]}), b.Constant(filled(0)),
             b.Constant(none.min), b.Constant(none.max), b.Constant(1.0),
             b.Constant(0), b.Constant(static_cast<int>(DType::kFloat32))})});
    if (is_shifted) reader->Erase();
    EraseUnused({product});
    return true;
  }

  // Returns why not, or "".
  std::string FuseLayer(Node* node, const Operands& operands) {
    std::string reason;
    const std::optional<Dequantized> input =
        Dequantized::Find(context_, *node, operands.input, reason);
    if (!input) return reason;
    if (input->is_per_token() && operands.is_convolution)
      return "its input has a scale for each row";
    if (!input->encoding() &&
        input->dequantizer().name.ends_with("_per_tensor"))
      return "its input's scale is a number that is not constant";
    if (node->name == "aten::addmm" &&
        (!IsOne(node->input(3)) || !IsOne(node->input(4))))
      return "it has an alpha or a beta";
    for (const char* name : {"groups", "transposed"}) {
      const Var* const setting = InputNamed(*node, name);
      if (setting != nullptr && setting->constant() == nullptr)
        return "its settings are not constant";
    }
    const IntegerWeight* const weight = WeightOf(*node, operands, reason);
    if (weight == nullptr) return reason;
    if ((weight->shape.size() > 2) != operands.is_convolution)
      return "its weight has an unusual shape";

    Builder b = Builder::Before(node);
    const int64_t channels = weight->shape[0];
    Var* bias = operands.bias ? node->input(*operands.bias) : b.None();
    const bool lacks_bias = bias == b.None();
    if (!lacks_bias) bias = BiasVector(*node, *operands.bias, channels);
    if (bias == nullptr)
      return "its bias is not known to have a float32 for each channel";
    std::vector<Var*> settings;
    if (operands.is_convolution) {
      settings = SettingsOf(node, operands.inputs_first, weight->shape);
      if (settings.empty()) return "its padding is not known";
    }

    const Epilogue epilogue(
        context_, node, lacks_bias && !operands.is_convolution ? channels : 0);
    if (lacks_bias) {
      bias = b.Constant(epilogue.bias().is_none()
                            ? graph::TensorOf(DType::kFloat32, {channels},
                                              std::vector<double>(channels))
                            : epilogue.bias());
    }
    std::vector<Var*> inputs = ArgumentsFor(b, *input);
    inputs.insert(inputs.end(),
                  {b.Constant(weight->packed), b.IntList(weight->shape), bias});
    inputs.insert(inputs.end(), settings.begin(), settings.end());
    epilogue.Replace(absl::StrCat("whittle::integer_",
                                  operands.is_convolution ? "conv" : "linear",
                                  input->encoding() ? "" : ".dynamic"),
                     inputs);
    input->EraseIfUnused();
    changed_layout_ |= operands.is_convolution && free_layout_;
    return "";
  }

  const IntegerWeight* WeightOf(const Node& node, const Operands& operands,
                                std::string& reason) {
    const Var* const setting = InputNamed(node, "groups");
    const int64_t groups =
        setting != nullptr ? setting->constant()->integer() : 1;
    std::optional<IntegerWeight>& weight =
        weights_[{operands.weight, operands.inputs_first, groups}];
    if (!weight) {
      weight = PackIntegerWeight(context_, operands.weight,
                                 operands.inputs_first, groups, reason);
    }
    return weight ? &*weight : nullptr;
  }

  // Null if the input may be anything but a float32 for each channel.
  Var* BiasVector(const Node& node, int input, int64_t channels) {
    const graph::Type vector = graph::Type::Tensor(
        SetOf(DType::kFloat32), {graph::Size::Number(channels)});
    if (context_.types().OfInput(node, input) == vector)
      return node.input(input);
    const Value constant = AsBias(context_, node.input(input), channels);
    return constant.is_none() ? nullptr
                              : node.owner()->graph().Constant(constant);
  }

  // The arguments from `stride` to `channels_last`, or none.
  std::vector<Var*> SettingsOf(Node* node, bool transposed,
                               const std::vector<int64_t>& shape) {
    Builder b = Builder::Before(node);
    Var* padding = InputNamed(*node, "padding");
    Var* const dilation = InputNamed(*node, "dilation");
    Var* end =
        transposed ? InputNamed(*node, "output_padding") : b.IntList({0});
    const catalog::Schema& schema = node->op->schema;
    if (schema.arguments[*schema.IndexOf("padding")].type == "str") {
      const Value* const mode = padding->constant();
      const Value* const dilations = context_.Fixed(dilation);
      if (mode == nullptr || dilations == nullptr || dilations->size() == 0)
        return {};
      const bool same = std::string_view(mode->text()) == "same";
      std::vector<int64_t> starts;
      std::vector<int64_t> extras;
      for (int i = 2; i < std::ssize(shape); ++i) {
        const int64_t step =
            (*dilations)[(i - 2) % dilations->size()].integer();
        if (step < 1 || step > INT32_MAX) return {};
        const int64_t total = same ? (shape[i] - 1) * step : 0;
        starts.push_back(total / 2);
        extras.push_back(total % 2);
      }
      padding = b.IntList(starts);
      end = b.IntList(extras);
    }
    return {InputNamed(*node, "stride"), padding, dilation,
            b.Constant(transposed),      end,     InputNamed(*node, "groups"),
            b.Constant(free_layout_)};
  }

  PassContext& context_;
  const bool free_layout_;
  bool changed_layout_ = false;
  std::map<std::tuple<const Var*, bool, int64_t>, std::optional<IntegerWeight>>
      weights_;
  std::map<const Var*, Value> packed_products_;
};

}  // namespace

bool FuseQuantized(PassContext& context) {
  bool has_integers = HasDequantizers(context.module());
  context.module().ForEachNode(
      [&](const Node* node) { has_integers |= IsIntegerProduct(node); });
  if (context.options().portable || !has_integers) return false;
  Fuser fuser(context);
  // A convolution's result has other strides than an average's.
  const bool respelled = context.options().saves_memory &&
                         !CanObserveStrides(context) &&
                         SpellAveragesAsLayers(context);
  const bool changed =
      context.RewriteTypedNodes([&](Node* node) { return fuser.Fuse(node); });
  if (respelled || fuser.changed_layout()) ReplaceViewsWithReshapes(context);
  return respelled || changed;
}

}  // namespace whittle::compiler
