// The flags of `whittle convert`, and of the tool behind lite_model.

#ifndef WHITTLE_COMPILER_CONVERT_CONVERT_FLAGS_H_
#define WHITTLE_COMPILER_CONVERT_CONVERT_FLAGS_H_

#include "CLI/CLI.hpp"
#include "compiler/convert/convert.h"
#include "model/input_flags.h"

namespace whittle::compiler {

inline void AddConvertFlags(CLI::App& app, ConvertRequest& request) {
  app.add_option("model,--model", request.model, "The .pt file")->required();
  app.add_option("-o,--output", request.output, "The .ptl file to write")
      ->required();
  app.add_option("--python", "Has no effect: no Python is needed");
  model::AddRunFlags(app);
}

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_CONVERT_CONVERT_FLAGS_H_
