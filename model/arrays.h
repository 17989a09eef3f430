// Tensors from NumPy's files, for host tools. A device's runner reads only
// little-endian .npy files.

#ifndef WHITTLE_MODEL_ARRAYS_H_
#define WHITTLE_MODEL_ARRAYS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/core/program.h"
#include "runtime/core/value.h"

namespace whittle::model {

struct Array {
  std::string name;  // Empty, unless numpy.savez was given it by keyword.
  core::Value tensor;
};

// Reads a .npy file of any version, byte order and element order, a .npz file,
// or a folder of 0.npy, 1.npy, ...
absl::StatusOr<std::vector<Array>> ReadArrays(const std::string& path);

enum class Parameters { kAll, kTensors };

// Puts arrays in the order of those parameters of the method, which may be
// null. If any array has a parameter's name, all with names go by name, and
// the parameters that they skip get their defaults.
absl::StatusOr<std::vector<core::Value>> OrderAsInputs(
    const std::vector<Array>& arrays, const core::Function* method,
    Parameters which);

}  // namespace whittle::model

#endif  // WHITTLE_MODEL_ARRAYS_H_
