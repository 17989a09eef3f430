// Texts that the build puts into the program, through write_texts.sh.

#ifndef WHITTLE_CMAKE_PROJECT_TEXTS_H_
#define WHITTLE_CMAKE_PROJECT_TEXTS_H_

#include <span>

#include "catalog/sources/sources.h"

namespace whittle::cmake_project {

extern const char kCMakeTemplate[];
extern const char kLicense[];
extern const char kVersionScript[];

// All that is in the folders of bindings/.
std::span<const catalog::SourceFile> BindingFiles();

// A line for each symbol that an object of the runtime defines or uses: its
// package, the object's name, nm's letter, and the symbol.
extern const char kSymbols[];

}  // namespace whittle::cmake_project

#endif  // WHITTLE_CMAKE_PROJECT_TEXTS_H_
