// Keeps 8-bit tensors as they are from one quantized layer to the next.
//
// Between a dequantizer and a quantizer, views, pooling and concatenations are
// done to the integers. Elementwise functions have only 256 inputs there, so
// they become a table, or nothing but a narrower range for the quantizer
// before. An embedding takes its rows before they are dequantized.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "compiler/passes/layer.h"
#include "compiler/passes/layout_freedom.h"
#include "compiler/passes/quantized_values.h"

namespace whittle::compiler {
namespace {

using core::Value;

constexpr int kBytes = 256;
// Enough for the decomposed form of any activation.
constexpr size_t kMostSteps = 32;

bool IsElementwise(const Node* node) {
  return node != nullptr &&
         graph::IsCallOf(
             *node, {"aten::relu",      "aten::relu6",       "aten::hardtanh",
                     "aten::clamp",     "aten::clamp_min",   "aten::clamp_max",
                     "aten::clip",      "aten::sigmoid",     "aten::tanh",
                     "aten::hardswish", "aten::hardsigmoid", "aten::silu",
                     "aten::gelu",      "aten::leaky_relu",  "aten::elu",
                     "aten::mish",      "aten::softplus",    "aten::exp",
                     "aten::erf",       "aten::abs",         "aten::neg",
                     "aten::add",       "aten::sub",         "aten::rsub",
                     "aten::mul",       "aten::div",         "aten::pow"});
}

// The integers of a dtype, in the order of their bytes.
std::vector<double> AllIntegers(DType dtype) {
  std::vector<double> integers(kBytes);
  for (int byte = 0; byte < kBytes; ++byte)
    integers[byte] = dtype == DType::kInt8 ? static_cast<int8_t>(byte) : byte;
  return integers;
}

// A quantizer, and the elementwise calls that make its input from one tensor.
class Formula {
 public:
  explicit Formula(PassContext& context) : context_(context) {}

  // Returns false if the node depends on a second tensor.
  bool Add(Node* node) {
    if (nodes_.size() >= kMostSteps) return false;
    nodes_.push_back(node);
    for (int i = 0; i < std::ssize(node->inputs()); ++i) {
      const Var* const input = node->input(i);
      if (const Value* const constant = context_.Fixed(input)) {
        // A quantizer's scale does not broadcast.
        if (node != nodes_.front() && constant->tensor() != nullptr &&
            constant->tensor()->rank() > 0)
          return false;
        continue;
      }
      if (!IsUndisturbed(context_, *input, *node)) return false;
      if (IsElementwise(input->producer())) {
        if (!Add(input->producer())) return false;
      } else if (variable_ == nullptr) {
        variable_ = input;
        first_use_ = {node, i};
      } else if (variable_ != input) {
        return false;
      }
    }
    return true;
  }

  // Its node is null if all is constant.
  graph::Use first_use() const { return first_use_; }
  const std::vector<Node*>& nodes() const { return nodes_; }

  // The values of `var` for each byte, or nothing if a call fails. Each use
  // gets a tensor of its own, since calls may work in place.
  std::optional<Value> Tabulate(const Var* var, const Encoding& from) const {
    if (var->constant() != nullptr) return *var->constant();
    std::vector<Value> arguments;
    if (var == variable_) {
      arguments = {
          graph::TensorOf(from.dtype, {kBytes}, AllIntegers(from.dtype)),
          from.scale,
          from.zero_point,
          0,
          0,
          static_cast<int>(from.dtype),
          {}};
      return graph::TransformWeights(
          "quantized_decomposed::dequantize_per_tensor", arguments);
    }
    for (const Var* input : var->producer()->inputs()) {
      const std::optional<Value> argument = Tabulate(input, from);
      if (!argument) return std::nullopt;
      arguments.push_back(*argument);
    }
    const auto results = graph::Evaluate(var->producer()->name, arguments);
    return results ? std::optional(results->front()) : std::nullopt;
  }

 private:
  PassContext& context_;
  std::vector<Node*> nodes_;  // Readers come before their producers.
  const Var* variable_ = nullptr;
  graph::Use first_use_ = {};
};

struct Range {
  int64_t least;
  int64_t greatest;
};

// The bounds, if the table only clamps integers of that dtype.
std::optional<Range> AsClamp(const core::Tensor& table, DType dtype) {
  const std::vector<double> outputs = graph::ElementsOf(table);
  const auto bounds = std::ranges::minmax(outputs);
  const bool clamps = std::ranges::equal(
      AllIntegers(dtype), outputs, [&](double input, double output) {
        return output == std::clamp(input, bounds.min, bounds.max);
      });
  if (table.dtype != dtype || !clamps) return std::nullopt;
  return Range{static_cast<int64_t>(bounds.min),
               static_cast<int64_t>(bounds.max)};
}

class Keeper {
 public:
  explicit Keeper(PassContext& context)
      : context_(context), free_layout_(!CanObserveStrides(context)) {}

  bool changed_layout() const { return changed_layout_; }

  bool Rewrite(Node* node) {
    if (MatchQuantizer(context_, node)) return Requantize(node);
    return graph::IsCallOf(*node, {"aten::embedding", "aten::index_select",
                                   "aten::index"}) &&
           PickBeforeDequantizing(node);
  }

