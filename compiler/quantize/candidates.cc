#include "compiler/quantize/candidates.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/passes/layer_weights.h"
#include "util/progress.h"

namespace whittle::compiler {
namespace {

using core::Value;
using graph::IntListOf;
using graph::TransformWeights;

double SquaredDistance(const Value& a, const Value& b) {
  const Value norm = TransformWeights(
      "aten::linalg_vector_norm",
      {TransformWeights("aten::sub.Tensor", {a, b, 1}), 2, {}, false, {}});
  const double distance = graph::ElementsOf(*norm.tensor())[0];
  return distance * distance;
}

// Whether kernels read it narrow. The others are widened at load, from int8 at
// the least.
bool IsReadInPlace(const Node& node, int input, const core::Tensor& weight) {
  const WeightUse use = UseOf(node, input);
  return use == WeightUse::kConvolution
             ? weight.rank() <= 4 && weight.sizes[1] > 1
             : use != WeightUse::kOther;
}

}  // namespace

Candidate::Candidate(std::vector<Value> views, const std::string& reader,
                     bool takes_int4)
    : views_(std::move(views)),
      description_(absl::StrCat(
          reader, " [", absl::StrJoin(views_[0].tensor()->sizes, ", "), "]")),
      original_(TransformWeights("aten::alias", {views_[0]})),
      forms_{{WeightFormat::kUnchanged,
              original_.tensor()->numel() * ElementSize(DType::kFloat32), 0}} {
  StoredWeight matrix = {original_};
  if (!ArrangeAsMatrix(matrix)) return;
  const core::Tensor& elements = *matrix.elements.tensor();
  for (const WeightFormat format :
       {WeightFormat::kFloat16, WeightFormat::kInt8, WeightFormat::kInt4}) {
    const std::optional<NarrowWeight> narrow = Quantize(elements, format);
    if (!narrow || (format == WeightFormat::kInt4 && !takes_int4)) continue;
    // Without panels, there is no padding.
    const int64_t bytes =
        takes_int4 ? narrow->bytes()
        : format == WeightFormat::kFloat16
            ? 2 * elements.numel()
            : elements.numel() +
                  elements.sizes[0] * ElementSize(DType::kFloat32);
    if (bytes >= forms_.back().bytes) continue;
    narrow_.push_back(*narrow);
    forms_.push_back(
        {format, bytes, SquaredDistance(narrow->Widened(), matrix.elements)});
  }
}

Value Candidate::Widened(int form) const {
  if (form == 0) return original_;
  // The matrix has the inputs of each tap together.
  const core::Dims& sizes = original_.tensor()->sizes;
  std::vector<int64_t> arranged = {sizes[0]};
  arranged.insert(arranged.end(), sizes.begin() + 2, sizes.end());
  arranged.push_back(sizes[1]);
  const Value taps = TransformWeights(
      "aten::reshape", {narrow_[form - 1].Widened(), IntListOf(arranged)});
  return TransformWeights(
      "aten::copy_",
      {TransformWeights("aten::empty_like", {original_, {}, {}, {}, {}, {}}),
       TransformWeights("aten::movedim.int", {taps, -1, 1}), false});
}

void Candidate::Take(int form) {
  if (std::exchange(taken_, form) == form) return;
  const Value values = Widened(form);
  const core::Tensor& from = *values.tensor();
  for (const Value& view : views_) {
    core::Tensor& tensor = *view.tensor();
    core::Retain(from.storage);
    core::Release(std::exchange(tensor.storage, from.storage));
    tensor.offset = from.offset;
    tensor.strides = from.strides;
  }
}

std::vector<std::unique_ptr<Candidate>> FindCandidates(graph::Module& module) {
  struct Found {
    std::vector<Value> views;
    std::string reader;
    bool is_read_in_place = true;
  };
  const graph::AliasAnalysis aliases(module);
  const LayerWeights weights(module);
  std::vector<Found> found;
  std::map<ViewKey, size_t> indices;
  module.ForEachNode([&](const Node* node) {
    for (int i = 0; node->op != nullptr && i < std::ssize(node->inputs());
         ++i) {
      const Value* const constant = node->input(i)->constant();
      if (constant == nullptr || aliases.IsWritten(*constant)) continue;
      // A recurrent layer has its weights in a list.
      for (int64_t item = -1; item < constant->size(); ++item) {
        const Value& value = item < 0 ? *constant : (*constant)[item];
        const core::Tensor* const tensor = value.tensor();
        if (tensor == nullptr || tensor->dtype != DType::kFloat32 ||
            tensor->rank() < 2 || tensor->numel() < kLeastNarrowElements ||
            tensor->numel() * ElementSize(tensor->dtype) >
                tensor->storage->size)
          continue;
        const auto [entry, is_new] =
            indices.emplace(KeyOf(*tensor), found.size());
        if (is_new) found.push_back({.reader = node->name});
        Found& weight = found[entry->second];
        if (std::ranges::count(weight.views, value.cell(), &Value::cell) == 0)
          weight.views.push_back(value);
        weight.is_read_in_place &=
            IsReadInPlace(*node, i, *tensor) && !weights.HasOtherUse(*tensor);
      }
    }
  });
  util::Activity activity("rounding the weights");
  std::vector<std::unique_ptr<Candidate>> candidates;
  for (const Found& weight : found) {
    activity.SetProgress(std::ssize(candidates), std::ssize(found));
    candidates.push_back(std::make_unique<Candidate>(
        weight.views, weight.reader, weight.is_read_in_place));
  }
  return candidates;
}

}  // namespace whittle::compiler
