// The records of a torch.export archive. The layout's reference is
// torch/export/pt2_archive/_package.py.

#ifndef WHITTLE_COMPILER_IMPORT_PT2_ARCHIVE_H_
#define WHITTLE_COMPILER_IMPORT_PT2_ARCHIVE_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/import/pt2/program.h"
#include "model/file.h"
#include "runtime/core/value.h"

namespace whittle::compiler::pt2 {

// Its tensors use the file's bytes in place, and keep them mapped.
struct Archive {
  Program program;
  // By path. Tensors that shared a storage in PyTorch still do.
  std::map<std::string, core::Value> weights;
  // The arguments of forward that the model was exported with, unless they were
  // left out or only Python can rebuild them.
  std::optional<std::vector<core::Value>> sample_inputs;
};

// Whether torch.export.save of any version wrote the file.
bool IsArchive(const model::ModelFile& file);

absl::StatusOr<Archive> ReadArchive(const model::ModelFile& file);

// Of all its JSON records that can be read.
Inventory ReadInventory(const model::ModelFile& file);

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_ARCHIVE_H_
