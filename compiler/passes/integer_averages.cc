#include "compiler/passes/integer_averages.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compiler/passes/layer.h"
#include "compiler/passes/quantized_values.h"

namespace whittle::compiler {
namespace {

using Pair = std::vector<int64_t>;

struct Pooling {
  Pair window;
  Pair stride = {1, 1};
  bool keeps_rank = true;
};

// A constant list with one number, or one for each axis. Otherwise it is empty.
Pair PairOf(PassContext& context, const Var* var) {
  const core::Value* const list = context.Fixed(var);
  if (list == nullptr || list->size() < 1 || list->size() > 2) return {};
  return {(*list)[0].integer(), (*list)[list->size() - 1].integer()};
}

std::optional<Pooling> PoolingOf(PassContext& context, Node* node,
                                 const Pair& image) {
  Builder b = Builder::Before(node);
  const Pair second = PairOf(context, node->input(1));
  if (second.empty()) return std::nullopt;
  if (node->name == "aten::mean.dim") {
    const core::Value* const keeps = node->input(2)->constant();
    if (std::set{second[0] & 3, second[1] & 3} != std::set<int64_t>{2, 3} ||
        keeps == nullptr || node->input(3) != b.None())
      return std::nullopt;
    return Pooling{.window = image, .keeps_rank = keeps->flag()};
  }
  if (node->name != "aten::avg_pool2d")
    return second == Pair{1, 1} ? std::optional(Pooling{image}) : std::nullopt;
  const core::Value* const stride = context.Fixed(node->input(2));
  if (stride == nullptr || PairOf(context, node->input(3)) != Pair{0, 0} ||
      node->input(4) != b.Constant(false) || node->input(6) != b.None() ||
      second[0] < 1 || second[1] < 1 || second[0] > image[0] ||
      second[1] > image[1])
    return std::nullopt;
  return Pooling{
      second, stride->size() == 0 ? second : PairOf(context, node->input(2))};
}

bool Respell(PassContext& context, Node* node) {
  if (node->op == nullptr ||
      (node->name != "aten::mean.dim" && node->name != "aten::avg_pool2d" &&
       node->name != "aten::adaptive_avg_pool2d" &&
       node->name != "aten::_adaptive_avg_pool2d"))
    return false;
  const std::vector<graph::Size> sizes =
      context.types().OfInput(*node, 0).sizes;
  std::string unused;
  const auto input = Dequantized::Find(context, *node, 0, unused);
  if (!input || !input->encoding() || sizes.size() != 4 ||
      !std::all_of(sizes.begin() + 1, sizes.end(), [](graph::Size size) {
        return size.is_number() && size.number() > 0;
      }))
    return false;
  const std::optional<Pooling> pooling =
      PoolingOf(context, node, {sizes[2].number(), sizes[3].number()});
  if (!pooling) return false;

  const int64_t channels = sizes[1].number();
  const int64_t taps = pooling->window[0] * pooling->window[1];
  Builder b = Builder::Before(node);
  Var* const ones = b.Constant(graph::TensorOf(
      DType::kInt8, {channels, 1, pooling->window[0], pooling->window[1]},
      std::vector<double>(channels * taps, 1)));
  Var* const weight =
      b.Call("quantized_decomposed::dequantize_per_tensor",
             {ones, b.Constant(1 / static_cast<double>(taps)), b.Constant(0),
              b.Constant(INT8_MIN), b.Constant(INT8_MAX),
              b.Constant(static_cast<int>(DType::kInt8))});
  Var* result =
      b.Call("aten::conv2d",
             {node->input(0), weight, b.None(), b.IntList(pooling->stride),
              b.IntList({0, 0}), b.IntList({1, 1}), b.Constant(channels)});
  if (!pooling->keeps_rank)
    result = b.Call("aten::reshape", {result, b.IntList({-1, channels})});
  context.Replace(node, {result});
  return true;
}

}  // namespace

bool SpellAveragesAsLayers(PassContext& context) {
  return context.RewriteTypedNodes(
      [&](Node* node) { return Respell(context, node); });
}

}  // namespace whittle::compiler
