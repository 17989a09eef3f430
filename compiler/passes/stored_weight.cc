#include "compiler/passes/stored_weight.h"

#include <algorithm>

#include "compiler/passes/layer.h"
#include "compiler/passes/quantized_values.h"

namespace whittle::compiler {
namespace {

using core::Value;
using graph::IntListOf;
using graph::TransformWeights;

constexpr int kMostNodes = 32;
constexpr int kFloat32 = static_cast<int>(DType::kFloat32);

std::vector<int64_t> SizesOf(const Value& tensor) {
  return {tensor.tensor()->sizes.begin(), tensor.tensor()->sizes.end()};
}

// A tensor, a number or None, which is 0.
Value AsFloats(const Value& value) {
  return value.tensor() != nullptr
             ? TransformWeights("aten::to.dtype",
                                {value, kFloat32, false, false, {}})
             : graph::TensorOf(DType::kFloat32, {}, {value.real()});
}

// A view that has each element just once, where the tensor is expanded.
Value Unexpanded(Value tensor) {
  for (int dim = 0; dim < tensor.tensor()->rank(); ++dim) {
    if (tensor.tensor()->strides[dim] == 0 && tensor.tensor()->sizes[dim] > 1)
      tensor = TransformWeights("aten::narrow", {tensor, dim, 0, 1});
  }
  return tensor;
}

// Expands the scales and the zero points. Fails if they would enlarge it.
std::optional<StoredWeight> Integers(const Value& integers, const Value& scales,
                                     const Value& zero_points) {
  StoredWeight weight = {integers, AsFloats(scales), AsFloats(zero_points)};
  for (Value* part : {&weight.scales, &weight.zero_points}) {
    const auto expanded = graph::Evaluate(
        "aten::expand", {*part, IntListOf(SizesOf(integers)), false});
    if (!expanded) return std::nullopt;
    *part = expanded->front();
  }
  return weight;
}

// For scales and zero points that hold along all dimensions of `sizes` whose
// entry in `varies` is 1.
std::optional<StoredWeight> InBlocks(const Value& integers, Value scales,
                                     Value zero_points,
                                     const std::vector<int64_t>& blocked,
                                     const std::vector<int64_t>& varies) {
  const auto split =
      graph::Evaluate("aten::reshape", {integers, IntListOf(blocked)});
  for (Value* part : {&scales, &zero_points}) {
    if (part->tensor() == nullptr) continue;
    const auto shaped =
        graph::Evaluate("aten::reshape", {*part, IntListOf(varies)});
    if (!shaped) return std::nullopt;
    *part = shaped->front();
  }
  std::optional<StoredWeight> weight =
      split ? Integers(split->front(), scales, zero_points) : std::nullopt;
  if (weight && !weight->Move("aten::reshape", {IntListOf(SizesOf(integers))}))
    return std::nullopt;
  return weight;
}

// Each scale is for a run of neighbours.
std::optional<StoredWeight> InRuns(const Value& integers, const Value& scales,
                                   const Value& zero_points) {
  const int64_t count =
      scales.tensor() != nullptr ? scales.tensor()->numel() : 1;
  return InBlocks(integers, scales, zero_points, {count, -1}, {count, 1});
}

Value FromNibbles(const Value& bytes) {
  const auto shifted = [](const char* name, const Value& tensor) {
    return TransformWeights(name, {tensor, 4});
  };
  constexpr char kRight[] = "aten::__rshift__.Scalar";
  const Value pairs = TransformWeights(
      "aten::stack",
      {graph::SequenceOf(
           core::Kind::kList,
           {shifted(kRight, shifted("aten::__lshift__.Scalar", bytes)),
            shifted(kRight, bytes)},
           "List[Tensor]"),
       -1});
  return TransformWeights("aten::flatten.using_ints", {pairs, -2, -1});
}

class Reader {
 public:
  explicit Reader(PassContext& context) : context_(context) {}

  std::optional<StoredWeight> Read(const Var& var) {
    if (var.constant() != nullptr) return ReadConstant(var);
    const Node* const node = var.producer();
    if (node == nullptr || node->op == nullptr || node->inputs().empty() ||
        graph::IsInPlace(*node) || --nodes_left_ < 0 ||
        context_.aliases().IsWritten(&var))
      return std::nullopt;
    std::optional<StoredWeight> weight = Read(*node->input(0));
    if (!weight) return weight;
    std::vector<Value> rest;
    for (size_t i = 1; i < node->inputs().size(); ++i) {
      const std::optional<Value> value = Computed(*node->inputs()[i]);
      if (!value) return std::nullopt;
      rest.push_back(*value);
    }
    return Apply(*node, *std::move(weight), rest);
  }

 private:
  std::optional<StoredWeight> ReadConstant(const Var& var) {
    const Value* const value = context_.Fixed(&var);
    const core::Tensor* const tensor =
        value != nullptr ? value->tensor() : nullptr;
    if (tensor == nullptr || tensor->is_quantized() || tensor->rank() == 0 ||
        tensor->numel() == 0 || tensor->numel() > tensor->storage->size)
      return std::nullopt;
    if (LeastByte(tensor->dtype)) return Integers(*value, 1, 0);
    if (!IsFloating(tensor->dtype) || tensor->dtype == DType::kFloat64)
      return std::nullopt;
    return StoredWeight{*value};
  }

