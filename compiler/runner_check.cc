#include "compiler/runner_check.h"

#include <cstdlib>

#include "compiler/graph/constants.h"
#include "model/arrays.h"
#include "model/model.h"
#include "runtime/runner/folders.h"
#include "util/process.h"
#include "util/status_macros.h"
#include "util/temporary_folder.h"

namespace whittle::compiler {
namespace {

const char* RunUnder() { return std::getenv("WHITTLE_RUN_UNDER"); }

absl::StatusOr<core::Value> ReadFolder(const std::string& folder) {
  WHITTLE_ASSIGN_OR_RETURN(const auto arrays, model::ReadArrays(folder));
  std::vector<core::Value> tensors;
  tensors.reserve(arrays.size());
  for (const model::Array& array : arrays) tensors.push_back(array.tensor);
  return graph::SequenceOf(core::Kind::kTuple, tensors);
}

}  // namespace

bool RunsOnAnotherDevice() { return RunUnder() != nullptr; }

absl::StatusOr<Difference> CompareWithRunner(
    std::vector<std::string> command, const std::vector<core::Value>& inputs,
    const core::Value& expected) {
  const util::TemporaryFolder folder;
  const std::string in = folder.path() / "in";
  const std::string want = folder.path() / "want";
  const std::string got = folder.path() / "got";
  core::RunContext context;
  runner::WriteOutputs(in.c_str(),
                       graph::SequenceOf(core::Kind::kTuple, inputs), context);
  runner::WriteOutputs(want.c_str(), expected, context);
  WHITTLE_RETURN_IF_ERROR(model::ToStatus(context.status));
  if (RunsOnAnotherDevice()) command.insert(command.begin(), RunUnder());
  command.insert(command.end(), {"--inputs=" + in, "--outputs=" + got});
  WHITTLE_RETURN_IF_ERROR(util::RunProgram(command));
  WHITTLE_ASSIGN_OR_RETURN(const core::Value result, ReadFolder(got));
  WHITTLE_ASSIGN_OR_RETURN(const core::Value wanted, ReadFolder(want));
  return DifferenceOf(result, wanted);
}

}  // namespace whittle::compiler
