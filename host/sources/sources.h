#ifndef WHITTLE_HOST_SOURCES_SOURCES_H_
#define WHITTLE_HOST_SOURCES_SOURCES_H_

#include <span>
#include <string_view>

namespace whittle::host {

struct SourceFile {
  std::string_view path;  // As it is included, such as "runtime/aot/spec.h".
  std::string_view text;
};

// The sources that a compiled model includes, which the tools carry so that
// they need no checkout.
std::span<const SourceFile> RuntimeSources();

}  // namespace whittle::host

#endif  // WHITTLE_HOST_SOURCES_SOURCES_H_
