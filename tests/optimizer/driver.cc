// Runs models for driver.py, and checks that each run stays within the "safe"
// selection that the first one gives.

#include <cstdio>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "catalog/catalog.h"
#include "compiler/source_model.h"
#include "compiler/verify.h"
#include "model/examples.h"
#include "runtime/interpreter/session.h"
#include "runtime/interpreter/state.h"
#include "tests/operators/wire.h"
#include "tracer/recording.h"
#include "tracer/tracer.h"
#include "util/status_macros.h"

namespace whittle {
namespace {

std::vector<core::Value> ItemsOf(const core::Value& tuple) {
  std::vector<core::Value> items;
  items.assign(tuple.sequence()->items.begin(), tuple.sequence()->items.end());
  return items;
}

// What a runtime that was pruned to `selection` would have lacked.
std::string Unselected(const tracer::Recording& recording,
                       const tracer::Selection& selection) {
  tracer::Selection needed;
  for (const auto& [name, kernels] : recording.operators())
    needed.Link(*catalog::FindOperator(name), kernels);
  return absl::StrJoin(tracer::FindMissing(needed, selection), "\n");
}

// Repeats each call with other floats, so that a session makes a plan, keeps to
// it, replays it and then leaves it. Its answers must be those without a plan.
absl::Status CheckPlannedRuns(const model::Model& model,
                              const core::Value& calls) {
  model::Model plain = model.Reload();
  model::Model shared = model.Reload();
  WHITTLE_RETURN_IF_ERROR(shared.RestoreState());
  core::RunContext context;
  interpreter::Session session(shared.program());
  session.state = interpreter::CopyState(shared.program(), context);
  for (const core::Value& call : ItemsOf(calls)) {
    for (int repeat = 0; repeat < 4; ++repeat) {
      std::vector<core::Value> inputs = model::DeepCopy(ItemsOf(call));
      if (repeat == 3) inputs = compiler::WithFloatsRedrawn(inputs);
      WHITTLE_ASSIGN_OR_RETURN(const core::Value want,
                               plain.Call("forward", model::DeepCopy(inputs)));
      const core::Value got = session.Call(
          "forward", inputs.data(), static_cast<int>(inputs.size()), context);
      WHITTLE_RETURN_IF_ERROR(model::ToStatus(context.status));
      if (const compiler::Difference difference =
              compiler::DifferenceOf(got, want);
          difference.error > 0)
        return absl::InternalError("a planned run differs: " +
                                   difference.where);
    }
  }
  return absl::OkStatus();
}

// The calls share one model, so that later ones see what earlier ones wrote.
absl::Status Serve(const std::string& path, const core::Value& calls,
                   const std::vector<std::string>& methods) {
  WHITTLE_ASSIGN_OR_RETURN(const compiler::SourceModel source,
                           compiler::SourceModel::Open(path));
  model::Model model = source.original().Reload();
  std::vector<std::string> notes;
  WHITTLE_ASSIGN_OR_RETURN(
      const tracer::Selection selection,
      tracer::TraceModel(model, {{methods[0], ItemsOf(calls[0])}},
                         tracer::DTypeMode::kSafe, notes));
  if (std::getenv("WHITTLE_CHECK_PLANNED") != nullptr)
    WHITTLE_RETURN_IF_ERROR(CheckPlannedRuns(model, calls));
  WriteText("");
  auto method = methods.begin();
  for (const core::Value& inputs : ItemsOf(calls)) {
    tracer::Recording recording;
    const absl::StatusOr<core::Value> result =
        model.Call(*method++, ItemsOf(inputs), &recording);
    WriteText(result.status().message());
    WriteText(Unselected(recording, selection));
    Wire answer;
    answer.WriteValue(result.value_or(core::Value()));
    answer.WriteValue(inputs);
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace whittle

int main() {
  while (true) {
    const std::string path = whittle::ReadText();
    const std::vector<std::string> methods =
        absl::StrSplit(whittle::ReadText(), ' ');
    const absl::Status status =
        whittle::Serve(path, whittle::Wire().ReadValue(), methods);
    if (!status.ok()) whittle::WriteText(status.message());
    std::fflush(stdout);
  }
}
