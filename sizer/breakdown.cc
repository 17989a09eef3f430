#include "sizer/breakdown.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "re2/re2.h"
#include "sizer/members.h"
#include "sizer/names/names.h"
#include "util/status_macros.h"

namespace whittle::sizer {
namespace {

constexpr std::string_view kFilteredOut = "[filtered out]";
constexpr std::string_view kNotTensors = "[not tensors]";

std::string_view RowName(const v1::Symbol& symbol, Dimension dimension) {
  switch (dimension) {
    case Dimension::kSection:
      return symbol.section();
    case Dimension::kSymbol:
      return symbol.name();
    case Dimension::kSource:
      return symbol.source();
    case Dimension::kPackage:
      return symbol.package();
    case Dimension::kLayer:
      return symbol.layer().empty() ? kNotTensors : symbol.layer();
    case Dimension::kDType:
      return symbol.dtype().empty() ? kNotTensors : symbol.dtype();
  }
  return {};
}

std::string& MutableRowName(v1::Symbol& symbol, Dimension dimension) {
  return dimension == Dimension::kSection  ? *symbol.mutable_section()
         : dimension == Dimension::kSymbol ? *symbol.mutable_name()
         : dimension == Dimension::kSource ? *symbol.mutable_source()
         : dimension == Dimension::kLayer  ? *symbol.mutable_layer()
         : dimension == Dimension::kDType  ? *symbol.mutable_dtype()
                                           : *symbol.mutable_package();
}

absl::flat_hash_set<std::string_view> StrippableSections(
    const v1::Report& report) {
  absl::flat_hash_set<std::string_view> names;
  for (const v1::Section& section : report.sections()) {
    if (section.strippable()) names.insert(section.name());
  }
  return names;
}

// Sums rows by name, in the order in which the names first come.
class Sums {
 public:
  explicit Sums(size_t expected) { index_.reserve(expected); }

  void Add(const Sum& row) {
    const auto [entry, added] = index_.try_emplace(row.name, sums_.size());
    if (added) sums_.push_back({.name = row.name});
    Sum& sum = sums_[entry->second];
    sum.file_bytes += row.file_bytes;
    sum.memory_bytes += row.memory_bytes;
    sum.strippable = sum.strippable && row.strippable;
  }

  std::vector<Sum> Take() { return std::move(sums_); }

 private:
  absl::flat_hash_map<std::string_view, size_t> index_;
  std::vector<Sum> sums_;
};

absl::StatusOr<std::unique_ptr<RE2>> Compile(std::string_view pattern) {
  auto compiled = std::make_unique<RE2>(pattern, RE2::Quiet);
  if (compiled->ok()) return compiled;
  return absl::InvalidArgumentError(absl::StrCat(
      "'", pattern, "' is not an RE2 pattern: ", compiled->error()));
}

struct Group {
  std::string name;
  std::unique_ptr<RE2> pattern;
};

absl::StatusOr<Group> ParseGroup(std::string_view text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string_view::npos) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the group '", text, "' is not NAME=PATTERN, such as 'std=^std::'"));
  }
  Group group = {.name = std::string(text.substr(0, equals))};
  WHITTLE_ASSIGN_OR_RETURN(group.pattern, Compile(text.substr(equals + 1)));
  if (std::string why; !group.pattern->CheckRewriteString(group.name, &why)) {
    return absl::InvalidArgumentError(
        absl::StrCat("the group '", text, "' has a bad name: ", why));
  }
  return group;
}

bool Matches(const v1::Symbol& symbol, const RE2& filter) {
  const auto found = [&](std::string_view text) {
    return RE2::PartialMatch(text, filter);
  };
  return found(symbol.name()) || found(symbol.section()) ||
         found(symbol.source()) || found(symbol.package()) ||
         (!symbol.dtype().empty() &&
          (found(symbol.layer()) || found(symbol.dtype()))) ||
         std::any_of(symbol.aliases().begin(), symbol.aliases().end(), found);
}

void Regroup(const std::vector<Group>& groups, std::string& name) {
  for (const Group& group : groups) {
    if (std::string renamed;
        RE2::Extract(name, *group.pattern, group.name, &renamed)) {
      if (renamed != name) name = UserRow(std::move(renamed));
      return;
    }
  }
}

