// Runs models for driver.py, and checks that each run stays within the "safe"
// selection that the first one gives.

#include <cstdio>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "catalog/catalog.h"
#include "host/model/examples.h"
#include "host/status_macros.h"
#include "tests/operators/wire.h"
#include "tracer/recording.h"
#include "tracer/tracer.h"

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

// The calls share one model, so that later ones see what earlier ones wrote.
absl::Status Serve(const std::string& path, const core::Value& calls) {
  WHITTLE_ASSIGN_OR_RETURN(host::Model model, host::Model::Load(path));
  std::vector<std::string> notes;
  WHITTLE_ASSIGN_OR_RETURN(
      const tracer::Selection selection,
      tracer::TraceModel(model, {{"forward", ItemsOf(calls[0])}},
                         tracer::DTypeMode::kSafe, notes));
  WriteText("");
  for (const core::Value& inputs : ItemsOf(calls)) {
    tracer::Recording recording;
    const absl::StatusOr<core::Value> result =
        model.Call("forward", ItemsOf(inputs), &recording);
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
    const absl::Status status =
        whittle::Serve(path, whittle::Wire().ReadValue());
    if (!status.ok()) whittle::WriteText(status.message());
    std::fflush(stdout);
  }
}
