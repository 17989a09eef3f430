// The runtime's sources and Highway's headers, which the tools carry so that
// they need no checkout.

#ifndef WHITTLE_CATALOG_SOURCES_SOURCES_H_
#define WHITTLE_CATALOG_SOURCES_SOURCES_H_

#include <map>
#include <span>
#include <string>
#include <string_view>

namespace whittle::catalog {

struct SourceFile {
  std::string_view path;  // As it is included, such as "runtime/aot/spec.h".
  std::string_view text;
};

std::span<const SourceFile> RuntimeSources();

// Adds those that the files include, directly or not, on any platform.
void AddIncludedSources(std::map<std::string, std::string>& files);

}  // namespace whittle::catalog

#endif  // WHITTLE_CATALOG_SOURCES_SOURCES_H_
