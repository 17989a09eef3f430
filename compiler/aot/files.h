// The files of a compiled model. docs/compiler.md describes them.

#ifndef WHITTLE_COMPILER_AOT_FILES_H_
#define WHITTLE_COMPILER_AOT_FILES_H_

#include <string>
#include <string_view>

#include "compiler/aot/body_source.h"

namespace whittle::aot {

struct CompiledModel {
  std::string id;
  std::string prefix;       // Of the names in C.
  std::string header_name;  // As the source includes it.
  std::string source_name;  // Without its folder.
  const Launches& launches;
  const Layout& layout;
  BodySource body;
};

// With `embedded`, the weights come from the compiled-model file whose path is
// the source's plus ".bin". Otherwise the caller passes them.
std::string HeaderFile(const CompiledModel& model, bool embedded);
std::string SourceFile(const CompiledModel& model, bool embedded);
// Whether SourceFile made this text with `embedded`.
bool EmbedsWeights(std::string_view source);
// For embedded weights.
std::string RunnerFile(const CompiledModel& model);

// What comes before the weights in the compiled-model file.
std::string ModelFilePreamble(const CompiledModel& model);

}  // namespace whittle::aot

#endif  // WHITTLE_COMPILER_AOT_FILES_H_
