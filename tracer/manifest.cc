#include "tracer/manifest.h"

#include <cstdint>
#include <map>

#include "absl/strings/str_cat.h"
#include "catalog/table_source.h"
#include "nlohmann/json.hpp"

namespace whittle::tracer {
namespace {

constexpr int kFormatVersion = 1;
constexpr std::string_view kScope =
    "whittle::runtimes::(anonymous namespace)::";

}  // namespace

std::string ManifestJson(const Selection& selection,
                         std::string_view function) {
  using Json = nlohmann::json;
  Json kernels = Json::array();
  std::map<uint32_t, size_t> index_of_key;
  for (const auto& [key, row] :
       catalog::KernelRows(selection.ToTable().kernels)) {
    const bool typed = row.kernel->dtypes != ::whittle::kernels::kUntyped;
    index_of_key[key] = kernels.size();
    kernels.push_back({{"name", row.kernel->name},
                       {"dtype", typed ? DTypeName(row.dtype) : ""}});
  }

  Json operators = Json::array();
  for (const auto& [name, selected] : selection.operators) {
    Json indices = Json::array();
    for (const auto& [key, row] : catalog::KernelRows(selected.kernels)) {
      indices.push_back(index_of_key.at(key));
    }
    operators.push_back({{"name", name},
                         {"nameOnly", selected.name_only},
                         {"kernels", indices},
                         {"models", selected.models}});
  }

  const Json manifest = {
      {"formatVersion", kFormatVersion},
      {"operatorArray",
       absl::StrCat(kScope, catalog::OperatorArrayName(function))},
      {"kernelArray", absl::StrCat(kScope, catalog::KernelArrayName(function))},
      {"operators", operators},
      {"kernels", kernels},
  };
  // Names come from model files, and may not be UTF-8.
  return manifest.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace whittle::tracer
