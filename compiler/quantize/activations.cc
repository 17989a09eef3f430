#include "compiler/quantize/activations.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "compiler/passes/layer.h"
#include "compiler/passes/layer_weights.h"
#include "compiler/passes/quantized_values.h"
#include "util/status_macros.h"

namespace whittle::compiler {
namespace {

using core::Value;
using graph::TransformWeights;

constexpr int kUInt8 = static_cast<int>(DType::kUInt8);
constexpr int kInt8 = static_cast<int>(DType::kInt8);
// Any operator would do that takes two tensors and changes nothing.
constexpr char kProbe[] = "aten::is_same_size";

// The weight, if the node is a layer that an integer kernel could run.
const Value* FloatWeightOf(const Node& node, const LayerWeights& weights) {
  const WeightUse use =
      node.inputs().size() > 2 ? UseOf(node, 1) : WeightUse::kOther;
  const Value* const weight =
      use != WeightUse::kOther ? node.input(1)->constant() : nullptr;
  const core::Tensor* const tensor =
      weight != nullptr ? weight->tensor() : nullptr;
  return tensor != nullptr && tensor->dtype == DType::kFloat32 &&
                 tensor->rank() >= 2 && tensor->numel() > 0 &&
                 !weights.HasOtherUse(*tensor) && !weights.IsTied(*tensor)
             ? weight
             : nullptr;
}

bool IsSum(const Node* node) {
  return node != nullptr && graph::IsCallOf(*node, {"aten::add"}) &&
         node->name.ends_with(".Tensor");
}

// The node whose result this is, before any clamps.
Node* BeforeClamps(const Var* var) {
  Node* node = var->producer();
  while (node != nullptr && MatchClamp(*node) &&
         node->input(0)->uses().size() == 1)
    node = node->input(0)->producer();
  return node;
}

struct Range {
  double min = 0;
  double max = 0;
  bool is_seen = false;
};

// A tensor to round, and the readers that get it rounded.
struct Point {
  Var* tensor;
  std::vector<graph::Use> readers;
  Value label;  // What its probe knows it by.
  Range range;
};

class RangeFinder final : public core::Observer {
 public:
  explicit RangeFinder(std::vector<Point>& points) {
    for (Point& point : points)
      ranges_[point.label.tensor()->data()] = &point.range;
  }

  void OnOperator(const core::OperatorEntry& entry, const Value* args,
                  int /*count*/) override {
    if (std::string_view(entry.name) != kProbe) return;
    const auto found = ranges_.find(args[1].tensor()->data());
    if (found == ranges_.end() || args[0].tensor()->numel() == 0) return;
    const auto extreme = [&](const char* name) {
      return graph::ElementsOf(*TransformWeights(name, {args[0]}).tensor())[0];
    };
    Range& range = *found->second;
    // A NaN is passed on, and leaves the tensor to be scaled as it runs.
    range = {std::isnan(range.min) ? range.min
                                   : std::min(extreme("aten::min"), range.min),
             std::max(extreme("aten::max"), range.max), true};
  }

 private:
  std::map<const char*, Range*> ranges_;
};

class Rounder {
 public:
  Rounder(graph::Module& module, const WeightPlan& plan, bool is_static)
      : weights_(module), aliases_(module) {
    types::InferTypes(module, aliases_);
    module.ForEachNode([&](Node* node) {
      const Value* const weight = FloatWeightOf(*node, weights_);
      if (weight == nullptr || plan.FormatOf(*weight) != WeightFormat::kInt8 ||
          (!is_static && !RepaysRounding(*node, *weight->tensor())))
        return;
      layers_.insert(node);
      Add({node, 0});
    });
    // The list grows as it is read.
    for (size_t i = 0; is_static && i < points_.size(); ++i)
      Extend(points_[i].tensor);
  }

