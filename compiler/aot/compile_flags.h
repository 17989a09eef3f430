// The flags that `whittle compile` and aot_model_compiler share.

#ifndef WHITTLE_COMPILER_AOT_COMPILE_FLAGS_H_
#define WHITTLE_COMPILER_AOT_COMPILE_FLAGS_H_

#include "CLI/CLI.hpp"
#include "compiler/aot/compile.h"
#include "compiler/model_flags.h"
#include "model/input_flags.h"

namespace whittle::aot {

inline void AddCpuFeaturesFlag(
    CLI::App& app, std::string& names,
    const char* help =
        "The instruction sets to link kernels for, such as "
        "avx2,avx512,dotprod, or all or none (default: avx2)") {
  app.add_option("--cpu_features", names, help)
      ->multi_option_policy(CLI::MultiOptionPolicy::Join)
      ->delimiter(',')
      ->check([](const std::string& given) {
        return std::string(catalog::ParseCpuFeatures(given).status().message());
      });
}

inline CLI::Option* AddOptimizeForFlag(CLI::App& app, CompileRequest& request) {
  return app
      .add_option("--optimize_for", request.optimize_for,
                  "With memory, the arena and the weights are as small as can "
                  "be (default: speed)")
      ->check(CLI::IsMember({"speed", "memory"}));
}

inline void AddCompileFlags(CLI::App& app, CompileRequest& request) {
  app.add_option("model,--model", request.model, compiler::kModelHelp)
      ->required();
  compiler::AddInitNetFlag(app, request.init_net);
  app.add_option("--model_name", request.name,
                 "For the id and the names in C (default: the file's name)");
  app.add_option("--model_version", request.version,
                 "For the id (default: v1)");
  app.add_option("--method_name", request.method, "(default: forward)");
  model::AddInputFlags(app, request.inputs);
  compiler::AddExpectedOutputsFlag(app, request.expected_outputs);
  model::AddRunFlags(app);
  const auto add_output = [&](const char* flag,
                              std::optional<std::string>& path,
                              const char* help) {
    app.add_option_function<std::string>(
           flag, [&path](const std::string& given) { path = given; }, help)
        ->expected(0, 1)
        ->group("Outputs (an empty path leaves one out)");
  };
  add_output("--output_source", request.source,
             "C++, with its header beside it (default: MODEL.compiled.cc)");
  add_output("--output_model", request.model_file,
             "The id, specs and weights (default: MODEL.compiled.bin)");
  add_output("--output_llvm", request.llvm,
             "LLVM assembly (default: MODEL.compiled.ll)");
  app.add_flag("--embed_weights", request.embed_weights,
               "Link the weights in, from SOURCE.bin");
  AddCpuFeaturesFlag(app, request.cpu_features);
  AddOptimizeForFlag(app, request);
  app.add_option("--max_threads", request.max_threads,
                 "Above 1, the function takes a pool of up to so many threads")
      ->check(CLI::Range(1, 256));
  app.add_option("--clang", request.clang, "The clang for --output_llvm");
}

}  // namespace whittle::aot

#endif  // WHITTLE_COMPILER_AOT_COMPILE_FLAGS_H_
