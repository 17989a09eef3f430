#include "cmake_project/link_graph.h"

#include <filesystem>
#include <map>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "catalog/sources/sources.h"
#include "cmake_project/texts.h"

namespace whittle::cmake_project {
namespace {

using Names = std::map<std::string, std::vector<std::string>, std::less<>>;

// An archive keeps only an object's name, so namesakes in the subfolders of one
// package, such as runtime/ops, are not told apart.
Names SourcesByObject() {
  Names sources;
  for (const catalog::SourceFile& file : catalog::RuntimeSources()) {
    const std::filesystem::path path = file.path;
    if (path.extension() != ".cc") continue;
    std::filesystem::path package = path.parent_path();
    if (std::ranges::distance(package) > 2) package = package.parent_path();
    sources[package / path.stem()].push_back(path);
  }
  return sources;
}

}  // namespace

std::set<std::string> SourcesToLink(const LinkRoots& roots) {
  Names by_object = SourcesByObject();
  Names definers;  // By symbol.
  Names uses;      // By source.
  for (const std::string_view line :
       absl::StrSplit(kSymbols, '\n', absl::SkipEmpty())) {
    const std::vector<std::string> words =
        absl::StrSplit(line, absl::MaxSplits(' ', 3));
    const std::string& symbol = words[3];
    for (const std::string& source :
         by_object[absl::StrCat(words[0], "/", words[1])]) {
      if (words[2] == "U") {
        uses[source].push_back(symbol);
      } else {
        definers[symbol].push_back(source);
        definers[symbol.substr(0, symbol.find('('))].push_back(source);
      }
    }
  }

  std::set<std::string> linked;
  std::vector<std::string> wanted = roots.symbols;
  const auto want_uses_of = [&](const std::string& source) {
    wanted.insert(wanted.end(), uses[source].begin(), uses[source].end());
  };
  const auto link = [&](const std::string& source) {
    if (!linked.insert(source).second) return;
    want_uses_of(source);
    // The symbols are those of this architecture, which does not use these.
    const std::string other =
        absl::StrCat(absl::StripSuffix(source, ".cc"), "_relaxed_simd.cc");
    if (uses.contains(other)) linked.insert(other);
  };
  for (const std::string& source : roots.sources) link(source);
  for (const std::string& source : roots.included_sources) want_uses_of(source);
  while (!wanted.empty()) {
    const std::string symbol = wanted.back();
    wanted.pop_back();
    for (const std::string& source : definers[symbol]) link(source);
  }
  return linked;
}

}  // namespace whittle::cmake_project
