// A method's inputs in a file that PyTorch saved, for --pt_inputs.

#ifndef WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_SAVED_INPUTS_H_
#define WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_SAVED_INPUTS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/core/program.h"
#include "runtime/core/value.h"

namespace whittle::compiler::torchscript {

// The file is a scripted module whose attributes are the inputs, or what
// torch.save wrote for a tensor, tuple, list or dict. Names that are all the
// method's parameters give the order.
absl::StatusOr<std::vector<core::Value>> ReadSavedInputs(
    const std::string& path, const core::Function& method);

}  // namespace whittle::compiler::torchscript

#endif  // WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_SAVED_INPUTS_H_
