// --verify_input, by which Caffe2's optimizer is given its inputs' shapes.

#ifndef WHITTLE_COMPILER_VERIFY_INPUT_H_
#define WHITTLE_COMPILER_VERIFY_INPUT_H_

#include <string>

#include "absl/status/statusor.h"
#include "model/examples.h"

namespace whittle::compiler {

// Puts the flag's value, if it has one, into input_dims and input_types. It is
// JSON from the name of each input of forward to [type, shape], or a file of
// it.
absl::StatusOr<model::InputFlags> WithVerifyInput(model::InputFlags flags,
                                                  const std::string& value,
                                                  const model::Model& model);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_VERIFY_INPUT_H_
