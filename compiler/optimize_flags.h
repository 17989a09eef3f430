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
  app.add_option_function<std::string>(
         "--weights",
         [&request](const std::string& format) {
           request.weights =
               format == "int8" ? WeightFormat::kInt8 : WeightFormat::kFloat16;
         },
         "Store weights narrow, and widen them at load")
      ->check(CLI::IsMember({"float16", "int8"}));
  app.add_option_function<double>(
         "--tolerance",
         [&request](double tolerance) { request.tolerance = tolerance; },
         "The largest error allowed, as a share of an output's largest "
         "magnitude "
         "(default: 0.001; 0.02 with float16 weights, and 0.1 with int8)")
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
