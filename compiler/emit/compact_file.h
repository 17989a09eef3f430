#ifndef WHITTLE_COMPILER_EMIT_COMPACT_FILE_H_
#define WHITTLE_COMPILER_EMIT_COMPACT_FILE_H_

#include "absl/strings/cord.h"
#include "compiler/emit/lite_file.h"
#include "runtime/core/program.h"

namespace whittle::compiler {

struct CompactOptions {
  bool checksum = false;
  bool changes_state = true;  // Whether a method may.
};

// A compact file for a program that Lower gave, and that has not run. The cord
// refers to the tensors' bytes where they are.
absl::Cord EmitCompactFile(const core::Program& program,
                           const Attachments& attachments,
                           const CompactOptions& options);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_EMIT_COMPACT_FILE_H_