 private:
  bool Requantize(Node* quantizer) {
    Formula formula(context_);
    if (!formula.Add(quantizer) || formula.first_use().node == nullptr)
      return false;
    std::string unused;
    const std::optional<Dequantized> source = Dequantized::Find(
        context_, *formula.first_use().node, formula.first_use().index, unused);
    if (!source || !source->encoding() ||
        (!free_layout_ && !source->is_direct()))
      return false;
    const std::optional<Value> table =
        formula.Tabulate(quantizer->output(), *source->encoding());
    if (!table) return false;

    Var* const integers = source->MakeIntegers();
    Var* const origin = source->has_several_sources()
                            ? nullptr
                            : source->dequantizer().input(0);
    Builder b = Builder::Before(quantizer);
    // The old readers go first, so that the integers' others can be counted.
    quantizer->SetInput(0, b.None());
    EraseUnused({formula.nodes().begin() + 1, formula.nodes().end()});
    source->EraseIfUnused();
    const std::optional<Range> range =
        AsClamp(*table->tensor(), source->encoding()->dtype);
    Var* result = integers;
    if (!range) {
      result =
          b.Call("whittle::integer_lookup", {integers, b.Constant(*table)});
    } else if (!NarrowQuantizer(*integers, *quantizer, *range) &&
               !(IsWithin(origin, *source->encoding(), *range) &&
                 MayBeView(*quantizer->output()))) {
      result = b.Call("aten::clamp", {integers, b.Constant(range->least),
                                      b.Constant(range->greatest)});
    }
    context_.Replace(quantizer, {result});
    changed_layout_ |= free_layout_;
    return true;
  }

  // Has the quantizer that makes the integers clamp them, if that is for
  // `reader` alone.
  bool NarrowQuantizer(const Var& integers, const Node& reader, Range range) {
    Node* const maker = integers.producer();
    const std::optional<Quantizer> own = MatchQuantizer(context_, maker);
    if (!own || !integers.uses().empty() || maker->owner() != reader.owner() ||
        maker->name.ends_with(".tensor2"))
      return false;
    const auto narrowed = [&](int64_t bound) {
      return maker->owner()->graph().Constant(
          std::clamp(bound, range.least, range.greatest));
    };
    maker->SetInput(3, narrowed(own->least));
    maker->SetInput(4, narrowed(own->greatest));
    return true;
  }

  // `origin` is what was dequantized, or null. Padding may add its zero point.
  bool IsWithin(const Var* origin, const Encoding& encoding, Range range) {
    if (range.greatest - range.least == kBytes - 1) return true;
    const std::optional<Quantizer> maker = MatchQuantizer(
        context_, origin != nullptr ? origin->producer() : nullptr);
    return maker &&
           std::min(maker->least, encoding.zero_point) >= range.least &&
           std::max(maker->greatest, encoding.zero_point) <= range.greatest;
  }

  bool MayBeView(const Var& fresh) {
    return free_layout_ && !context_.aliases().IsWritten(&fresh) &&
           !context_.aliases().Escapes(&fresh);
  }

  bool PickBeforeDequantizing(Node* pick) {
    const Node* const source = pick->input(0)->producer();
    if (!IsDequantizer(source) ||
        context_.aliases().IsWritten(pick->input(0)) ||
        !std::ranges::all_of(source->inputs(), [&](const Var* input) {
          return context_.Fixed(input) != nullptr;
        }))
      return false;
    Builder b = Builder::Before(pick);
    const auto picked = [&](Var* table) {
      std::vector<Var*> inputs = pick->inputs();
      inputs[0] = table;
      return b.Call(pick->name, inputs);
    };
    std::vector<Var*> inputs = source->inputs();
    std::string name = source->name;
    if (InputNamed(*source, "scale") != nullptr) {
      inputs[0] = picked(inputs[0]);
    } else if (pick->name == "aten::embedding" && IsPerRow(*source)) {
      const auto column = [&](Var* vector) {
        return picked(b.Call("aten::reshape", {vector, b.IntList({-1, 1})}));
      };
      Var* const zeros = inputs[2] != b.None()
                             ? inputs[2]
                             : b.Call("aten::zeros_like", {inputs[1]});
      name = "quantized_decomposed::dequantize_per_token";
      inputs = {picked(inputs[0]),
                column(inputs[1]),
                column(zeros),
                inputs[4],
                inputs[5],
                inputs[6],
                b.Constant(static_cast<int>(DType::kFloat32))};
    } else {
      return false;
    }
    context_.Replace(pick, {b.Call(name, inputs)});
    return true;
  }

  static bool IsPerRow(const Node& dequantizer) {
    const Var* const axis = InputNamed(dequantizer, "axis");
    return axis != nullptr && axis->constant()->integer() == 0 &&
           GivesFloat32(dequantizer);
  }

  PassContext& context_;
  const bool free_layout_;
  bool changed_layout_ = false;
};

}  // namespace

bool KeepIntegers(PassContext& context) {
  if (context.options().portable || !HasDequantizers(context.module()))
    return false;
  Keeper keeper(context);
  const bool changed = context.RewriteTypedNodes(
      [&](Node* node) { return keeper.Rewrite(node); });
  if (keeper.changed_layout()) ReplaceViewsWithReshapes(context);
  return changed;
}

}  // namespace whittle::compiler
