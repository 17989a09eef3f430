#include "compiler/passes/narrow_weights.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "catalog/catalog.h"
#include "compiler/passes/layer_weights.h"

namespace whittle::compiler {
namespace {

using core::Value;
using Layout = ops::WeightLayout;

// int8 has a float32 scale for each channel, which short rows would not repay.
constexpr int64_t kMinInt8Row = 4;
constexpr double kMaxFloat16 = 65504;
constexpr double kMaxInt8 = 127;
// A cast takes 8 bytes for each element while it runs, so a weight is narrowed
// in slices. At load that takes more operators, and is for large weights only.
constexpr int64_t kSlices = 16;
constexpr int64_t kMostElementsWidenedAtOnce = int64_t{1} << 22;

Value Run(const char* name, std::vector<Value> arguments) {
  return graph::TransformWeights(name, std::move(arguments));
}

// A range of a weight's channels.
struct Slice {
  int dim;
  int64_t first;
  int64_t count;

  Value Of(const Value& tensor) const {
    return Run("aten::narrow", {tensor, dim, first, count});
  }
  Var* Of(Builder& b, Var* tensor) const {
    return b.Call("aten::narrow", {tensor, b.Constant(dim), b.Constant(first),
                                   b.Constant(count)});
  }
};

// `channels` has the size 1 in each dimension that lies within a channel.
std::vector<Slice> SlicesOf(const core::Dims& weight,
                            const core::Dims& channels) {
  int dim =
      static_cast<int>(std::ranges::max_element(channels) - channels.begin());
  // With one channel, this finds a dimension that both have whole.
  while (channels[dim] != weight[dim]) ++dim;
  const int64_t step = (channels[dim] + kSlices - 1) / kSlices;
  std::vector<Slice> slices;
  for (int64_t first = 0; first < channels[dim]; first += step)
    slices.push_back({dim, first, std::min(step, channels[dim] - first)});
  return slices;
}

struct NarrowTensor {
  std::vector<Slice> slices;
  Value elements;
  Value scale;  // For int8.
};

// Tells where a weight has its output channels, each of which gets a scale.
Layout LayoutOf(const Var& constant) {
  for (const graph::Use& use : constant.uses()) {
    const catalog::Operator* const op = use.node->op;
    if (op != nullptr && op->declaration->traits.weight != Layout::kPlain &&
        op->schema.IndexOf("weight") == use.index)
      return op->declaration->traits.weight;
  }
  return Layout::kPlain;
}

// Biases and other vectors stay as they are: they are small, and sensitive.
std::optional<NarrowTensor> Narrow(const Value& value, WeightFormat format,
                                   Layout layout) {
  const core::Tensor* const tensor = value.tensor();
  if (tensor == nullptr || tensor->dtype != DType::kFloat32 ||
      tensor->rank() < 2 || tensor->numel() < kLeastNarrowElements ||
      tensor->numel() * ElementSize(tensor->dtype) > tensor->storage->size)
    return std::nullopt;
  std::vector<int64_t> within = layout == Layout::kPanels
                                    ? std::vector<int64_t>{2, 3, 4}
                                    : std::vector<int64_t>{0, 1};
  if (layout == Layout::kPlain) {
    within.resize(tensor->rank() - 1);
    std::iota(within.begin(), within.end(), 1);
  }
  core::Dims channels = tensor->sizes;
  for (const int64_t dim : within) channels[static_cast<int>(dim)] = 1;
  const Value row_maxima = graph::TensorOf(
      DType::kFloat32, channels, std::vector<double>(channels.Product()));
  NarrowTensor narrow = {SlicesOf(tensor->sizes, channels)};
  for (const Slice& slice : narrow.slices) {
    const Value largest = Run(
        "aten::amax",
        {Run("aten::abs", {slice.Of(value)}), graph::IntListOf(within), true});
    Run("aten::copy_", {slice.Of(row_maxima), largest, false});
  }
  std::vector<double> maxima = graph::ElementsOf(*row_maxima.tensor());
  // Masks of infinities and the like are no weights.
  if (!std::ranges::all_of(maxima,
                           [](double max) { return max <= kMaxFloat16; }))
    return std::nullopt;

  if (format == WeightFormat::kInt8) {
    if (tensor->numel() < kMinInt8Row * std::ssize(maxima)) return std::nullopt;
    for (double& max : maxima) max = std::max(max / kMaxInt8, 1e-37);
    narrow.scale = graph::TensorOf(DType::kFloat32, channels, maxima);
  }
  const DType dtype = format == WeightFormat::kInt8      ? DType::kInt8
                      : format == WeightFormat::kFloat16 ? DType::kFloat16
                                                         : DType::kBFloat16;
  narrow.elements =
      Run("aten::empty_like", {value, static_cast<int>(dtype), {}, {}, {}, {}});
  for (const Slice& slice : narrow.slices) {
    Value part = slice.Of(value);
    if (!narrow.scale.is_none())
      part = Run("aten::round",
                 {Run("aten::div.Tensor", {part, slice.Of(narrow.scale)})});
    Run("aten::copy_", {slice.Of(narrow.elements), part, false});
  }
  return narrow;
}

// Whether a layer multiplies with it. A table of positions or of sines suffers
// more from rounding.
bool IsMultiplied(const Var& constant) {
  return std::ranges::any_of(constant.uses(), [](const graph::Use& use) {
    return graph::IsPromised(*use.node, ops::kSumsProducts) ||
           use.node->name.starts_with("aten::embedding");
  });
}

// Such as the scales of integers.
bool IsNarrowAlready(const Var& constant) {
  return std::ranges::any_of(constant.uses(), [](const graph::Use& use) {
    return use.node->op != nullptr &&
           use.node->op->schema.IndexOf("scales").has_value();
  });
}

class Narrower {
 public:
  Narrower(graph::Module& module, WeightPlan& plan, Restorer& restorer)
      : module_(module),
        plan_(plan),
        restorer_(restorer),
        b_(restorer.builder()) {}

