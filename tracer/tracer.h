#ifndef WHITTLE_TRACER_TRACER_H_
#define WHITTLE_TRACER_TRACER_H_

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "model/examples.h"
#include "tracer/selection.h"

namespace whittle::tracer {

enum class DTypeMode {
  kSafe,    // All that inputs of the traced dtypes can reach.
  kTraced,  // Only what ran.
  kAll,     // Every dtype of each operator that can be reached.
};

absl::StatusOr<DTypeMode> ParseDTypeMode(std::string_view name);

// Runs the model on the examples, if there are any, and selects what it needs.
// Adds to `notes` what the user should know, such as code that did not run.
absl::StatusOr<Selection> TraceModel(
    const model::Model& model, const std::vector<model::Example>& examples,
    DTypeMode mode, std::vector<std::string>& notes);

struct TracedModel {
  model::Model model;
  std::vector<model::Example> examples;
};

// Gives the program that a device will get for a path. Without one, the path
// must be that of a lite interpreter file.
using ModelOpener =
    std::function<absl::StatusOr<model::Model>(const std::string& path)>;

// Examples that are already in memory, by the path of their model.
using ExamplesByPath = std::map<std::string, std::vector<model::Example>>;

// Loads models and pairs each with its examples. `given` inputs are for the
// models without inputs of their own, or for all if every model has some.
// They replace made-up ones.
// `bundles` has, for each model or for none, a file with its inputs or "".
absl::StatusOr<std::vector<TracedModel>> LoadWithExamples(
    const std::vector<std::string>& paths,
    const std::vector<std::string>& bundles, const model::InputFlags& given,
    const ModelOpener& open = nullptr, const ExamplesByPath& known = {});

struct TraceRequest {
  std::vector<std::string> models;
  std::vector<std::string> bundles;
  model::InputFlags inputs;
  std::string dtypes = "safe";
  std::vector<std::string> selected_ops;  // YAML files to add.
  std::vector<std::string> extra_ops;
  std::vector<std::string> build_features;
  ModelOpener open;
  ExamplesByPath examples;
};

// The union of all that the request names. Prints notes to stderr as it goes.
absl::StatusOr<Selection> Trace(const TraceRequest& request);

}  // namespace whittle::tracer

#endif  // WHITTLE_TRACER_TRACER_H_