  // The value of what depends only on constants. It may not have been folded,
  // as that would have made the file larger.
  std::optional<Value> Computed(const Var& var) {
    if (const Value* const value = context_.Fixed(&var)) return *value;
    const Node* const node = var.producer();
    if (node == nullptr || node->outputs().size() != 1 || --nodes_left_ < 0 ||
        !graph::IsFoldable(*node) || context_.aliases().IsWritten(&var))
      return std::nullopt;
    std::vector<Value> arguments;
    for (const Var* input : node->inputs()) {
      const std::optional<Value> value = Computed(*input);
      if (!value) return std::nullopt;
      arguments.push_back(*value);
    }
    const auto results = graph::Evaluate(node->name, arguments);
    return results ? std::optional(results->front()) : std::nullopt;
  }

  static std::optional<StoredWeight> Apply(const Node& node,
                                           StoredWeight weight,
                                           const std::vector<Value>& rest) {
    if (graph::IsCallOf(node, {"aten::contiguous", "aten::clone"}))
      return weight;
    if (MoveOf(&node) != Move::kNone) {
      const bool views =
          graph::IsCallOf(node, {"aten::view", "aten::_unsafe_view"});
      if (node.name == "aten::expand" ||
          !weight.Move(views ? "aten::reshape" : node.name, rest))
        return std::nullopt;
      return weight;
    }
    // Arithmetic on integers would wrap around, and float64 would lose digits.
    const DTypeSet dtypes = node.output()->type.dtypes;
    const bool has_integers = !weight.scales.is_none();
    const DTypeSet wide = SetOf(DType::kFloat32);
    if (dtypes != wide && !(has_integers && std::has_single_bit(dtypes) &&
                            (dtypes & kHalfDTypes) != 0))
      return std::nullopt;
    if (graph::IsCallOf(node, {"aten::to", "aten::_to_copy"})) return weight;
    if (!has_integers) return std::nullopt;
    return node.name == "whittle::dequantize_groups" || IsDequantizer(&node)
               ? Dequantized(node, weight.elements, rest)
               : WithArithmetic(node, weight, rest);
  }

  static std::optional<StoredWeight> Dequantized(
      const Node& node, const Value& integers, const std::vector<Value>& rest) {
    if (node.name == "whittle::dequantize_groups") {
      return InRuns(rest[2].integer() == 4 ? FromNibbles(integers) : integers,
                    rest[1], rest[0]);
    }
    if (InputNamed(node, "axis") == nullptr)
      return InRuns(integers, rest[0], rest[1]);
    std::vector<int64_t> varies(integers.tensor()->rank(), 1);
    const int64_t axis = rest[2].integer();
    if (axis < -std::ssize(varies) || axis >= std::ssize(varies))
      return std::nullopt;
    varies[(axis + varies.size()) % varies.size()] = -1;
    return InBlocks(integers, rest[0], rest[1], SizesOf(integers), varies);
  }

  static std::optional<StoredWeight> WithArithmetic(
      const Node& node, const StoredWeight& weight,
      const std::vector<Value>& rest) {
    const bool multiplies = graph::IsCallOf(node, {"aten::mul"});
    const bool adds = graph::IsCallOf(node, {"aten::add"});
    if (!multiplies && ((!adds && !graph::IsCallOf(node, {"aten::sub"})) ||
                        rest.size() != 2 || rest[1].real() != 1))
      return std::nullopt;
    const Value operand = AsFloats(rest[0]);
    const Value scales = Unexpanded(weight.scales);
    const Value zero_points = Unexpanded(weight.zero_points);
    const auto changed =
        multiplies ? graph::Evaluate("aten::mul.Tensor", {scales, operand})
                   : graph::Evaluate("aten::div.Tensor", {operand, scales});
    if (!changed) return std::nullopt;
    if (multiplies)
      return Integers(weight.elements, changed->front(), zero_points);
    // An offset far beyond the integers' range would swamp them.
    constexpr double kMostSteps = 1024;
    const std::vector<double> steps =
        graph::ElementsOf(*changed->front().tensor());
    const auto moved = graph::Evaluate(
        "aten::add.Tensor", {zero_points, changed->front(), adds ? -1 : 1});
    if (!moved || !std::ranges::all_of(steps, [](double step) {
          return std::abs(step) <= kMostSteps;
        }))
      return std::nullopt;
    return Integers(weight.elements, scales, moved->front());
  }

  PassContext& context_;
  int nodes_left_ = kMostNodes;
};

}  // namespace

bool StoredWeight::Move(std::string_view name, std::vector<Value> arguments) {
  arguments.emplace(arguments.begin());
  for (Value* part : {&elements, &scales, &zero_points}) {
    if (part->is_none()) continue;
    arguments[0] = *part;
    const auto results = graph::Evaluate(name, arguments);
    if (!results) return false;
    *part = results->front();
  }
  return true;
}

std::optional<StoredWeight> ReadStoredWeight(PassContext& context,
                                             const Var& var) {
  return Reader(context).Read(var);
}

}  // namespace whittle::compiler
