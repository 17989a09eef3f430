#include "compiler/quantize/calibration.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/graph/effects.h"
#include "model/arrays.h"
#include "model/values.h"
#include "util/status_macros.h"

namespace whittle::compiler {
namespace {

using core::Value;
using Inputs = std::vector<Value>;

size_t CountInputs(const core::Function& forward, const Inputs& example) {
  if (!example.empty()) return example.size();
  return std::max<size_t>(
      1, std::count_if(forward.parameters.begin() + 1, forward.parameters.end(),
                       [](const core::Parameter& parameter) {
                         return std::string_view(parameter.type.text()) ==
                                "Tensor";
                       }));
}

// How many calls the array holds, as a new first dimension or as a larger
// batch.
int64_t CallsIn(const core::Tensor& array, const core::Tensor& like) {
  if (array.rank() == like.rank() + 1) return array.sizes[0];
  // The one dimension of a signal or of positions is no batch.
  return array.rank() == like.rank() && array.rank() > 1 && like.sizes[0] > 0 &&
                 array.sizes[0] % like.sizes[0] == 0
             ? array.sizes[0] / like.sizes[0]
             : -1;
}

std::vector<Inputs> Split(const Inputs& arrays, const Inputs& example) {
  int64_t count = -1;
  for (size_t i = 0; i < arrays.size(); ++i) {
    if (i >= example.size() || arrays[i].tensor() == nullptr ||
        example[i].tensor() == nullptr)
      return {arrays};
    const int64_t own = CallsIn(*arrays[i].tensor(), *example[i].tensor());
    if (own < 0 || (i > 0 && own != count)) return {arrays};
    count = own;
  }
  std::vector<Inputs> calls(std::max<int64_t>(count, 0));
  for (int64_t call = 0; call < count; ++call) {
    for (size_t i = 0; i < arrays.size(); ++i) {
      const core::Tensor& like = *example[i].tensor();
      const Value part =
          arrays[i].tensor()->rank() > like.rank()
              ? graph::TransformWeights("aten::select.int",
                                        {arrays[i], 0, call})
              : graph::TransformWeights(
                    "aten::narrow",
                    {arrays[i], 0, call * like.sizes[0], like.sizes[0]});
      // A view would carry all the calls with it whenever it is copied.
      calls[call].push_back(graph::TransformWeights("aten::clone", {part, 0}));
    }
  }
  return calls;
}

}  // namespace

absl::StatusOr<std::vector<model::Example>> ReadCalibration(
    const std::vector<std::string>& paths, const model::Model& model,
    const std::vector<model::Example>& examples) {
  std::vector<model::Example> samples;
  if (paths.empty()) return samples;
  const core::Function* const forward =
      core::FindMethod(model.program(), model.program().module, "forward");
  if (forward == nullptr)
    return absl::InvalidArgumentError(
        "calibration gives inputs of forward, and the model has no such "
        "method");
  const auto first =
      std::ranges::find(examples, "forward", &model::Example::method);
  const Inputs example = first != examples.end() ? first->inputs : Inputs();
  const size_t count = CountInputs(*forward, example);

  std::vector<model::Array> arrays;
  for (const std::string& path : paths) {
    WHITTLE_ASSIGN_OR_RETURN(const std::vector<model::Array> more,
                             model::ReadArrays(path));
    arrays.insert(arrays.end(), more.begin(), more.end());
    const bool is_one_array = std::filesystem::path(path).extension() == ".npy";
    if (is_one_array && arrays.size() < count) continue;
    // A folder or an archive may also hold several calls, one after another.
    const size_t each = arrays.size() % count == 0 &&
                                std::ranges::all_of(arrays, &std::string::empty,
                                                    &model::Array::name)
                            ? count
                            : arrays.size();
    for (auto next = arrays.begin(); next != arrays.end(); next += each) {
      WHITTLE_ASSIGN_OR_RETURN(
          const Inputs inputs,
          model::OrderAsInputs({next, next + each}, forward,
                               model::Parameters::kAll));
      for (Inputs& call : Split(inputs, example))
        samples.push_back({"forward", std::move(call)});
    }
    arrays.clear();
  }
  if (!arrays.empty() || samples.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "calibration must give whole calls of forward, which takes ", count,
        count == 1 ? " input" : " inputs",
        "; save each call with numpy.savez"));
  }
  return samples;
}

}  // namespace whittle::compiler
