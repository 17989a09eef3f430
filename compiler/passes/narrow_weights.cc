#include "compiler/passes/narrow_weights.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "compiler/passes/pass.h"

namespace whittle::compiler {
namespace {

using core::Value;

// Below this, the code and records for a weight cost more than it saves.
constexpr int64_t kMinElements = 256;
// int8 has a float32 scale for each channel, which short rows would not repay.
constexpr int64_t kMinInt8Row = 4;
constexpr double kMaxFloat16 = 65504;
constexpr double kMaxInt8 = 127;

Value Run(const char* name, std::vector<Value> arguments) {
  return graph::TransformWeights(name, std::move(arguments));
}

Value Cast(const Value& tensor, DType dtype) {
  return Run("aten::to.dtype",
             {tensor, static_cast<int>(dtype), false, false, {}});
}

struct NarrowTensor {
  Value elements;
  Value scale;  // For int8.
};

// Where a weight has its output channels, each of which gets a scale.
enum class Layout { kPlain, kPanels, kDepthwise };

Layout LayoutOf(const Var& constant) {
  for (const graph::Use& use : constant.uses()) {
    if (use.index != 1) continue;
    if (graph::IsCallOf(*use.node, {"whittle::depthwise_conv"}))
      return Layout::kDepthwise;
    if (graph::IsCallOf(*use.node,
                        {"whittle::packed_linear", "whittle::packed_conv",
                         "whittle::winograd_conv"}))
      return Layout::kPanels;
  }
  return Layout::kPlain;
}

// Biases and other vectors stay as they are: they are small, and sensitive.
std::optional<NarrowTensor> Narrow(const Value& value, WeightFormat format,
                                   Layout layout) {
  const core::Tensor* const tensor = value.tensor();
  if (tensor == nullptr || tensor->dtype != DType::kFloat32 ||
      tensor->rank() < 2 || tensor->numel() < kMinElements ||
      tensor->numel() * ElementSize(tensor->dtype) > tensor->storage->size)
    return std::nullopt;
  std::vector<int64_t> within = layout == Layout::kPanels
                                    ? std::vector<int64_t>{2, 3, 4}
                                    : std::vector<int64_t>{0, 1};
  if (layout == Layout::kPlain) {
    within.resize(tensor->rank() - 1);
    std::iota(within.begin(), within.end(), 1);
  }
  const Value row_maxima = Run("aten::amax", {Run("aten::abs", {value}),
                                              graph::IntListOf(within), true});
  std::vector<double> maxima = graph::ElementsOf(*row_maxima.tensor());
  // Masks of infinities and the like are no weights.
  if (!std::ranges::all_of(maxima,
                           [](double max) { return max <= kMaxFloat16; }))
    return std::nullopt;
  if (format == WeightFormat::kFloat16) return {{Cast(value, DType::kFloat16)}};

  if (tensor->numel() < kMinInt8Row * std::ssize(maxima)) return std::nullopt;
  for (double& max : maxima) max = std::max(max / kMaxInt8, 1e-37);
  const Value scale =
      graph::TensorOf(DType::kFloat32, row_maxima.tensor()->sizes, maxima);
  const Value steps =
      Run("aten::round", {Run("aten::div.Tensor", {value, scale})});
  return {{Cast(steps, DType::kInt8), scale}};
}

// Writes __setstate__, which fills every slot from a tuple.
class Restorer {
 public:
  Restorer(graph::Module& module, WeightFormat format)
      : module_(module),
        format_(format),
        method_(module.AddMethod("__setstate__")),
        state_(method_.AddParameter({"state", "Any"})),
        b_(method_.graph.body()) {
    method_.return_type = "NoneType";
    method_.graph.body()->AddResult(b_.None());
    for (int slot = 0; slot < module.object().size(); ++slot)
      b_.SetAttribute(method_.self(), slot, Saved(module.object()[slot]));
  }

  // The slot that will hold a tensor or list of tensors, if it can be narrowed.
  std::optional<int> SlotFor(const Value& value, Layout layout) {
    const auto [entry, is_new] = slots_.emplace(value.cell(), std::nullopt);
    if (!is_new) return entry->second;
    if (Var* const wide = value.tensor() != nullptr ? Widened(value, layout)
                                                    : WidenedList(value)) {
      entry->second =
          module_.AddAttribute("weight" + std::to_string(slots_.size()), {});
      b_.SetAttribute(method_.self(), *entry->second, wide);
    }
    return entry->second;
  }

  NarrowedWeights Finish() {
    if (result_.count == 0) {
      module_.methods.pop_back();
    } else {
      module_.saved_state = graph::SequenceOf(core::Kind::kTuple, saved_);
    }
    return result_;
  }

 private:
  Var* Saved(const Value& value) {
    saved_.push_back(value);
    return b_
        .Add(NodeKind::kTupleIndex,
             {state_, b_.Constant(std::ssize(saved_) - 1)})
        ->output();
  }

  // Null if it stays as it is.
  Var* Widened(const Value& value, Layout channels) {
    const core::Tensor& tensor = *value.tensor();
    std::vector<int64_t> layout(tensor.sizes.begin(), tensor.sizes.end());
    layout.insert(layout.end(), tensor.strides.begin(), tensor.strides.end());
    const auto [entry, is_new] =
        widened_.emplace(std::pair(tensor.data(), layout), nullptr);
    const std::optional<NarrowTensor> narrow =
        is_new ? Narrow(value, format_, channels) : std::nullopt;
    if (!narrow) return entry->second;

    ++result_.count;
    result_.bytes_saved += tensor.numel() * ElementSize(tensor.dtype);
    for (const Value& part : {narrow->elements, narrow->scale})
      result_.bytes_saved -= part.is_none() ? 0 : part.tensor()->storage->size;
    Var* const elements = Saved(narrow->elements);
    entry->second =
        narrow->scale.is_none()
            ? b_.Call("aten::to.dtype",
                      {elements, b_.Constant(static_cast<int>(tensor.dtype))})
            : b_.Call("aten::mul.Tensor", {elements, Saved(narrow->scale)});
    return entry->second;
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
      if (items[i] == nullptr) items[i] = Saved(list[i]);
    }
    return b_.List("List[Tensor]", items);
  }

  graph::Module& module_;
  const WeightFormat format_;
  graph::Method& method_;
  Var* const state_;
  Builder b_;
  std::vector<Value> saved_;
  std::map<const core::Cell*, std::optional<int>> slots_;
  std::map<std::pair<const char*, std::vector<int64_t>>, Var*> widened_;
  NarrowedWeights result_;
};

}  // namespace

NarrowedWeights NarrowWeights(graph::Module& module, WeightFormat format) {
  if (format == WeightFormat::kUnchanged) return {};
  const graph::AliasAnalysis aliases(module);
  const size_t method_count = module.methods.size();
  Restorer restorer(module, format);
  for (size_t i = 0; i < method_count; ++i) {
    const graph::Method& method = *module.methods[i];
    if (method.class_name != module.class_name()) continue;
    for (Var* constant : method.graph.Constants()) {
      if (aliases.IsWritten(constant)) continue;
      const std::optional<int> slot =
          restorer.SlotFor(*constant->constant(), LayoutOf(*constant));
      while (slot && !constant->uses().empty()) {
        const graph::Use use = constant->uses().back();
        Builder b = use.node->kind == NodeKind::kResults
                        ? Builder(use.node->owner())
                        : Builder::Before(use.node);
        use.node->SetInput(use.index, b.GetAttribute(method.self(), *slot));
      }
    }
  }
  return restorer.Finish();
}

}  // namespace whittle::compiler
