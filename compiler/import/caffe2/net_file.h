// A Caffe2 net as a file: protobuf's wire format, or its text format.

#ifndef WHITTLE_COMPILER_IMPORT_CAFFE2_NET_FILE_H_
#define WHITTLE_COMPILER_IMPORT_CAFFE2_NET_FILE_H_

#include "absl/status/statusor.h"
#include "compiler/import/caffe2/net.pb.h"
#include "model/file.h"

namespace whittle::compiler::caffe2 {

// Looks no further than the first operator, so the rest may be damaged.
bool IsNet(const model::ModelFile& file);

absl::StatusOr<Net> ReadNet(const model::ModelFile& file);

}  // namespace whittle::compiler::caffe2

#endif  // WHITTLE_COMPILER_IMPORT_CAFFE2_NET_FILE_H_
