// What a compiled model's header says of its inputs and outputs. This header is
// public, and is both C and C++.

#ifndef WHITTLE_RUNTIME_AOT_SPEC_H_
#define WHITTLE_RUNTIME_AOT_SPEC_H_

#include <stddef.h>  // NOLINT(modernize-deprecated-headers)
#include <stdint.h>  // NOLINT(modernize-deprecated-headers)

// The elements are dense, in row-major order.
struct WhittleTensorSpec {
  const char* name;
  int dtype;  // PyTorch's number for it, as in whittle::DType.
  int rank;
  int64_t shape[8];
  size_t bytes;
};

#endif  // WHITTLE_RUNTIME_AOT_SPEC_H_
