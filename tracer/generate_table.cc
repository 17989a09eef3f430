// Turns a selection's YAML into the source, header and manifest of its operator
// table, and its runner's source. Only the rules call it.

#include <string>
#include <vector>

#include "catalog/custom_ops.h"
#include "catalog/table_source.h"
#include "tracer/manifest.h"
#include "tracer/selection_yaml.h"
#include "util/files.h"
#include "util/rule_tools.h"
#include "util/status_macros.h"
#include "util/tool_main.h"

namespace whittle::tracer {
namespace {

absl::Status Generate(const std::vector<std::string>& args) {
  if (args.size() < 7) {
    return absl::InvalidArgumentError(
        "usage: generate_table FUNCTION CPU_FEATURES SOURCE HEADER MANIFEST "
        "RUNNER YAML "
        "[CUSTOM_OPS...]");
  }
  for (size_t i = 7; i < args.size(); ++i)
    WHITTLE_RETURN_IF_ERROR(catalog::LoadCustomOps(args[i]));
  const std::string& function = args[0];
  WHITTLE_ASSIGN_OR_RETURN(const catalog::CpuFeatures cpu_features,
                           catalog::ParseCpuFeatures(args[1]));
  std::vector<std::string>
      warnings;  // The tracer that wrote the YAML has printed them.
  WHITTLE_ASSIGN_OR_RETURN(const Selection selection,
                           ReadSelections({args[6]}, warnings));
  return util::WriteFiles(
      {{args[2],
        catalog::TableSource(selection.ToTable(), function, cpu_features)},
       {args[3], catalog::TableHeader(function)},
       {args[4], ManifestJson(selection, function)},
       {args[5], catalog::RunnerSource(function)}});
}

}  // namespace
}  // namespace whittle::tracer

int whittle::rule_tools::GenerateTable(int argc, char** argv) {
  return whittle::util::RunTool("generate_table", [&] {
    return whittle::tracer::Generate({argv + 1, argv + argc});
  });
}
