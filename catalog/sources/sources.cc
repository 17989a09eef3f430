#include "catalog/sources/sources.h"

#include <algorithm>
#include <vector>

#include "re2/re2.h"

namespace whittle::catalog {

void AddIncludedSources(std::map<std::string, std::string>& files) {
  const RE2 include(R"re((?m)^#\s*include\s+"([^"]+)")re", RE2::Latin1);
  const std::span<const SourceFile> sources = RuntimeSources();
  std::vector<std::string_view> unread;
  unread.reserve(files.size());
  for (const auto& [path, text] : files) unread.push_back(text);
  while (!unread.empty()) {
    std::string_view text = unread.back();
    unread.pop_back();
    for (std::string path; RE2::FindAndConsume(&text, include, &path);) {
      const auto found = std::ranges::find(sources, path, &SourceFile::path);
      if (found != sources.end() && files.emplace(path, found->text).second)
        unread.push_back(found->text);
    }
  }
}

}  // namespace whittle::catalog
