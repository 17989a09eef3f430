// Tensors from .npy files.

#ifndef WHITTLE_RUNTIME_RUNNER_NPY_H_
#define WHITTLE_RUNTIME_RUNNER_NPY_H_

#include "runtime/core/run_context.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/bytes.h"

namespace whittle::runner {

// These give None after failing `context`.
core::Value ParseNpy(loader::Bytes file, core::RunContext& context);
core::Value ReadNpy(const char* path, core::RunContext& context);

}  // namespace whittle::runner

#endif  // WHITTLE_RUNTIME_RUNNER_NPY_H_
