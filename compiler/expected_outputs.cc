#include "compiler/expected_outputs.h"

#include <algorithm>
#include <utility>

#include "compiler/graph/constants.h"
#include "model/arrays.h"
#include "runtime/runner/folders.h"
#include "util/status_macros.h"
#include "util/temporary_folder.h"

namespace whittle::compiler {
namespace {

absl::StatusOr<core::Value> ReadTuple(const std::vector<std::string>& paths) {
  std::vector<core::Value> tensors;
  for (const std::string& path : paths) {
    WHITTLE_ASSIGN_OR_RETURN(const std::vector<model::Array> arrays,
                             model::ReadArrays(path));
    for (const model::Array& array : arrays) tensors.push_back(array.tensor);
  }
  return graph::SequenceOf(core::Kind::kTuple, std::move(tensors));
}

}  // namespace

absl::StatusOr<std::unique_ptr<ExpectedOutputs>> ExpectedOutputs::Read(
    const std::vector<std::string>& paths, const model::InputFlags& inputs,
    const std::vector<model::Example>& examples, const std::string& method) {
  if (paths.empty()) return nullptr;
  const auto example =
      std::ranges::find(examples, method, &model::Example::method);
  if (example == examples.end() || example->made_up || !inputs.dims.empty() ||
      !inputs.types.empty()) {
    return absl::InvalidArgumentError(
        "expected_outputs needs the inputs that gave them; give input_files");
  }
  auto expected = std::make_unique<ExpectedOutputs>();
  expected->example_ = *example;
  WHITTLE_ASSIGN_OR_RETURN(expected->outputs_, ReadTuple(paths));
  return expected;
}

absl::StatusOr<Difference> ExpectedOutputs::Compare(
    const model::Model& model) const {
  model::Model copy = model.Reload();
  WHITTLE_ASSIGN_OR_RETURN(
      const core::Value result,
      copy.Call(example_.method, model::DeepCopy(example_.inputs)));
  // The files decide how containers, numbers and narrow floats become arrays.
  const util::TemporaryFolder folder;
  core::RunContext context(model::ToolLimits());
  runner::WriteOutputs(folder.path().c_str(), result, context);
  WHITTLE_RETURN_IF_ERROR(model::ToStatus(context.status));
  WHITTLE_ASSIGN_OR_RETURN(const core::Value outputs,
                           ReadTuple({folder.path().string()}));
  return DifferenceOf(outputs, outputs_);
}

}  // namespace whittle::compiler
