// The files that make an export a Gradle module or a Swift package.

#ifndef WHITTLE_CMAKE_PROJECT_BINDINGS_H_
#define WHITTLE_CMAKE_PROJECT_BINDINGS_H_

#include <string>
#include <vector>

#include "cmake_project/folder.h"

namespace whittle::cmake_project {

// The library's sources, by what they are optimised for.
struct LibrarySources {
  std::vector<std::string> small;
  std::vector<std::string> fast;
};

void AddAndroidModule(const std::string& name, Files& files);

// `files` must have the runtime's headers.
void AddSwiftPackage(const std::string& name, LibrarySources sources,
                     bool error_text, Files& files);

}  // namespace whittle::cmake_project

#endif  // WHITTLE_CMAKE_PROJECT_BINDINGS_H_
