// Which blobs of a predict net are its inputs, its state and its outputs.

#ifndef WHITTLE_COMPILER_IMPORT_CAFFE2_INTERFACE_H_
#define WHITTLE_COMPILER_IMPORT_CAFFE2_INTERFACE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/import/caffe2/net.pb.h"

namespace whittle::compiler::caffe2 {

struct Interface {
  // In the order in which Caffe2's Predictor takes them. The init net either
  // leaves them out, or fills them only so that they exist.
  std::vector<std::string> inputs;
  // The other blobs of the init net that a run reads and then writes.
  std::vector<std::string> state;
  std::vector<std::string> outputs;
};

// Fails if the init net lacks a layer's weights, or if the two are swapped.
absl::StatusOr<Interface> FindInterface(const Net& predict, const Net& init);

}  // namespace whittle::compiler::caffe2

#endif  // WHITTLE_COMPILER_IMPORT_CAFFE2_INTERFACE_H_
