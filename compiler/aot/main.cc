// The tool behind aot_model. It takes the flags of PyTorch's tool of this name.

#include <iostream>

#include "compiler/aot/compile_flags.h"
#include "util/command_line.h"
#include "util/rule_tools.h"

int whittle::rule_tools::AotModelCompiler(int argc, char** argv) {
  whittle::aot::CompileRequest request;
  CLI::App app("Compiles a PyTorch model to C++, for fixed input shapes.",
               "aot_model_compiler");
  whittle::aot::AddCompileFlags(app, request);
  // These are for the rule alone.
  app.add_option("--prefix", request.prefix)->group("");
  app.add_option("--output_runner", request.runner)->group("");
  app.add_option("--bundle", request.inputs.bundle)->group("");
  return whittle::util::RunCommandLine(app, argc, argv, [&] {
    return whittle::aot::Compile(request, std::cout);
  });
}
