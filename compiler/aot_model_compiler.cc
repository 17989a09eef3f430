// The tool behind aot_model. It takes the flags of PyTorch's tool of this name.

#include <iostream>

#include "compiler/aot/compile_flags.h"
#include "util/files.h"

int main(int argc, char** argv) {
  whittle::util::EnterInvocationFolder();
  whittle::aot::CompileRequest request;
  CLI::App app("Compiles a PyTorch model to C++, for fixed input shapes.",
               "aot_model_compiler");
  whittle::aot::AddCompileFlags(app, request);
  // These are for the rule alone.
  app.add_option("--prefix", request.prefix)->group("");
  app.add_option("--output_runner", request.runner)->group("");
  app.add_option("--bundle", request.inputs.bundle)->group("");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  const absl::Status status = whittle::aot::Compile(request, std::cout);
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