  absl::Status Measure(const Calibrate& calibrate) {
    std::vector<Node*> probes;
    for (Point& point : points_) {
      point.label = graph::TensorOf(DType::kInt64, {}, {0});
      Builder b = Builder::Before(point.readers[0].node);
      probes.push_back(
          b.Call(kProbe, {point.tensor, b.Constant(point.label)})->producer());
    }
    RangeFinder finder(points_);
    const absl::Status status = calibrate(finder);
    for (Node* probe : probes) probe->Erase();
    return status;
  }

  void Insert() {
    for (const Point& point : points_) {
      const Range& range = point.range;
      const bool is_fixed =
          range.is_seen && std::isfinite(range.max - range.min);
      // One quantizer serves all readers, unless the tensor may change.
      Node* const producer = point.tensor->producer();
      const bool is_shared =
          producer != nullptr && is_fixed &&
          point.readers.size() == point.tensor->uses().size() &&
          std::ranges::none_of(point.readers,
                               [](const graph::Use& use) {
                                 return graph::WritesTo(*use.node, use.index);
                               }) &&
          IsItsOwn(*point.tensor);
      Var* shared = nullptr;
      if (is_shared) {
        Builder b = Builder::Before(producer->next() != nullptr
                                        ? producer->next()
                                        : point.readers[0].node);
        shared = Fixed(b, point.tensor, range);
      }
      for (const auto& [reader, index] : point.readers) {
        Builder b = Builder::Before(reader);
        if (shared == nullptr && !is_fixed && !layers_.contains(reader))
          continue;
        reader->SetInput(index, shared != nullptr ? shared
                                : is_fixed ? Fixed(b, point.tensor, range)
                                           : Dynamic(b, point.tensor));
      }
    }
  }

 private:
  // Linear layers have a better way, and a depthwise layer does too little.
  static bool RepaysRounding(const Node& layer, const core::Tensor& weight) {
    return UseOf(layer, 1) == WeightUse::kConvolution && weight.sizes[1] > 1;
  }

  // Whether no other variable can change it after it is made.
  bool IsItsOwn(const Var& tensor) const {
    if (!aliases_.IsWritten(&tensor)) return true;
    const Node* maker = tensor.producer();
    while (maker != nullptr && graph::IsInPlace(*maker) &&
           maker->input(0)->uses().size() == 1)
      maker = maker->input(0)->producer();
    return maker != nullptr && maker->op != nullptr &&
           !maker->op->schema.results[0].is_annotated();
  }

  void Add(const graph::Use& use) {
    Var* const tensor = use.node->input(use.index);
    if (tensor->constant() != nullptr || IsDequantizer(tensor->producer()))
      return;
    const auto [entry, is_new] = indices_.emplace(tensor, points_.size());
    if (is_new) points_.push_back({tensor});
    points_[entry->second].readers.push_back(use);
  }

  // Whether an integer kernel makes it, or it is rounded anyway.
  bool ComesFromIntegers(const Var* var) const {
    return var->type.dtypes == SetOf(DType::kFloat32) &&
           (indices_.contains(var) || layers_.contains(BeforeClamps(var)));
  }

  // Keeps the residual additions and the pooling before a layer on integers
  // too.
  void Extend(const Var* tensor) {
    Node* const node = BeforeClamps(tensor);
    if (node == nullptr || !extended_.insert(node).second) return;
    if (IsSum(node) && ComesFromIntegers(node->input(0)) &&
        ComesFromIntegers(node->input(1)) &&
        (!graph::IsInPlace(*node) ||
         (node->input(0)->uses().size() == 1 && IsItsOwn(*node->input(0))))) {
      Add({node, 0});
      Add({node, 1});
    } else if (node->name == "aten::max_pool2d" &&
               layers_.contains(BeforeClamps(node->input(0)))) {
      Add({node, 0});
    }
  }

