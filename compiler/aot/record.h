#ifndef WHITTLE_COMPILER_AOT_RECORD_H_
#define WHITTLE_COMPILER_AOT_RECORD_H_

#include <vector>

#include "absl/status/statusor.h"
#include "compiler/aot/launches.h"
#include "model/examples.h"

namespace whittle::aot {

struct Recording {
  Launches launches;
  std::vector<core::Value> storages;  // They hold the buffers' final bytes.
};

// Runs the example. An operator can only look at a tensor's values through
// OperatorCall::Read, so if none looks at any that come from the inputs, all
// inputs of these shapes make the same launches. Otherwise, or if the model has
// state or is random, this refuses it. Scratch memory is for `max_threads`.
absl::StatusOr<Recording> Record(const model::Model& model,
                                 const model::Example& example,
                                 int max_threads);

}  // namespace whittle::aot

#endif  // WHITTLE_COMPILER_AOT_RECORD_H_
