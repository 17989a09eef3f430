// NumPy's .npy format, on plain memory.

#ifndef WHITTLE_RUNTIME_RUNNER_NPY_FORMAT_H_
#define WHITTLE_RUNTIME_RUNNER_NPY_FORMAT_H_

#include <cstdint>
#include <cstdio>

#include "runtime/core/status.h"
#include "runtime/loader/bytes.h"

namespace whittle::runner {

// NumPy's headers for eight dimensions are a quarter of this.
inline constexpr int kMaxNpyHeader = 1024;

struct NpyHeader {
  DType dtype;
  core::Dims shape;
  bool column_major;
  int64_t size;  // The elements follow it.
};

// `start` is the file, or kMaxNpyHeader bytes of it.
bool ParseNpyHeader(loader::Bytes start, NpyHeader& header,
                    core::Status& status);
bool FailCutOff(const NpyHeader& header, core::Status& status);

// The elements are in row-major order. NumPy has no bfloat16, so that is
// widened to float32. Returns false if the stream fails.
bool WriteNpy(DType dtype, const core::Dims& shape, const void* elements,
              std::FILE* file);

}  // namespace whittle::runner

#endif  // WHITTLE_RUNTIME_RUNNER_NPY_FORMAT_H_
