#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "catalog/features.h"
#include "tracer/selection_yaml.h"
#include "tracer/yaml_facts.h"
#include "yaml-cpp/emitter.h"
#include "yaml-cpp/stlemitter.h"

namespace whittle::tracer {
namespace {

std::vector<std::string> ScalarTypeNames(DTypeSet dtypes) {
  std::vector<std::string> names;
  for (DType dtype : catalog::DTypesIn(dtypes))
    names.emplace_back(ScalarTypeName(dtype));
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> FactsOf(const SelectedOperator& selected) {
  std::vector<std::string> facts = {
      std::string(selected.name_only ? kNameOnlyFact : kLinkedFact)};
  for (const auto& [kernel, dtypes] : selected.kernels) {
    if (dtypes == 0)
      continue;  // It was listed only at dtypes that Whittle lacks.
    facts.push_back(absl::StrCat(kKernelFact, kernel, " ",
                                 absl::StrJoin(ScalarTypeNames(dtypes), " ")));
  }
  for (const std::string& model : selected.models)
    facts.push_back(absl::StrCat(kModelFact, model));
  return facts;
}

// An empty collection is written in its key's line: torchgen needs {} and [].
template <typename Collection>
void BeginEntry(const char* key, const Collection& collection,
                YAML::Emitter& out) {
  out << YAML::Key << key << YAML::Value;
  if (collection.empty()) out << YAML::Flow;
}

}  // namespace

std::string ToYaml(const Selection& selection) {
  std::vector<std::string> facts = {absl::StrCat(kFormatFact, kFormatVersion)};
  std::vector<std::string> classes;
  std::map<std::string, std::vector<std::string>> operators;
  for (const auto& [name, selected] : selection.operators) {
    if (!name.starts_with(catalog::kCustomClassPrefix)) {
      operators[name] = FactsOf(selected);
      continue;
    }
    classes.push_back(name.substr(name.rfind('.') + 1));
    for (const std::string& fact : FactsOf(selected))
      facts.push_back(absl::StrCat(name, " ", fact));
  }
  std::map<std::string, std::vector<std::string>> kernels;
  for (const auto& [name, dtypes] : selection.ToTable().kernels)
    kernels[name] = ScalarTypeNames(dtypes);

  YAML::Emitter out;
  out << YAML::BeginMap;
  out << YAML::Key << "include_all_non_op_selectives" << YAML::Value << false;
  // Selections for lite files alone stay as earlier releases can read them.
  std::set<std::string> features = selection.features;
  if (!features.contains(std::string(catalog::kCompact)))
    features.erase(std::string(catalog::kLite));
  out << YAML::Key << "build_features" << YAML::Value << YAML::Flow << features;
  BeginEntry("operators", operators, out);
  out << YAML::BeginMap;
  for (const auto& [name, operator_facts] : operators) {
    // Operators call each other directly, so every selected one is a root.
    out << YAML::Key << name << YAML::Value << YAML::BeginMap;
    out << YAML::Key << "is_used_for_training" << YAML::Value << false;
    out << YAML::Key << "is_root_operator" << YAML::Value << true;
    out << YAML::Key << "include_all_overloads" << YAML::Value << false;
    out << YAML::Key << "debug_info" << YAML::Value << operator_facts
        << YAML::EndMap;
  }
  out << YAML::EndMap;
  BeginEntry("kernel_metadata", kernels, out);
  out << kernels;
  BeginEntry("custom_classes", classes, out);
  out << classes;
  out << YAML::Key << "debug_info" << YAML::Value << facts << YAML::EndMap;
  return absl::StrCat(out.c_str(), "\n");
}

}  // namespace whittle::tracer
