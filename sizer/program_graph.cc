#include "sizer/program_graph.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "re2/re2.h"
#include "sizer/names/names.h"
#include "sizer/units.h"
#include "util/status_macros.h"

namespace whittle::sizer {
namespace {

constexpr uint32_t kNone = std::numeric_limits<uint32_t>::max();
constexpr size_t kMostExplained = 5;

constexpr std::string_view kOperator = "operator ";
constexpr std::string_view kKernel = "kernel ";
constexpr std::string_view kModel = "model ";

// Whether `name` is `prefix`, or an overload, dtype or instance of it.
bool Extends(std::string_view name, std::string_view prefix) {
  return name.starts_with(prefix) &&
         (name.size() == prefix.size() ||
          absl::StrContains("./(<", name[prefix.size()]));
}

}  // namespace

std::string CpuFeatureOf(std::string_view symbol) {
  static constexpr LazyRE2 kVariant = {
      R"(^(?:\w+ )?whittle::kernels::on_(\w+)::)"};
  std::string feature;
  RE2::PartialMatch(symbol, *kVariant, &feature);
  return feature;
}

absl::StatusOr<ProgramGraph> ProgramGraph::Read(const BinaryFile& relocs,
                                                const v1::LinkInfo& info) {
  std::vector<ReferenceGraph::Array> arrays;
  for (const v1::Manifest& manifest : info.manifests()) {
    arrays.push_back({manifest.operator_array(),
                      static_cast<uint32_t>(manifest.operators_size())});
    arrays.push_back({manifest.kernel_array(),
                      static_cast<uint32_t>(manifest.kernels_size())});
  }
  ProgramGraph program;
  WHITTLE_ASSIGN_OR_RETURN(program.graph_,
                           relocs.ReadReferences(std::move(arrays)));
  for (int i = 0; i < info.manifests_size(); ++i) {
    WHITTLE_RETURN_IF_ERROR(
        program.AddManifest(info.manifests(i), program.graph_.arrays[2 * i],
                            program.graph_.arrays[2 * i + 1]));
  }
  for (uint32_t node = 0; node < program.graph_.nodes.size(); ++node) {
    const std::string feature = CpuFeatureOf(program.graph_.nodes[node].name);
    if (!feature.empty()) program.cpu_features_[feature].nodes.push_back(node);
  }
  program.FindKeepers();
  return program;
}

absl::Status ProgramGraph::AddManifest(const v1::Manifest& manifest,
                                       const ReferenceGraph::Array& operators,
                                       const ReferenceGraph::Array& kernels) {
  // The linker drops a runtime that the program does not use.
  if (!operators.found) return absl::OkStatus();
  auto& nodes = graph_.nodes;
  tables_.push_back(operators.head);
  const int kernel_count = kernels.found ? manifest.kernels_size() : 0;
  std::vector<bool> asked_for(kernel_count);

  for (int i = 0; i < manifest.operators_size(); ++i) {
    const v1::Manifest::Operator& entry = manifest.operators(i);
    const uint32_t node = operators.head + 1 + i;
    nodes[node].name = absl::StrCat(kOperator, Printable(entry.name()));
    Item& item = operators_[entry.name()];
    item.cost.set_name_only(entry.name_only() &&
                            (item.nodes.empty() || item.cost.name_only()));
    item.nodes.push_back(node);
    for (const int kernel : entry.kernels()) {
      if (kernel < 0 || kernel >= kernel_count) {
        return absl::InvalidArgumentError(
            absl::StrCat("the manifest gives ", entry.name(),
                         " a kernel that the table lacks"));
      }
      asked_for[kernel] = true;
      nodes[node].references.push_back(kernels.head + 1 + kernel);
    }
    if (entry.models().empty())
      nodes[operators.head].references.push_back(node);
    for (const std::string& model : entry.models()) {
      Nodes& model_nodes = models_[model].nodes;
      if (model_nodes.empty()) {
        model_nodes.push_back(nodes.size());
        nodes[operators.head].references.push_back(nodes.size());
        nodes.push_back({.name = absl::StrCat(kModel, Printable(model))});
      }
      nodes[model_nodes[0]].references.push_back(node);
      const auto& listed = item.cost.models();
      if (std::find(listed.begin(), listed.end(), model) == listed.end()) {
        item.cost.add_models(model);
      }
    }
  }

  for (int i = 0; i < kernel_count; ++i) {
    const v1::Manifest::Kernel& entry = manifest.kernels(i);
    const uint32_t node = kernels.head + 1 + i;
    const std::string name =
        entry.dtype().empty() ? entry.name()
                              : absl::StrCat(entry.name(), "/", entry.dtype());
    nodes[node].name = absl::StrCat(kKernel, Printable(name));
    kernels_[name].nodes.push_back(node);
    if (!entry.dtype().empty()) dtypes_[entry.dtype()].nodes.push_back(node);
    if (!asked_for[i]) nodes[operators.head].references.push_back(node);
  }
  return absl::OkStatus();
}

void ProgramGraph::FindKeepers() {
  const auto& nodes = graph_.nodes;
  keeper_.assign(nodes.size(), kNone);
  std::vector<bool> is_table(nodes.size());
  for (const uint32_t table : tables_) is_table[table] = true;
  // Breadth first, and through a table only from the table itself.
  const auto spread = [&](Nodes queue) {
    const size_t starts = queue.size();
    for (size_t i = 0; i < queue.size(); ++i) {
      if (i >= starts && is_table[queue[i]]) continue;
      for (const uint32_t next : nodes[queue[i]].references) {
        if (keeper_[next] != kNone) continue;
        keeper_[next] = queue[i];
        queue.push_back(next);
      }
    }
  };
  for (uint32_t node = 0; node < nodes.size(); ++node) {
    if (nodes[node].root_reason.empty() || is_table[node]) continue;
    keeper_[node] = node;
    roots_.push_back(node);
  }
  spread(roots_);
  for (const uint32_t table : tables_) {
    if (keeper_[table] != kNone) continue;
    keeper_[table] = table;
    roots_.push_back(table);
  }
  spread(tables_);

  // The rest is there for a reason that the file does not show, and so stays.
  // Those that nothing refers to come first, as they explain the others.
  std::vector<bool> referred_to(nodes.size());
  for (uint32_t node = 0; node < nodes.size(); ++node) {
    for (const uint32_t next : nodes[node].references) {
      if (next != node) referred_to[next] = true;
    }
  }
  for (const bool in_a_cycle : {false, true}) {
    for (uint32_t node = 0; node < nodes.size(); ++node) {
      if (keeper_[node] != kNone || referred_to[node] != in_a_cycle) continue;
      keeper_[node] = node;
      roots_.push_back(node);
      spread({node});
    }
  }

  core_ = is_table;
  Reach(roots_, core_);
  for (uint32_t node = 0; node < nodes.size(); ++node) {
    if (!core_[node]) selected_bytes_ += nodes[node].bytes;
  }
  for (const uint32_t table : tables_) core_[table] = false;
}

int64_t ProgramGraph::Reach(Nodes starts, std::vector<bool>& seen) const {
  int64_t bytes = 0;
  while (!starts.empty()) {
    const uint32_t index = starts.back();
    starts.pop_back();
    if (seen[index]) continue;
    seen[index] = true;
    const ReferenceGraph::Node& node = graph_.nodes[index];
    bytes += node.bytes;
    starts.insert(starts.end(), node.references.begin(), node.references.end());
  }
  return bytes;
}

int64_t ProgramGraph::Saving(const Nodes& removed) const {
  if (std::none_of(removed.begin(), removed.end(),
                   [&](uint32_t node) { return core_[node]; })) {
    std::vector<bool> seen = core_;
    for (const uint32_t node : removed) seen[node] = true;
    return selected_bytes_ - Reach(tables_, seen);
  }
  std::vector<bool> seen(core_.size());
  for (const uint32_t node : removed) seen[node] = true;
  int64_t total = 0;
  for (const ReferenceGraph::Node& node : graph_.nodes) total += node.bytes;
  return total - Reach(roots_, seen);
}

void ProgramGraph::AddCosts(v1::Report& report) const {
  const auto add = [&](const Items& items, auto& costs) {
    std::vector<v1::Cost> rows;
    for (const auto& [name, item] : items) {
      v1::Cost& cost = rows.emplace_back(item.cost);
      cost.set_name(name);
      cost.set_exclusive_bytes(Saving(item.nodes));
      std::vector<bool> seen = core_;
      // In a compiled model, all is core.
      cost.set_shared_bytes(std::max<int64_t>(
          Reach(item.nodes, seen) - cost.exclusive_bytes(), 0));
    }
    std::stable_sort(rows.begin(), rows.end(),
                     [](const auto& a, const auto& b) {
                       return a.exclusive_bytes() > b.exclusive_bytes();
                     });
    costs.Assign(rows.begin(), rows.end());
  };
  add(operators_, *report.mutable_operators());
  add(kernels_, *report.mutable_kernels());
  add(dtypes_, *report.mutable_dtypes());
  add(models_, *report.mutable_models());
  add(cpu_features_, *report.mutable_cpu_features());
  if (!graph_.complete) {
    report.add_notes(
        "this processor's relocations do not show who uses strings and static "
        "data, so costs leave them out");
  }
}

ProgramGraph::Nodes ProgramGraph::Match(std::string_view name) const {
  const std::string as_operator = absl::StrCat(kOperator, name);
  const std::string as_aten = absl::StrCat(kOperator, "aten::", name);
  const std::string as_kernel = absl::StrCat(kKernel, name);
  const std::string symbol = Demangle(name);
  const std::string as_import = symbol + " [imported]";
  // From the closest kind of match to the loosest.
  const std::function<bool(std::string_view)> matchers[] = {
      [&](auto text) {
        return text == as_operator || text == symbol || text == as_import;
      },
      [&](auto text) {
        return Extends(text, as_operator) || Extends(text, as_aten) ||
               Extends(text, as_kernel) || Extends(text, symbol);
      },
      // An operator that is absent must not be explained by a longer name.
      [&](auto text) {
        return !name.starts_with("aten::") && absl::StrContains(text, symbol);
      },
  };
  Nodes matches;
  for (const auto& matches_name : matchers) {
    for (uint32_t node = 0; node < graph_.nodes.size(); ++node) {
      if (matches_name(graph_.nodes[node].name)) matches.push_back(node);
    }
    if (!matches.empty()) break;
  }
  return matches;
}

std::string ProgramGraph::Chain(uint32_t node) const {
  const auto& nodes = graph_.nodes;
  std::string text = absl::StrCat(nodes[node].name, "\n");
  for (uint32_t at = node;; at = keeper_[at]) {
    const std::string& name = nodes[at].name;
    if (at != node) absl::StrAppend(&text, "  kept by ", name, "\n");
    const auto entry = name.starts_with(kOperator)
                           ? operators_.find(name.substr(kOperator.size()))
                           : operators_.end();
    if (entry != operators_.end()) {
      const v1::Cost& cost = entry->second.cost;
      if (cost.models().empty())
        text += "  asked for by a list of operators, not by a model\n";
      for (const std::string& model : cost.models()) {
        absl::StrAppend(&text, "  asked for by model ", Printable(model), "\n");
      }
      if (cost.name_only())
        text += "  It has a name in the table, and no code.\n";
      break;
    }
    if (keeper_[at] != at) continue;
    const std::string_view reason = nodes[at].root_reason;
    absl::StrAppend(&text, "  kept because ",
                    reason.empty()
                        ? "the linker did not drop it, though nothing that "
                          "runs refers to it (see --gc-sections)"
                        : reason,
                    "\n");
    break;
  }
  absl::StrAppend(&text, "  Without it, ", FormatCount(Saving({node})),
                  " fewer bytes would be loaded.\n");
  return text;
}

absl::StatusOr<std::string> ProgramGraph::Explain(std::string_view name) const {
  Nodes matches = name.empty() ? Nodes() : Match(name);
  if (matches.empty()) {
    return absl::NotFoundError(
        absl::StrCat("no operator, kernel or symbol is named '",
                     Printable(std::string(name)),
                     "'; it is not linked, or it was inlined"));
  }
  std::stable_sort(matches.begin(), matches.end(), [&](uint32_t a, uint32_t b) {
    return graph_.nodes[a].bytes > graph_.nodes[b].bytes;
  });
  std::vector<std::string> chains;
  for (const uint32_t node : matches) {
    if (chains.size() == kMostExplained) {
      chains.push_back(absl::StrCat(matches.size() - kMostExplained,
                                    " more match; give more of the name.\n"));
      break;
    }
    chains.push_back(Chain(node));
  }
  return absl::StrJoin(chains, "\n");
}

}  // namespace whittle::sizer
