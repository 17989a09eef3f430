// The real inputs that the optimizer measures a model on.

#ifndef WHITTLE_COMPILER_QUANTIZE_CALIBRATION_H_
#define WHITTLE_COMPILER_QUANTIZE_CALIBRATION_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/example.h"
#include "model/model.h"

namespace whittle::compiler {

// Gives calls of forward. A .npz file or a folder holds the inputs of one call,
// and so do as many .npy files in a row as forward has inputs. Arrays that
// stack several calls are split, going by the shapes of the first of
// `examples`.
absl::StatusOr<std::vector<model::Example>> ReadCalibration(
    const std::vector<std::string>& paths, const model::Model& model,
    const std::vector<model::Example>& examples);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_QUANTIZE_CALIBRATION_H_
