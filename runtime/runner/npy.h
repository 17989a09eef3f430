// NumPy's .npy files, which hold the runner's inputs and outputs.

#ifndef WHITTLE_RUNTIME_RUNNER_NPY_H_
#define WHITTLE_RUNTIME_RUNNER_NPY_H_

#include <cstdio>

#include "runtime/core/status.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/bytes.h"

namespace whittle::runner {

// These give None after failing `status`.
core::Value ParseNpy(loader::Bytes file, core::Status& status);
core::Value ReadNpy(const char* path, core::Status& status);

// Writes a contiguous tensor or a number. NumPy has no bfloat16, so that is
// widened to float32. Returns false if the stream fails.
bool WriteNpy(const core::Value& value, std::FILE* file);

}  // namespace whittle::runner

#endif  // WHITTLE_RUNTIME_RUNNER_NPY_H_
