// Imports what torch.export.save wrote, with PyTorch 2.9 or later.

#ifndef WHITTLE_COMPILER_IMPORT_PT2_IMPORTER_H_
#define WHITTLE_COMPILER_IMPORT_PT2_IMPORTER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/import/importer.h"
#include "model/file.h"

namespace whittle::compiler::pt2 {

// Each program becomes a method, which refuses the inputs that the export is
// not valid for. It uses only operators that both Whittle and PyTorch have.
extern const Importer kImporter;

struct Part {
  model::ModelFile file;
  // The name for its only program. If it is empty, its programs keep theirs.
  std::string method;
};

// As if one archive held all their programs. Errors start with a file's name.
absl::StatusOr<Imported> ImportJoined(const std::vector<Part>& parts);

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_IMPORTER_H_
