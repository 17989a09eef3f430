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
#include "compiler/import/pt2/sample.h"
#include "model/file.h"
#include "runtime/core/value.h"

namespace whittle::compiler::pt2 {

// One exported program. Its tensors use the file's bytes in place, and keep
// them mapped.
struct Export {
  std::string method;  // The name that it gets in the module.
  Program program;
  // By path. Tensors that shared a storage in PyTorch still do.
  std::map<std::string, core::Value> weights;
  std::optional<Sample> sample;  // Unless it was left out.
};

struct Archive {
  std::vector<Export> exports;  // At least one.
  std::map<std::string, std::string> extra_files;
  std::vector<std::string> warnings;
};

// Whether torch.export.save of any version wrote the file.
bool IsArchive(const model::ModelFile& file);

absl::StatusOr<Archive> ReadArchive(const model::ModelFile& file);

// Of all the JSON records that can be read, by method.
std::map<std::string, Inventory> ReadInventories(const model::ModelFile& file);

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_ARCHIVE_H_