  static Var* Fixed(Builder& b, Var* tensor, const Range& range) {
    const double scale = static_cast<float>(
        std::max<double>((range.max - range.min) / UINT8_MAX, FLT_EPSILON));
    const auto zero_point =
        static_cast<int64_t>(std::round(-range.min / scale));
    return Rounded(b, "", tensor, b.Constant(scale), b.Constant(zero_point));
  }

  static Var* Dynamic(Builder& b, Var* tensor) {
    const Node* const chosen =
        b.Call("quantized_decomposed::choose_qparams.tensor",
               {tensor, b.Constant(0), b.Constant(UINT8_MAX),
                b.Constant(double{FLT_EPSILON}), b.Constant(kUInt8)})
            ->producer();
    return Rounded(b, ".tensor", tensor, chosen->output(0), chosen->output(1));
  }

  static Var* Rounded(Builder& b, const std::string& overload, Var* tensor,
                      Var* scale, Var* zero_point) {
    for (const char* name : {"quantized_decomposed::quantize_per_tensor",
                             "quantized_decomposed::dequantize_per_tensor"}) {
      tensor =
          b.Call(name + overload, {tensor, scale, zero_point, b.Constant(0),
                                   b.Constant(UINT8_MAX), b.Constant(kUInt8)});
    }
    return tensor;
  }

  const LayerWeights weights_;
  const graph::AliasAnalysis aliases_;
  std::set<const Node*> layers_;
  std::set<const Node*> extended_;
  std::vector<Point> points_;
  std::map<const Var*, size_t> indices_;
};

// The integers and the scales, one for each output channel.
std::pair<Value, Value> ToInt8(const Value& weight) {
  std::vector<int64_t> within;
  for (int dim = 1; dim < weight.tensor()->rank(); ++dim) within.push_back(dim);
  const Value largest =
      TransformWeights("aten::amax", {TransformWeights("aten::abs", {weight}),
                                      graph::IntListOf(within), false});
  const Value scales = TransformWeights(
      "aten::clamp_min",
      {TransformWeights("aten::div.Scalar", {largest, INT8_MAX}), 1e-30});
  return {TransformWeights("quantized_decomposed::quantize_per_channel",
                           {weight, scales,
                            TransformWeights("aten::mul.Scalar", {scales, 0}),
                            0, -INT8_MAX, INT8_MAX, kInt8}),
          scales};
}

}  // namespace

absl::Status QuantizeActivations(graph::Module& module, const WeightPlan& plan,
                                 const Calibrate& calibrate) {
  Rounder rounder(module, plan, calibrate != nullptr);
  if (calibrate != nullptr) WHITTLE_RETURN_IF_ERROR(rounder.Measure(calibrate));
  rounder.Insert();
  return absl::OkStatus();
}

void QuantizeTheirWeights(graph::Module& module, WeightPlan& plan) {
  const LayerWeights weights(module);
  std::map<ViewKey, std::pair<Value, Value>> made;
  module.ForEachNode([&](Node* node) {
    const Value* const weight = FloatWeightOf(*node, weights);
    if (weight == nullptr || !IsDequantizer(node->input(0)->producer()) ||
        (plan.FormatOf(*weight) != WeightFormat::kInt8 &&
         weight->tensor()->numel() >= kLeastNarrowElements))
      return;
    auto& [integers, scales] = made[KeyOf(*weight->tensor())];
    if (integers.is_none()) {
      std::tie(integers, scales) = ToInt8(*weight);
      const int64_t count = weight->tensor()->numel();
      plan.NoteNarrowed(count * ElementSize(DType::kFloat32),
                        count + scales.tensor()->storage->size);
    }
    Builder b = Builder::Before(node);
    node->SetInput(1, b.Call("quantized_decomposed::dequantize_per_channel",
                             {b.Constant(integers), b.Constant(scales),
                              b.None(), b.Constant(0), b.Constant(-INT8_MAX),
                              b.Constant(INT8_MAX), b.Constant(kInt8)}));
  });
}

}  // namespace whittle::compiler
