#include "compiler/passes/quantized_values.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <string_view>
#include <utility>

#include "compiler/passes/layer.h"

namespace whittle::compiler {
namespace {

using core::Value;

// It keeps the search short where concatenations share their inputs.
constexpr size_t kMostNodes = 256;

constexpr std::pair<std::string_view, Move> kMoves[] = {
    {"aten::view", Move::kReshapes},
    {"aten::_unsafe_view", Move::kReshapes},
    {"aten::reshape", Move::kReshapes},
    {"aten::flatten.using_ints", Move::kReshapes},
    {"aten::unflatten.int", Move::kReshapes},
    {"aten::squeeze", Move::kReshapes},
    {"aten::squeeze.dim", Move::kReshapes},
    {"aten::squeeze.dims", Move::kReshapes},
    {"aten::unsqueeze", Move::kReshapes},
    {"aten::contiguous", Move::kReshapes},
    {"aten::clone", Move::kReshapes},
    {"aten::alias", Move::kReshapes},
    {"aten::detach", Move::kReshapes},
    {"aten::permute", Move::kPermutes},
    {"aten::transpose.int", Move::kPermutes},
    {"aten::t", Move::kPermutes},
    {"aten::pixel_shuffle", Move::kPermutes},
    {"aten::channel_shuffle", Move::kPermutes},
    {"aten::select.int", Move::kPicks},
    {"aten::slice.Tensor", Move::kPicks},
    {"aten::narrow", Move::kPicks},
    {"aten::expand", Move::kPicks},
    {"aten::reflection_pad1d", Move::kPicks},
    {"aten::reflection_pad2d", Move::kPicks},
    {"aten::replication_pad1d", Move::kPicks},
    {"aten::replication_pad2d", Move::kPicks},
};

std::optional<Encoding> EncodingOf(PassContext& context, const Node& node) {
  const std::optional<double> scale = FixedNumber(context, node.input(1));
  const std::optional<double> zero = FixedNumber(context, node.input(2));
  const Value* const number = InputNamed(node, "dtype")->constant();
  if (!scale || !zero || number == nullptr || !IsDTypeNumber(number->integer()))
    return std::nullopt;
  const auto dtype = static_cast<DType>(number->integer());
  const std::optional<int64_t> least = LeastByte(dtype);
  if (!least || !(*scale >= FLT_MIN && *scale <= FLT_MAX / UINT8_MAX) ||
      !(*zero >= *least && *zero <= *least + UINT8_MAX) ||
      *zero != std::floor(*zero))
    return std::nullopt;
  return Encoding{*scale, static_cast<int64_t>(*zero), dtype};
}

bool IsMaxPool(const Node& node) {
  return graph::IsCallOf(node, {"aten::max_pool1d", "aten::max_pool2d"}) ||
         (node.name == "aten::max_pool2d_with_indices" &&
          node.output(1)->uses().empty());
}

// The value of aten::pad is None in the modes that repeat elements.
bool IsPaddingWithZeros(const Node& node) {
  if (!graph::IsCallOf(node, {"aten::constant_pad_nd", "aten::pad"}))
    return false;
  return std::ranges::all_of(
      node.inputs().begin() + 2, node.inputs().end(), [](const Var* input) {
        return input->constant() != nullptr && input->constant()->real() == 0;
      });
}

bool IsConcatenation(const Node& node) {
  if (node.name != "aten::cat") return false;
  const Node* const list = node.input(0)->producer();
  return list != nullptr && list->kind == NodeKind::kMakeList &&
         !list->inputs().empty();
}

bool KeepsRows(const Node& node) {
  const std::vector<graph::Size>& from = node.input(0)->type.sizes;
  const std::vector<graph::Size>& to = node.output()->type.sizes;
  if (MoveOf(&node) != Move::kReshapes && node.name != "aten::expand")
    return false;
  return !from.empty() && !to.empty() && from.back().is_known() &&
         (node.name == "aten::expand"
              ? from == to && std::ranges::all_of(from, &graph::Size::is_known)
              : from.back() == to.back());
}

}  // namespace

int64_t Quantizer::IntegerOf(double real) const {
  const float steps =
      static_cast<float>(real) * static_cast<float>(1 / encoding.scale);
  return static_cast<int64_t>(std::clamp<double>(
      std::nearbyint(steps) + encoding.zero_point, least, greatest));
}

std::optional<int64_t> LeastByte(DType dtype) {
  if (dtype == DType::kUInt8) return 0;
  return dtype == DType::kInt8 ? std::optional<int64_t>(INT8_MIN)
                               : std::nullopt;
}

std::optional<double> FixedNumber(PassContext& context, const Var* var) {
  const Value* const value = context.Fixed(var);
  if (value == nullptr) return std::nullopt;
  if (value->is_number()) return value->real();
  if (value->tensor() == nullptr || value->tensor()->numel() != 1)
    return std::nullopt;
  return graph::ElementsOf(*value->tensor())[0];
}

std::optional<Quantizer> MatchQuantizer(PassContext& context,
                                        const Node* node) {
  if (node == nullptr ||
      !graph::IsCallOf(*node, {"quantized_decomposed::quantize_per_tensor"}))
    return std::nullopt;
  const std::optional<Encoding> encoding = EncodingOf(context, *node);
  const std::optional<double> least =
      FixedNumber(context, InputNamed(*node, "quant_min"));
  const std::optional<double> greatest =
      FixedNumber(context, InputNamed(*node, "quant_max"));
  if (!encoding || !least || !greatest) return std::nullopt;
  const int64_t first = *LeastByte(encoding->dtype);
  if (!(first <= *least && *least <= *greatest &&
        *greatest <= first + UINT8_MAX))
    return std::nullopt;
  return Quantizer{*encoding, static_cast<int64_t>(*least),
                   static_cast<int64_t>(*greatest)};
}

bool IsDequantizer(const Node* node) {
  return node != nullptr && node->op != nullptr &&
         node->name.starts_with("quantized_decomposed::dequantize_");
}

bool HasDequantizers(const graph::Module& module) {
  bool found = false;
  module.ForEachNode([&](const Node* node) { found |= IsDequantizer(node); });
  return found;
}

bool GivesFloat32(const Node& dequantizer) {
  const Value* const dtype = dequantizer.inputs().back()->constant();
  return dtype != nullptr &&
         (dtype->is_none() ||
          dtype->integer() == static_cast<int>(DType::kFloat32));
}

Move MoveOf(const Node* node) {
  if (node == nullptr || node->op == nullptr) return Move::kNone;
  for (const auto& [name, move] : kMoves) {
    if (node->name == name) return move;
  }
  return Move::kNone;
}

Var* RepeatMove(Node* node, Var* tensor) {
  std::vector<Var*> inputs = node->inputs();
  inputs[0] = tensor;
  const bool views =
      graph::IsCallOf(*node, {"aten::view", "aten::_unsafe_view"});
  return Builder::Before(node).Call(views ? "aten::reshape" : node->name,
                                    inputs);
}

bool IsUndisturbed(PassContext& context, const Var& var, const Node& reader) {
  return !context.aliases().IsWritten(&var) ||
         WhyNotPrivate(var, reader).empty();
}

void EraseUnused(const std::vector<Node*>& nodes) {
  const auto is_unused = [](const Var* var) { return var->uses().empty(); };
  for (Node* node : nodes) {
    if (node->owner() != nullptr &&
        std::ranges::all_of(node->outputs(), is_unused))
      node->Erase();
  }
}

std::optional<Dequantized> Dequantized::Find(PassContext& context,
                                             const Node& reader, int input,
                                             std::string& reason) {
  Dequantized found;
  found.reals_ = reader.input(input);
  reason = found.Follow(context, *found.reals_, reader);
  if (!reason.empty()) return std::nullopt;
  if ((found.needs_encoding_ && !found.encoding_) ||
      (found.is_per_token() && !found.keeps_rows_)) {
    reason = "its input is rearranged after it is dequantized";
    return std::nullopt;
  }
  return found;
}

bool Dequantized::is_per_token() const {
  return dequantizer_->name == "quantized_decomposed::dequantize_per_token";
}

std::string Dequantized::Follow(PassContext& context, const Var& var,
                                const Node& reader) {
  Node* const node = var.producer();
  const bool needs_encoding =
      node != nullptr && node->op != nullptr &&
      (IsMaxPool(*node) || IsPaddingWithZeros(*node) || IsConcatenation(*node));
  if (nodes_.size() >= kMostNodes ||
      (!IsDequantizer(node) && !needs_encoding && MoveOf(node) == Move::kNone))
    return "its input is not quantized";
  if (!IsUndisturbed(context, var, reader)) return "its input is written to";
  nodes_.push_back(node);
  if (IsDequantizer(node)) return AddSource(context, node);
  needs_encoding_ |= needs_encoding;
  keeps_rows_ &= KeepsRows(*node);
  if (!IsConcatenation(*node)) return Follow(context, *node->input(0), *node);

  if (!IsUndisturbed(context, *node->input(0), *node))
    return "its input is written to";
  Node* const list = node->input(0)->producer();
  nodes_.push_back(list);
  joins_ = true;
  for (const Var* item : list->inputs()) {
    std::string reason = Follow(context, *item, *list);
    if (!reason.empty()) return reason;
  }
  return "";
}

std::string Dequantized::AddSource(PassContext& context, Node* dequantizer) {
  const bool per_tensor = graph::IsCallOf(
      *dequantizer, {"quantized_decomposed::dequantize_per_tensor"});
  const std::optional<Encoding> encoding =
      per_tensor ? EncodingOf(context, *dequantizer) : std::nullopt;
  if (std::exchange(dequantizer_, dequantizer) != nullptr &&
      encoding != encoding_)
    return "the parts of its input have different scales";
  encoding_ = encoding;
  if (!per_tensor && !is_per_token())
    return "its input has a scale for each channel";
  const Value* const dtype = InputNamed(*dequantizer, "dtype")->constant();
  if (dtype == nullptr || !IsDTypeNumber(dtype->integer()) ||
      !LeastByte(static_cast<DType>(dtype->integer())))
    return "its input is neither int8 nor uint8";
  if (!GivesFloat32(*dequantizer)) return "it does not work in float32";
  if (per_tensor && !encoding && FixedNumber(context, dequantizer->input(1)) &&
      FixedNumber(context, dequantizer->input(2)))
    return "its input's scale or zero point is out of range";
  for (int i = 0; i < 3; ++i) {
    const Var* const input = dequantizer->input(i);
    if (context.aliases().IsWritten(input)) return "its input is written to";
  }
  return "";
}

Var* Dequantized::IntegersOf(const Var* reals) const {
  Node* const node = reals->producer();
  if (IsDequantizer(node)) return node->input(0);
  Builder b = Builder::Before(node);
  std::vector<Var*> inputs = node->inputs();
  if (IsConcatenation(*node)) {
    std::vector<Var*> items = inputs[0]->producer()->inputs();
    for (Var*& item : items) item = IntegersOf(item);
    return b.Call(node->name, {b.List("List[Tensor]", items), inputs[1]});
  }
  inputs[0] = IntegersOf(inputs[0]);
  if (node->name.starts_with("aten::max_pool2d"))
    return b.Call("whittle::integer_max_pool2d", inputs);
  if (node->name == "aten::constant_pad_nd" ||
      (node->name == "aten::pad" &&
       std::string_view(inputs[2]->constant()->text()) == "constant")) {
    return b.Call("aten::constant_pad_nd",
                  {inputs[0], inputs[1], b.Constant(encoding_->zero_point)});
  }
  return RepeatMove(node, inputs[0]);
}

}  // namespace whittle::compiler
