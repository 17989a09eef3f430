#include "cli/other_programs.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "util/process.h"
#include "util/rule_tools.h"
#include "util/tool_main.h"

namespace whittle::cli {

std::optional<int> RunRuleTool(int argc, char** argv) {
  std::string_view name = argc > 1 ? argv[1] : "";
  if (!absl::ConsumePrefix(&name, "--rule_tool=")) return std::nullopt;
  // The names are those of rules/tools/tools.bzl.
  const std::map<std::string_view, int (*)(int, char**)> tools = {
      {"aot_model_compiler", rule_tools::AotModelCompiler},
      {"check_compiled", rule_tools::CheckCompiled},
      {"check_runner", rule_tools::CheckRunner},
      {"converter", rule_tools::Converter},
      {"generate_table", rule_tools::GenerateTable},
      {"model_tracer", rule_tools::ModelTracer},
      {"optimizer", rule_tools::Optimizer},
      {"print_full_table", rule_tools::PrintFullTable},
      {"sizer_tool", rule_tools::SizerTool}};
  const auto tool = tools.find(name);
  if (tool == tools.end()) return std::nullopt;
  return tool->second(argc - 1, argv + 1);
}

std::optional<int> RunServiceCommand(int argc, char** argv) {
  const std::string_view command = argc > 1 ? argv[1] : "";
  if (command != "serve" && command != "report") return std::nullopt;
  return util::RunTool("whittle", [argv] {
    std::string server = std::filesystem::canonical(util::PathOfThisProgram())
                             .replace_filename("whittle-server");
    argv[0] = server.data();
    execv(server.c_str(), argv);
    return absl::FailedPreconditionError(
        absl::StrCat(server, " cannot run (", std::strerror(errno),
                     "); keep it in the same folder as whittle"));
  });
}

void ListServiceCommands(CLI::App& app) {
  app.add_subcommand("report", "Talks to the size service.");
  app.add_subcommand("serve", "Runs the size service and its dashboard.");
}

}  // namespace whittle::cli
