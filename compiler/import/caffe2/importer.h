// Imports a Caffe2 model: a predict net, with the init net that has its
// weights.

#ifndef WHITTLE_COMPILER_IMPORT_CAFFE2_IMPORTER_H_
#define WHITTLE_COMPILER_IMPORT_CAFFE2_IMPORTER_H_

#include "absl/status/statusor.h"
#include "compiler/import/importer.h"
#include "model/file.h"

namespace whittle::compiler::caffe2 {

// Its `import` is for a net without weights.
extern const Importer kImporter;

absl::StatusOr<Imported> ImportWithInitNet(const model::ModelFile& predict_net,
                                           const model::ModelFile& init_net);

}  // namespace whittle::compiler::caffe2

#endif  // WHITTLE_COMPILER_IMPORT_CAFFE2_IMPORTER_H_
