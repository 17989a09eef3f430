// The values in the pickles of a file that PyTorch saved.

#ifndef WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_PICKLES_H_
#define WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_PICKLES_H_

#include <string>
#include <vector>

#include "model/file.h"
#include "runtime/core/program.h"
#include "runtime/core/value.h"

namespace whittle::compiler::torchscript {

struct Unpickled {
  core::Value value;
  // Each object in it, still empty, with its saved state; inner ones first.
  std::vector<core::PendingState> objects;
};

// The runtime has no complex scalars, so this is a tensor without dimensions.
core::Value ComplexNumber(double real, double imaginary);

// Reads the record NAME.pkl, whose tensors are in the folder NAME. Whatever was
// on a GPU is on the CPU, and a member of an enum is its value. `tensors` is
// the table that files up to PyTorch 1.2 refer to.
Unpickled ReadPickle(const model::ModelFile& file, const std::string& name,
                     const core::Value& tensors = {});

}  // namespace whittle::compiler::torchscript

#endif  // WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_PICKLES_H_
