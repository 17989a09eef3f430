// The flags that `whittle optimize` and the tool behind optimized_model share.

#ifndef WHITTLE_COMPILER_OPTIMIZE_FLAGS_H_
#define WHITTLE_COMPILER_OPTIMIZE_FLAGS_H_

#include <string>
#include <vector>

#include "CLI/CLI.hpp"
#include "compiler/model_flags.h"
#include "compiler/optimize.h"
#include "model/input_flags.h"

namespace whittle::compiler {

inline void AddNarrowingFlags(CLI::App& app, NarrowingRequest& request) {
  app.add_option_function<std::string>(
         "--weights",
         [&request](const std::string& name) {
           request.chooses = name == "auto";
           for (const WeightFormat format :
                {WeightFormat::kFloat16, WeightFormat::kBFloat16,
                 WeightFormat::kInt8, WeightFormat::kInt4}) {
             if (name == NameOf(format)) request.weights = format;
           }
         },
         "Keep weights narrow, in the file and in memory")
      ->check(CLI::IsMember({"float16", "bfloat16", "int8", "int4", "auto"}));
  app.add_option_function<std::string>(
         "--activations",
         [&request](const std::string&) { request.activations = true; },
         "Round the inputs of layers, as they run or by the calibration inputs")
      ->check(CLI::IsMember({"int8"}));
  app.add_option("--calibration", request.calibration,
                 "Real inputs for many calls of forward: .npy or .npz files")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option_function<std::string>(
         "--max_size",
         [&request](const std::string& text) {
           request.max_size = model::ParseByteCount(text);
           if (!request.max_size)
             throw CLI::ValidationError(
                 "--max_size", text + " is not a size; write it like 12MB");
         },
         "With --weights=auto: the least error in a file of at most this size")
      ->type_name("SIZE");
}

inline void AddOptimizeFlags(CLI::App& app, OptimizeRequest& request) {
  CLI::Option_group* const files = app.add_option_group("The model");
  files->require_option(1, 0);
  files->add_option("model,--model,--pred_net", request.model, kModelHelp);
  files
      ->add_option_function<std::vector<std::string>>(
          "--method",
          [&request](const std::vector<std::string>& methods) {
            for (const std::string& method : methods) {
              const size_t equals = method.find('=');
              if (equals == 0 || equals == std::string::npos)
                throw CLI::ValidationError("--method",
                                           "write it like encode=encoder.pt2");
              request.methods.push_back(
                  {method.substr(0, equals), method.substr(equals + 1)});
            }
          },
          "NAME=FILE: join a .pt2 file as the method NAME. It may be repeated")
      ->allow_extra_args(false);
  AddInitNetFlag(app, request.init_net);
  app.add_option("-o,--output", request.output, "The file to write")
      ->required();
  app.add_option_function<std::string>(
         "--format",
         [&request](const std::string& format) {
           request.compact = format == "compact";
         },
         "A compact file needs less of the runtime (default: ptl)")
      ->check(CLI::IsMember({"ptl", "compact"}));
  app.add_flag("--checksum", request.checksum,
               "Give a compact file a checksum, which each load checks");
  app.add_flag(
      "--replay", request.replay,
      "Let a compact file's runs be replayed, which is faster for tiny models");
  model::AddInputFlags(app, request.inputs);
  app.add_option("--verify_input", request.verify_input,
                 "Made-up inputs by name, as JSON or a file of it: "
                 "{\"data\": [1, [1, 3, 224, 224]]}");
  AddExpectedOutputsFlag(app, request.expected_outputs);
  model::AddRunFlags(app);
  app.add_option("--input_ranks", request.input_ranks,
                 "The ranks of forward's inputs, such as 4;2. The result "
                 "refuses others");
  app.add_flag("--portable", request.passes.portable,
               "Use only PyTorch's operators");
  app.add_flag("--strict", request.strict,
               "Fail if a batch norm is left, unless it reaches a step");
  AddNarrowingFlags(app, request.narrowing);
  app.add_option_function<double>(
         "--tolerance",
         [&request](double tolerance) { request.tolerance = tolerance; },
         "The largest error allowed, as a share of an output's largest "
         "magnitude "
         "(default: 0.001, and from 0.02 to 0.5 with narrow weights)")
      ->check(CLI::NonNegativeNumber);
  app.add_flag("--print_graph", request.print_graph,
               "Print the optimised graph");
  app.add_flag("--verify_each_pass", request.passes.verify_each_pass)
      ->group("");  // For Whittle's own tests, so the help leaves it out.
  for (const Pass& pass : AllPasses()) {
    app.add_flag(std::string("--") + pass.name,
                 request.passes.switches[pass.name] = true, pass.summary)
        ->group("Passes (all are on; switch one off like --fuse_bn=false)");
  }
}

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_OPTIMIZE_FLAGS_H_
