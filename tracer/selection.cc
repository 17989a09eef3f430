#include "tracer/selection.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "catalog/complex_forms.h"
#include "catalog/features.h"
#include "catalog/quantized_forms.h"
#include "runtime/kernels/elementwise/cast.h"
#include "runtime/loader/bytecode.h"
#include "runtime/loader/upgraders.h"
#include "util/names.h"
#include "util/status_macros.h"

namespace whittle::tracer {
namespace {

using catalog::KernelInfo;
using catalog::KernelNeeds;

void AddShapeVariants(const catalog::Operator& op, KernelNeeds& needs) {
  DTypeSet dtypes = 0;
  for (const KernelInfo* kernel : op.kernels()) {
    if (const auto found = needs.find(kernel->name); found != needs.end())
      dtypes |= found->second;
  }
  for (const KernelInfo* kernel : op.kernels()) {
    const DTypeSet kept =
        kernel->dtypes == kernels::kUntyped ? dtypes : dtypes & kernel->dtypes;
    if (kernel->chosen == kernels::Chosen::kByShape && kept != 0)
      needs[kernel->name] |= kept;
  }
}

std::vector<std::string> MissingKernels(const KernelNeeds& needed,
                                        const KernelNeeds& shipped) {
  std::vector<std::string> missing;
  for (const auto& [name, dtypes] : needed) {
    const auto found = shipped.find(name);
    if (found != shipped.end() &&
        catalog::FindKernel(name)->dtypes == kernels::kUntyped)
      continue;
    if (const DTypeSet lacking =
            dtypes & ~(found != shipped.end() ? found->second : 0)) {
      missing.push_back(
          absl::StrCat(name, " for ", catalog::DTypeNames(lacking)));
    }
  }
  return missing;
}

void LinkOldMeanings(Selection& selection) {
  for (const loader::ChangedOperator& changed : loader::kChangedOperators) {
    const catalog::Operator* const old =
        catalog::FindOperator(changed.old_name);
    const auto found = selection.operators.find(changed.name);
    if (old == nullptr || found == selection.operators.end()) continue;
    if (found->second.name_only) {
      selection.operators[changed.old_name];
    } else {
      selection.Link(*old, catalog::KernelsAt(*old, kAllDTypes));
    }
  }
}

// The tensors of elementwise operators have few sizes, and then the pool reuses
// their memory as well as a plan would.
bool GainsFromPlanner(const catalog::TableContents& table) {
  return std::ranges::any_of(table.operators, [](const auto& entry) {
    const catalog::Operator* const op = catalog::FindOperator(entry.first);
    return entry.second == catalog::Linkage::kLinked &&
           (entry.first == "whittle::replayable" ||
            !std::ranges::all_of(op->kernels(),
                                 &KernelInfo::has_element_function));
  });
}

void AddImpliedFeatures(catalog::TableContents& table) {
  std::set<std::string>& features = table.features;
  const auto has = [&](std::string_view name) {
    return features.contains(std::string(name));
  };
  if (!has(catalog::kCompact) || std::ranges::any_of(catalog::kNeedLite, has))
    features.emplace(catalog::kLite);
  if (has(catalog::kLite)) {
    for (const std::string_view name : catalog::kComeWithLite)
      features.emplace(name);
  }
  if (GainsFromPlanner(table)) features.emplace(catalog::kPlanner);
}

}  // namespace

SelectedOperator& Selection::Link(const catalog::Operator& op,
                                  const KernelNeeds& kernels) {
  SelectedOperator& selected = operators[op.schema.name];
  selected.name_only = false;
  catalog::Merge(kernels, selected.kernels);
  AddShapeVariants(op, selected.kernels);
  for (const catalog::Argument& argument : op.schema.arguments) {
    if (const catalog::Operator* custom_class =
            catalog::FindOperator(argument.element_type())) {
      Link(*custom_class,
           catalog::KernelsAt(*custom_class, SetOf(DType::kFloat32)));
    }
  }
  if (op.declaration->dtype_rule == ops::DTypeRule::kQuantized &&
      op.schema.name != catalog::kDequantizeResults) {
    LinkByName(catalog::kDequantizeResults, false, 0, *this);
  }
  return selected;
}

void Selection::Merge(const Selection& other) {
  features.insert(other.features.begin(), other.features.end());
  for (const auto& [name, theirs] : other.operators) {
    SelectedOperator& ours = operators[name];
    // The models that merely name an operator did not ask for its code.
    if (ours.name_only && !theirs.name_only) ours.models.clear();
    if (ours.name_only || !theirs.name_only)
      ours.models.insert(theirs.models.begin(), theirs.models.end());
    ours.name_only &= theirs.name_only;
    catalog::Merge(theirs.kernels, ours.kernels);
  }
}

catalog::TableContents Selection::ToTable() const {
  catalog::TableContents table{.features = features};
  for (const auto& [name, selected] : operators) {
    table.operators[name] = selected.name_only ? catalog::Linkage::kNameOnly
                                               : catalog::Linkage::kLinked;
    catalog::Merge(selected.kernels, table.kernels);
  }
  AddImpliedFeatures(table);
  return table;
}

bool LinkByName(std::string_view name, bool all_overloads, DTypeSet dtypes,
                Selection& selection) {
  const std::string_view base = name.substr(0, name.find('.'));
  bool found = loader::IsInstruction(std::string(name).c_str());
  for (const auto& [candidate, op] : catalog::AllOperators()) {
    if (candidate != name &&
        !(all_overloads && op.schema.name_without_overload() == base))
      continue;
    // aten::mul stands for mul.complex only where complex values may occur.
    if (candidate != name && (dtypes & kComplexDTypes) == 0 &&
        catalog::MakesComplex(op) && op.schema.results[0].type == "complex")
      continue;
    selection.Link(op, catalog::KernelsAt(op, dtypes));
    found = true;
  }
  return found;
}

DTypeSet DTypesMadeBy(std::string_view name) {
  const std::string_view base = name.substr(0, name.find('.'));
  const catalog::OperatorsByName& all = catalog::AllOperators();
  for (auto found = all.lower_bound(base);
       found != all.end() && found->first.starts_with(base); ++found) {
    const catalog::Operator& op = found->second;
    if (catalog::MakesComplex(op) && op.schema.results[0].type == "Tensor" &&
        op.schema.name_without_overload() == base)
      return kComplexDTypes;
  }
  return 0;
}

std::string SuggestOperator(std::string_view name) {
  std::vector<std::string> known;
  for (const auto& [candidate, op] : catalog::AllOperators()) {
    known.push_back(candidate);
    known.emplace_back(op.schema.name_without_overload());
  }
  const util::NearestName nearest = util::FindNearest(name, known);
  return nearest.is_close()
             ? absl::StrCat(" (did you mean ", nearest.name, "?)")
             : "";
}

absl::Status LinkExtraOperators(const std::vector<std::string>& names,
                                Selection& selection) {
  std::vector<std::string> unknown;
  DTypeSet dtypes = kAllDTypes;
  for (const std::string& spelling : names)
    dtypes |= DTypesMadeBy(util::SchemaName(spelling).value_or(spelling));
  for (const std::string& spelling : names) {
    const std::string name = util::SchemaName(spelling).value_or(spelling);
    if (!LinkByName(name, name.find('.') == std::string::npos, dtypes,
                    selection))
      unknown.push_back(spelling + SuggestOperator(name));
  }
  if (unknown.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("extra_ops names operators that Whittle does not have: ",
                   absl::StrJoin(unknown, ", "),
                   "; write them like aten::relu or aten::add.Tensor"));
}

std::vector<std::string> FeatureNames() {
  std::vector<std::string> names;
  for (const catalog::Feature& feature : catalog::kFeatures)
    names.emplace_back(feature.name);
  return names;
}

absl::Status CheckFeature(const std::string& name) {
  if (catalog::IsFeature(name)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("there is no build feature \"", name, "\"; there are ",
                   absl::StrJoin(FeatureNames(), ", "), ", and the nearest is ",
                   util::FindNearest(name, FeatureNames()).name));
}

absl::Status AddFeatures(const std::vector<std::string>& names,
                         Selection& selection) {
  for (const std::string& name : names) {
    WHITTLE_RETURN_IF_ERROR(CheckFeature(name));
    selection.features.insert(name);
    if (name == "upgraders") LinkOldMeanings(selection);
  }
  return absl::OkStatus();
}

std::vector<std::string> FindMissing(const Selection& needed,
                                     const Selection& shipped) {
  const catalog::TableContents table = shipped.ToTable();
  std::vector<std::string> lines;
  for (const std::string& feature : needed.features) {
    if (table.features.contains(feature) || feature == catalog::kDictIndex)
      continue;
    lines.push_back(
        absl::StrCat("the build feature ", feature,
                     ": not in the runtime, so the model will not load"));
  }
  for (const auto& [name, wanted] : needed.operators) {
    const auto found = shipped.operators.find(name);
    if (found == shipped.operators.end()) {
      lines.push_back(absl::StrCat(
          name, ": not in the runtime, so the model will not load"));
    } else if (!wanted.name_only && found->second.name_only) {
      lines.push_back(
          absl::StrCat(name, ": the runtime has its name but not its code"));
    } else if (const auto kernels =
                   MissingKernels(wanted.kernels, table.kernels);
               !kernels.empty()) {
      lines.push_back(absl::StrCat(name, ": the runtime lacks the kernel ",
                                   absl::StrJoin(kernels, "; ")));
    }
  }
  return lines;
}

}  // namespace whittle::tracer
