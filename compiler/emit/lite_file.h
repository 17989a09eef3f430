// The files that the optimizer writes. Each cord refers to the tensors' bytes
// where they are, and keeps them alive. Equal arguments give equal bytes.

#ifndef WHITTLE_COMPILER_EMIT_LITE_FILE_H_
#define WHITTLE_COMPILER_EMIT_LITE_FILE_H_

#include <map>
#include <string>
#include <vector>

#include "absl/strings/cord.h"
#include "model/example.h"
#include "runtime/core/program.h"

namespace whittle::compiler {

// What a .ptl file holds beside its program.
struct Attachments {
  std::map<std::string, std::string> extra_files;
  std::string input_record;  // Left out if it is empty.
};

// A .ptl file for a program that Lower gave, and that has not run.
absl::Cord EmitLiteFile(const core::Program& program,
                        const Attachments& attachments);

// A file for model::InputFlags::bundle.
absl::Cord EmitExamplesFile(const std::vector<model::Example>& examples);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_EMIT_LITE_FILE_H_
