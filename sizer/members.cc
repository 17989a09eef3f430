#include "sizer/members.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "re2/re2.h"
#include "sizer/names/names.h"

namespace whittle::sizer {
namespace {

std::string WholePath(const std::string& path) { return path; }

std::string WithoutVersions(const std::string& path) {
  static constexpr LazyRE2 kVersion = {
      R"(-[^/-]+(\.dist-info/|\.data/)|(\.so)(?:\.\d+)+$|)"
      R"((?:[-.]\d+)+(\.dylib|\.jar)$|-[0-9a-f]{8,}\b|(\.cpython-|\.cp)\d+)"};
  std::string stable = path;
  RE2::GlobalReplace(&stable, *kVersion, R"(\1\2\3\4)");
  return stable;
}

using Opened = std::vector<std::pair<std::string, const v1::Report*>>;

void ListOpened(const v1::Report& package, const std::string& prefix,
                Opened& opened) {
  for (const v1::Member& member : package.members()) {
    if (!member.has_report()) continue;
    opened.emplace_back(prefix + member.name(), &member.report());
    ListOpened(member.report(), prefix + member.name() + "/", opened);
  }
}

std::string Names(Opened opened) {
  constexpr size_t kNamed = 5;
  const bool more = opened.size() > kNamed;
  opened.resize(std::min(opened.size(), kNamed));
  return Printable(absl::StrCat(
      absl::StrJoin(opened, ", ",
                    [](std::string* out, auto& one) { *out += one.first; }),
      more ? " and others" : ""));
}

}  // namespace

void SumMembers(v1::Report& package) {
  auto& members = *package.mutable_members();
  std::stable_sort(members.pointer_begin(), members.pointer_end(),
                   [](const v1::Member* a, const v1::Member* b) {
                     return a->stored_bytes() > b->stored_bytes();
                   });
  package.clear_sections();
  package.clear_symbols();
  package.clear_unpacked_bytes();
  std::map<std::string_view, v1::Section*> by_type;
  for (const v1::Member& member : members) {
    package.set_unpacked_bytes(package.unpacked_bytes() +
                               member.unpacked_bytes());
    v1::Section*& section = by_type[member.type()];
    if (section == nullptr) section = package.add_sections();
    section->set_name(member.type());
    section->set_file_bytes(section->file_bytes() + member.stored_bytes());
    v1::Symbol& symbol = *package.add_symbols();
    symbol.set_name(member.name());
    symbol.set_section(member.type());
    symbol.set_file_bytes(member.stored_bytes());
  }
}

std::vector<MemberPair> PairMembers(const v1::Report& base,
                                    const v1::Report& head) {
  std::vector<MemberPair> pairs;
  for (const v1::Member& member : head.members())
    pairs.push_back({.head = &member});
  std::vector<const v1::Member*> left(base.members().pointer_begin(),
                                      base.members().pointer_end());
  for (const auto key : {WholePath, WithoutVersions}) {
    std::multimap<std::string, const v1::Member*> waiting;
    for (const v1::Member* member : left)
      waiting.emplace(key(member->name()), member);
    for (MemberPair& pair : pairs) {
      if (pair.base != nullptr || waiting.empty()) continue;
      const std::string name = key(pair.head->name());
      const auto found = waiting.lower_bound(name);
      if (found == waiting.end() || found->first != name) continue;
      pair.base = found->second;
      waiting.erase(found);
    }
    left.clear();
    for (const auto& [name, member] : waiting) left.push_back(member);
  }
  for (const v1::Member* member : left) pairs.push_back({.base = member});
  return pairs;
}

absl::StatusOr<v1::Report> MemberReport(const v1::Report& package,
                                        std::string_view path) {
  const std::string name = Printable(package.name());
  if (package.subject() != v1::SUBJECT_PACKAGE)
    return absl::NotFoundError(name + " is no package, so it has no members");
  Opened opened;
  ListOpened(package, "", opened);
  const std::string ending = absl::StrCat("/", path);
  const std::string stable_ending = WithoutVersions(ending);
  const std::function<bool(const std::string&)> tests[] = {
      [&](const std::string& one) { return one == path; },
      [&](const std::string& one) { return one.ends_with(ending); },
      [&](const std::string& one) {
        return WithoutVersions("/" + one).ends_with(stable_ending);
      }};
  for (const auto& matches : tests) {
    Opened found = opened;
    std::erase_if(found, [&](auto& one) { return !matches(one.first); });
    if (found.size() == 1) return *found[0].second;
    if (found.empty()) continue;
    return absl::NotFoundError(absl::StrCat(name, " has several members '",
                                            path, "'; name one of ",
                                            Names(std::move(found))));
  }
  return absl::NotFoundError(
      absl::StrCat(name, " has no binary, model or archive '", path, "'",
                   opened.empty() ? "" : "; it has " + Names(opened)));
}

}  // namespace whittle::sizer
