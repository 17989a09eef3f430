#ifndef WHITTLE_MODEL_INPUT_FLAGS_H_
#define WHITTLE_MODEL_INPUT_FLAGS_H_

#include "CLI/CLI.hpp"
#include "catalog/custom_ops.h"
#include "model/examples.h"

namespace whittle::model {

inline void AddInputFlags(CLI::App& app, InputFlags& inputs) {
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

// The libraries are loaded as the flags are parsed.
inline void AddCustomOpsFlag(CLI::App& app) {
  const auto load = [](const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
      if (const absl::Status status = catalog::LoadCustomOps(path);
          !status.ok())
        throw CLI::ValidationError(std::string(status.message()));
    }
  };
  app.add_option_function<std::vector<std::string>>(
         "--custom_ops", load, "The files of custom_op_library targets")
      ->delimiter(',')
      ->allow_extra_args(false);
}

}  // namespace whittle::model

#endif  // WHITTLE_MODEL_INPUT_FLAGS_H_