  // The slot that will hold a tensor or list of tensors, if it can be narrowed.
  std::optional<int> SlotFor(const Var& constant) {
    const Value& value = *constant.constant();
    const auto [entry, is_new] = slots_.emplace(value.cell(), std::nullopt);
    if (!is_new) return entry->second;
    is_multiplied_ = IsMultiplied(constant);
    if (Var* const wide = value.tensor() != nullptr
                              ? Widened(value, LayoutOf(constant))
                              : WidenedList(value)) {
      entry->second =
          module_.AddAttribute("weight" + std::to_string(slots_.size()), {});
      restorer_.SetAttribute(*entry->second, wide);
    }
    return entry->second;
  }

 private:
  WeightFormat FormatOf(const Value& weight) const {
    const WeightFormat format = plan_.FormatOf(weight);
    if (format < WeightFormat::kInt8) return format;
    return is_multiplied_ || plan_.IsChosen(weight) ? WeightFormat::kInt8
                                                    : WeightFormat::kFloat16;
  }

  // Null if it stays as it is.
  Var* Widened(const Value& value, Layout channels) {
    const core::Tensor& tensor = *value.tensor();
    const auto [entry, is_new] = widened_.emplace(KeyOf(tensor), nullptr);
    const WeightFormat format = FormatOf(value);
    const std::optional<NarrowTensor> narrow =
        is_new && format != WeightFormat::kUnchanged
            ? Narrow(value, format, channels)
            : std::nullopt;
    if (!narrow) return entry->second;

    int64_t bytes = 0;
    for (const Value& part : {narrow->elements, narrow->scale})
      bytes += part.is_none() ? 0 : part.tensor()->storage->size;
    plan_.NoteNarrowed(tensor.numel() * ElementSize(tensor.dtype), bytes);
    return entry->second = Widen(*narrow);
  }

  Var* Widen(const NarrowTensor& narrow) {
    Var* const elements = restorer_.Saved(narrow.elements);
    Var* const scale =
        narrow.scale.is_none() ? nullptr : restorer_.Saved(narrow.scale);
    Var* const float32 = b_.Constant(static_cast<int>(DType::kFloat32));
    if (narrow.elements.tensor()->numel() <= kMostElementsWidenedAtOnce) {
      return scale == nullptr ? b_.Call("aten::to.dtype", {elements, float32})
                              : b_.Call("aten::mul.Tensor", {elements, scale});
    }
    Var* const wide = b_.Call("aten::empty_like", {elements, float32});
    for (const Slice& slice : narrow.slices) {
      Var* part = slice.Of(b_, elements);
      if (scale != nullptr)
        part = b_.Call("aten::mul.Tensor", {part, slice.Of(b_, scale)});
      b_.Call("aten::copy_", {slice.Of(b_, wide), part});
    }
    return wide;
  }

  // Recurrent layers take their weights as a list.
  Var* WidenedList(const Value& list) {
    if (!list.is(core::Kind::kList) ||
        !std::ranges::all_of(
            list.sequence()->items,
            [](const Value& item) { return item.tensor() != nullptr; }) ||
        std::string_view(list.sequence()->type.text())
            .starts_with("List[Optional"))
      return nullptr;
    std::vector<Var*> items;
    for (const Value& item : list.sequence()->items)
      items.push_back(Widened(item, Layout::kPlain));
    if (std::ranges::count(items, nullptr) == list.size()) return nullptr;
    for (int i = 0; i < list.size(); ++i) {
      if (items[i] == nullptr) items[i] = restorer_.Saved(list[i]);
    }
    return b_.List("List[Tensor]", items);
  }

  graph::Module& module_;
  WeightPlan& plan_;
  Restorer& restorer_;
  Builder& b_;
  bool is_multiplied_ = false;  // The constant at hand.
  std::map<const core::Cell*, std::optional<int>> slots_;
  std::map<ViewKey, Var*> widened_;
};

}  // namespace

void NarrowOtherWeights(graph::Module& module, WeightPlan& plan,
                        Restorer& restorer) {
  const graph::AliasAnalysis aliases(module);
  Narrower narrower(module, plan, restorer);
  for (const std::unique_ptr<graph::Method>& each : module.methods) {
    const graph::Method& method = *each;
    if (method.class_name != module.class_name() ||
        method.name == "__setstate__")
      continue;
    for (Var* constant : method.graph.Constants()) {
      if (aliases.IsWritten(constant) || IsNarrowAlready(*constant)) continue;
      const std::optional<int> slot = narrower.SlotFor(*constant);
      while (slot && !constant->uses().empty()) {
        const graph::Use use = constant->uses().back();
        Builder b = use.node->kind == NodeKind::kResults
                        ? Builder(use.node->owner())
                        : Builder::Before(use.node);
        use.node->SetInput(use.index, b.GetAttribute(method.self(), *slot));
      }
    }
  }
}

}  // namespace whittle::compiler
