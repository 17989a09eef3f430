// The records of a torch.export archive. The layout's reference is
// torch/export/pt2_archive/_package.py.

#ifndef WHITTLE_COMPILER_IMPORT_PT2_ARCHIVE_H_
#define WHITTLE_COMPILER_IMPORT_PT2_ARCHIVE_H_

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/import/pt2/program.h"
#include "runtime/core/value.h"

namespace whittle::compiler::pt2 {

// Owns all that it holds, so the file's bytes may go.
struct Archive {
  Program program;
  // By path. Tensors that shared a storage in PyTorch still do.
  std::map<std::string, core::Value> weights;
  // The arguments of forward that the model was exported with, unless they were
  // left out or only Python can rebuild them.
  std::optional<std::vector<core::Value>> sample_inputs;
};

// Whether torch.export.save of any version wrote the bytes.
bool IsArchive(std::string_view bytes);

absl::StatusOr<Archive> ReadArchive(std::string_view bytes);

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_ARCHIVE_H_
