#include "compiler/passes/quantized_weight.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>
#include <utility>

#include "compiler/passes/layer.h"
#include "compiler/passes/quantized_values.h"
#include "runtime/kernels/quantized/layer_driver.h"

namespace whittle::compiler {
namespace {

using core::Value;
using graph::IntListOf;
using graph::TransformWeights;

// Three tensors of one shape. The last two are expanded, so after any views
// their strides still tell along which dimensions they vary.
enum Part { kIntegers, kScales, kZeroPoints };
using Parts = std::array<Value, 3>;

// Replaces the first argument with each part. Returns false if a call fails.
bool Apply(Parts& parts, std::string_view name, std::vector<Value> arguments) {
  for (Value& part : parts) {
    arguments[0] = part;
    const auto results = graph::Evaluate(name, arguments);
    if (!results) return false;
    part = results->front();
  }
  return true;
}

// None stands for 0. Gives None if a tensor does not have `sizes`' elements.
Value Spread(const Value& values, const core::Dims& sizes,
             const core::Dims& weight) {
  const core::Tensor* const tensor = values.tensor();
  if (tensor != nullptr && tensor->numel() != sizes.Product()) return {};
  const Value dense = graph::TensorOf(
      DType::kFloat32, sizes,
      tensor != nullptr ? graph::ElementsOf(*tensor)
                        : std::vector<double>(sizes.Product(), values.real()));
  return TransformWeights(
      "aten::expand",
      {dense, IntListOf({weight.begin(), weight.end()}), false});
}

// These return why not, or "".

std::string ReadDequantizer(const Node& node, Parts& parts) {
  const Value& integers = *node.input(0)->constant();
  const core::Tensor& tensor = *integers.tensor();
  if (!LeastByte(tensor.dtype) || tensor.is_quantized())
    return "its weight is neither int8 nor uint8";
  if (!GivesFloat32(node)) return "it does not work in float32";
  const int rank = tensor.rank();
  if (rank == 0 || tensor.numel() == 0 || tensor.numel() > tensor.storage->size)
    return "its weight has an unusual shape";
  core::Dims sizes = core::Dims::Filled(rank, 1);
  if (const Var* const axis = InputNamed(node, "axis")) {
    const int64_t dim = axis->constant()->integer();
    if (dim < -rank || dim >= rank) return "its weight has an unusual shape";
    sizes[(dim + rank) % rank] = tensor.sizes[(dim + rank) % rank];
  } else if (!graph::IsCallOf(
                 node, {"quantized_decomposed::dequantize_per_tensor"})) {
    // Tokens, or groups: only one for each row will do.
    sizes = tensor.sizes;
    sizes[rank - 1] = 1;
  }
  parts = {integers, Spread(*node.input(1)->constant(), sizes, tensor.sizes),
           Spread(*node.input(2)->constant(), sizes, tensor.sizes)};
  return parts[kScales].is_none() || parts[kZeroPoints].is_none()
             ? "its weight has several scales for each output channel"
             : "";
}

std::string ReadParts(PassContext& context, const Var* var, Parts& parts) {
  std::vector<const Node*> chain;
  do {
    const Node* const node = var->producer();
    if (!IsDequantizer(node) && MoveOf(node) == Move::kNone)
      return "its weight is not quantized";
    const bool is_constant = std::all_of(
        node->inputs().begin() + (IsDequantizer(node) ? 0 : 1),
        node->inputs().end(),
        [&](const Var* input) { return context.Fixed(input) != nullptr; });
    if (!is_constant || context.aliases().IsWritten(var))
      return "its weight is not constant";
    chain.push_back(node);
    var = node->input(0);
  } while (!IsDequantizer(chain.back()));
  if (var->constant()->tensor() == nullptr) return "its weight is not constant";

  std::string reason = ReadDequantizer(*chain.back(), parts);
  for (chain.pop_back(); reason.empty() && !chain.empty(); chain.pop_back()) {
    const Node& node = *chain.back();
    if (graph::IsCallOf(node, {"aten::contiguous", "aten::clone"})) continue;
    std::vector<Value> arguments(node.inputs().size());
    for (int i = 1; i < std::ssize(arguments); ++i)
      arguments[i] = *node.input(i)->constant();
    const bool views =
        graph::IsCallOf(node, {"aten::view", "aten::_unsafe_view"});
    if (node.name == "aten::expand" ||
        !Apply(parts, views ? "aten::reshape" : node.name, arguments))
      reason = "its weight has an unusual shape";
  }
  return reason;
}

// Makes the parts [groups, outputs, kernel..., inputs].
bool Arrange(Parts& parts, bool inputs_first, int64_t groups) {
  const core::Dims sizes = parts[kIntegers].tensor()->sizes;
  if (sizes.rank() < 2 || sizes.rank() > 5 || sizes.Product() == 0 ||
      groups < 1 || sizes[0] % groups != 0)
    return false;
  std::vector<int64_t> grouped = {groups, sizes[0] / groups};
  grouped.insert(grouped.end(), sizes.begin() + 1, sizes.end());
  std::vector<int64_t> order = {0, inputs_first ? 2 : 1};
  for (int dim = 3; dim <= sizes.rank(); ++dim) order.push_back(dim);
  order.push_back(inputs_first ? 1 : 2);
  return Apply(parts, "aten::reshape", {{}, IntListOf(grouped)}) &&
         Apply(parts, "aten::permute", {{}, IntListOf(order)});
}

// [groups, outputs], or None if the values vary within an output's weights.
Value ForEachOutput(Value values) {
  for (int dim = values.tensor()->rank() - 1; dim >= 2; --dim) {
    if (values.tensor()->sizes[dim] > 1 && values.tensor()->strides[dim] != 0)
      return {};
    values = TransformWeights("aten::select.int", {values, dim, 0});
  }
  return values;
}

std::string CheckRange(const Value& zero_points, DType dtype, int64_t depth) {
  const auto least = static_cast<double>(*LeastByte(dtype));
  for (const double zero : graph::ElementsOf(*zero_points.tensor())) {
    const double below = zero - least;
    if (!(below >= 0 && below <= UINT8_MAX) || zero != std::floor(zero))
      return "its weight's dtype cannot hold its zero points";
    const double largest = std::max(below, UINT8_MAX - below) * UINT8_MAX;
    if (largest * static_cast<double>(depth) > INT32_MAX)
      return "its sums could overflow 32 bits";
  }
  return "";
}

// The last two items of a list of sizes, where they are constant.
std::vector<int64_t> MatrixSizes(const Var& list) {
  std::vector<const Value*> items;
  if (const Value* const constant = list.constant()) {
    for (int64_t i = 0; i < constant->size(); ++i)
      items.push_back(&(*constant)[i]);
  } else if (list.producer() != nullptr &&
             list.producer()->kind == NodeKind::kMakeList) {
    for (const Var* item : list.producer()->inputs())
      items.push_back(item->constant());
  }
  if (items.size() < 2 || items.end()[-2] == nullptr || items.back() == nullptr)
    return {};
  return {items.end()[-2]->integer(), items.back()->integer()};
}

}  // namespace

const Node* DequantizerBehind(const Var* var) {
  const Node* node = var->producer();
  while (MoveOf(node) != Move::kNone) node = node->input(0)->producer();
  return IsDequantizer(node) ? node : nullptr;
}

const Var* MatrixInBatch(const Var* var) {
  std::vector<std::vector<int64_t>> sizes;
  const Var* matrix = var;
  for (const Node* node = matrix->producer();
       node != nullptr &&
       graph::IsCallOf(*node, {"aten::expand", "aten::view", "aten::reshape",
                               "aten::_unsafe_view", "aten::clone"}) &&
       MoveOf(node) != Move::kNone && matrix->type.sizes.size() != 2;
       node = matrix->producer()) {
    if (node->name != "aten::clone")
      sizes.push_back(MatrixSizes(*node->input(1)));
    matrix = node->input(0);
  }
  const std::vector<graph::Size>& own = matrix->type.sizes;
  if (own.size() != 2 || !own[0].is_number() || !own[1].is_number()) return var;
  const std::vector<int64_t> same = {own[0].number(), own[1].number()};
  return std::ranges::count(sizes, same) == std::ssize(sizes) ? matrix : var;
}

std::optional<IntegerWeight> PackIntegerWeight(PassContext& context,
                                               const Var* weight,
                                               bool inputs_first,
                                               int64_t groups,
                                               std::string& reason) {
  Parts parts;
  reason = ReadParts(context, weight, parts);
  if (reason.empty() && !Arrange(parts, inputs_first, groups))
    reason = "its weight has an unusual shape";
  if (!reason.empty()) return std::nullopt;
  const core::Tensor& integers = *parts[kIntegers].tensor();
  const core::Dims& sizes = integers.sizes;
  const int64_t depth = sizes.Product(2);
  const Value scales = ForEachOutput(parts[kScales]);
  const Value zero_points = ForEachOutput(parts[kZeroPoints]);
  reason = scales.is_none() || zero_points.is_none()
               ? "its weight has several scales for each output channel"
               : CheckRange(zero_points, integers.dtype, depth);
  if (!reason.empty()) return std::nullopt;

  const int64_t inputs = sizes[sizes.rank() - 1];
  std::vector<int64_t> shape = {groups * sizes[1], inputs};
  shape.insert(shape.end(), sizes.begin() + 2, sizes.end() - 1);
  const bool channelwise = kernels::IsChannelwise(groups, inputs, sizes[1]);
  const Value rows = TransformWeights(
      "aten::reshape",
      {parts[kIntegers], IntListOf({channelwise ? 1 : groups, -1, depth})});
  return IntegerWeight{TransformWeights("whittle::pack_integer_weight",
                                        {rows, scales, zero_points}),
                       std::move(shape)};
}

}  // namespace whittle::compiler