// Groups are of the members' types or of their paths. A member that is not kept
// for itself is kept if any of its symbols is, and then shows only those.
absl::Status SelectMembers(const Selection& selection, const RE2& filter,
                           const std::vector<Group>& groups,
                           v1::Report& package) {
  google::protobuf::RepeatedPtrField<v1::Member> members;
  members.Swap(package.mutable_members());
  absl::flat_hash_map<std::pair<std::string, std::string>, v1::Member*> sums;
  for (v1::Member& member : members) {
    bool kept = RE2::PartialMatch(member.name(), filter) ||
                RE2::PartialMatch(member.type(), filter);
    if (!kept && std::ranges::any_of(
                     member.report().symbols(),
                     [&](auto& symbol) { return Matches(symbol, filter); })) {
      kept = true;
      WHITTLE_RETURN_IF_ERROR(ApplySelection({.filter = selection.filter},
                                             *member.mutable_report()));
    }
    if (kept) {
      Regroup(groups, selection.dimension == Dimension::kSection
                          ? *member.mutable_type()
                          : *member.mutable_name());
    } else {
      member.set_name(kFilteredOut);
      member.set_type(kFilteredOut);
      member.clear_report();
    }
    v1::Member*& sum = sums[{member.name(), member.type()}];
    if (sum == nullptr) {
      sum = package.add_members();
      *sum = std::move(member);
      continue;
    }
    sum->set_stored_bytes(sum->stored_bytes() + member.stored_bytes());
    sum->set_unpacked_bytes(sum->unpacked_bytes() + member.unpacked_bytes());
    sum->clear_report();
  }
  SumMembers(package);
  return absl::OkStatus();
}

}  // namespace

std::vector<Sum> SumBy(const v1::Report& report, Dimension dimension) {
  Sums sums(dimension == Dimension::kSymbol ? report.symbols_size() : 0);
  if (dimension == Dimension::kSection) {
    for (const v1::Section& section : report.sections()) {
      sums.Add({section.name(), section.file_bytes(), section.memory_bytes(),
                section.strippable()});
    }
  } else {
    const auto strippable = StrippableSections(report);
    for (const v1::Symbol& symbol : report.symbols()) {
      const bool strips = strippable.contains(symbol.section());
      std::string_view name = RowName(symbol, dimension);
      if (name.empty()) name = strips ? "[strippable]" : "[unknown]";
      sums.Add({name, symbol.file_bytes(), symbol.memory_bytes(), strips});
    }
  }
  std::vector<Sum> rows = sums.Take();
  const auto rank = [](const Sum& row) {
    return row.name == kFilteredOut ? 2 : row.strippable ? 1 : 0;
  };
  // Ties keep the report's order, which saves comparing long names.
  std::stable_sort(rows.begin(), rows.end(), [&](const Sum& a, const Sum& b) {
    if (rank(a) != rank(b)) return rank(a) < rank(b);
    return std::max(a.file_bytes, a.memory_bytes) >
           std::max(b.file_bytes, b.memory_bytes);
  });
  return rows;
}

absl::Status ApplySelection(const Selection& selection, v1::Report& report) {
  WHITTLE_ASSIGN_OR_RETURN(const auto filter, Compile(selection.filter));
  std::vector<Group> groups;
  for (const std::string& text : selection.groups) {
    WHITTLE_ASSIGN_OR_RETURN(Group group, ParseGroup(text));
    groups.push_back(std::move(group));
  }
  if (selection.filter.empty() && groups.empty()) return absl::OkStatus();
  if (report.subject() == v1::SUBJECT_PACKAGE)
    return SelectMembers(selection, *filter, groups, report);

  const auto strippable = StrippableSections(report);
  Sums sections(0);
  for (v1::Symbol& symbol : *report.mutable_symbols()) {
    bool strips = strippable.contains(symbol.section());
    if (Matches(symbol, *filter)) {
      Regroup(groups, MutableRowName(symbol, selection.dimension));
    } else {
      symbol.set_name(kFilteredOut);
      symbol.set_section(kFilteredOut);
      symbol.set_source(kFilteredOut);
      symbol.set_package(kFilteredOut);
      symbol.clear_aliases();
      if (report.subject() == v1::SUBJECT_MODEL) {
        symbol.set_layer(kFilteredOut);
        symbol.set_dtype(kFilteredOut);
        symbol.clear_shape();
      }
      strips = false;
    }
    sections.Add(
        {symbol.section(), symbol.file_bytes(), symbol.memory_bytes(), strips});
  }

  report.clear_sections();
  for (const Sum& sum : sections.Take()) {
    v1::Section& section = *report.add_sections();
    section.set_name(sum.name);
    section.set_file_bytes(sum.file_bytes);
    section.set_memory_bytes(sum.memory_bytes);
    section.set_strippable(sum.strippable);
  }
  // One symbol stands for all that were filtered out.
  auto& symbols = *report.mutable_symbols();
  int kept = 0;
  v1::Symbol* filtered = nullptr;
  for (int i = 0; i < symbols.size(); ++i) {
    v1::Symbol& symbol = symbols[i];
    if (symbol.section() != kFilteredOut || filtered == nullptr) {
      if (symbol.section() == kFilteredOut) filtered = &symbol;
      symbols.SwapElements(kept++, i);
      continue;
    }
    filtered->set_file_bytes(filtered->file_bytes() + symbol.file_bytes());
    filtered->set_memory_bytes(filtered->memory_bytes() +
                               symbol.memory_bytes());
  }
  symbols.DeleteSubrange(kept, symbols.size() - kept);
  return absl::OkStatus();
}

}  // namespace whittle::sizer
