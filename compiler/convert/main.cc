// The tool behind lite_model.

#include <iostream>

#include "compiler/convert/convert_flags.h"
#include "util/command_line.h"
#include "util/rule_tools.h"

int whittle::rule_tools::Converter(int argc, char** argv) {
  whittle::compiler::ConvertRequest request;
  CLI::App app("Converts a full TorchScript file to a .ptl.", "converter");
  whittle::compiler::AddConvertFlags(app, request);
  return whittle::util::RunCommandLine(app, argc, argv, [&] {
    return whittle::compiler::ConvertToLite(request, std::cerr);
  });
}
