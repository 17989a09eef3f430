// The flags that model_tracer, runtime_check and the whittle command share.

#ifndef WHITTLE_TRACER_FLAGS_H_
#define WHITTLE_TRACER_FLAGS_H_

#include "CLI/CLI.hpp"
#include "model/input_flags.h"
#include "tracer/tracer.h"

namespace whittle::tracer {

using model::AddInputFlags;
using model::AddRunFlags;

inline void AddDTypesFlag(CLI::App& app, std::string& dtypes) {
  app.add_option(
         "--dtypes", dtypes,
         "Keep all that the inputs' dtypes can reach, what ran, or every dtype")
      ->check(CLI::IsMember({"safe", "traced", "all"}))
      ->capture_default_str();
}

// All but the models and the output.
inline void AddTraceFlags(CLI::App& app, TraceRequest& request) {
  AddInputFlags(app, request.inputs);
  AddRunFlags(app);
  AddDTypesFlag(app, request.dtypes);
  app.add_option("--selected_ops", request.selected_ops,
                 "YAML files or operator lists to add")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--extra_ops", request.extra_ops,
                 "Operators to add at every dtype")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--build_features", request.build_features,
                 "File forms to read, beyond those of the models")
      ->delimiter(',')
      ->allow_extra_args(false);
}

}  // namespace whittle::tracer

#endif  // WHITTLE_TRACER_FLAGS_H_
