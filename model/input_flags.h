#ifndef WHITTLE_MODEL_INPUT_FLAGS_H_
#define WHITTLE_MODEL_INPUT_FLAGS_H_

#include <optional>
#include <string>

#include "CLI/CLI.hpp"
#include "catalog/custom_ops.h"
#include "model/examples.h"
#include "model/limits.h"

namespace whittle::model {

inline void AddInputFlags(CLI::App& app, InputFlags& inputs) {
  app.add_option(
      "--input_dims", inputs.dims,
      "Shapes of made-up inputs for forward, such as \"1,3,224,224;4\"");
  app.add_option("--input_types", inputs.types,
                 "Their dtypes, such as \"float32;int64\" (default: float32)");
  app.add_option("--input_files", inputs.files,
                 "Real inputs for forward: .npy or .npz files, in order")
      ->delimiter(',')
      ->allow_extra_args(false);
}

// --custom_ops, --max_steps and --max_memory, for each command that runs a
// model. They take effect as they are parsed, for the whole process.
inline void AddRunFlags(CLI::App& app) {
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
  app.add_option("--max_steps", ToolLimits().steps,
                 "The most instructions in one run (default: 2^32)")
      ->check(CLI::Range(int64_t{1}, INT64_MAX).description(""));
  const auto set_memory = [](const std::string& text) {
    const std::optional<int64_t> bytes = ParseByteCount(text);
    if (!bytes)
      throw CLI::ValidationError("--max_memory",
                                 text + " is not a size; write it like 512MiB");
    ToolLimits().memory = *bytes;
  };
  app.add_option_function<std::string>(
         "--max_memory", set_memory,
         "The most bytes that one run asks for, freed or not, such as 512MiB "
         "(default: 1TiB)")
      ->type_name("SIZE");
}

}  // namespace whittle::model

#endif  // WHITTLE_MODEL_INPUT_FLAGS_H_
