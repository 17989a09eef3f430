// Tensors from .npy files.

#ifndef WHITTLE_RUNTIME_RUNNER_NPY_H_
#define WHITTLE_RUNTIME_RUNNER_NPY_H_

#include "runtime/core/status.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/bytes.h"

namespace whittle::runner {

// These give None after failing `status`.
core::Value ParseNpy(loader::Bytes file, core::Status& status);
core::Value ReadNpy(const char* path, core::Status& status);

}  // namespace whittle::runner

#endif  // WHITTLE_RUNTIME_RUNNER_NPY_H_
