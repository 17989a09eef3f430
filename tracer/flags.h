// The flags that model_tracer, runtime_check and the whittle command share.

#ifndef WHITTLE_TRACER_FLAGS_H_
#define WHITTLE_TRACER_FLAGS_H_

#include "CLI/CLI.hpp"
#include "tracer/tracer.h"

namespace whittle::tracer {

inline void AddInputFlags(CLI::App& app, host::InputFlags& inputs) {
  app.add_option(
      "--input_dims", inputs.dims,
      "Shapes of made-up inputs for forward, such as \"1,3,224,224;4\"");
  app.add_option("--input_types", inputs.types,
                 "Their dtypes, such as \"float32;int64\" (default: float32)");
  app.add_option("--input_files", inputs.files,
                 "Real inputs for forward: .npy files, in order")
      ->delimiter(',')
      ->allow_extra_args(false);
}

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
  AddDTypesFlag(app, request.dtypes);
  app.add_option("--selected_ops", request.selected_ops,
                 "YAML files or operator lists to add")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--extra_ops", request.extra_ops,
                 "Operators to add at every dtype")
      ->delimiter(',')
      ->allow_extra_args(false);
}

}  // namespace whittle::tracer

#endif  // WHITTLE_TRACER_FLAGS_H_
