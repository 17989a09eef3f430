// Reads .npy files, and then every element of them.

#include "runtime/core/dense_copy.h"
#include "runtime/runner/npy.h"
#include "tests/fuzz/fuzzing.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  whittle::core::RunContext context;
  context.left = whittle::fuzz::kLimits;
  whittle::core::DenseCopy(
      whittle::runner::ParseNpy(
          {reinterpret_cast<const char*>(data), static_cast<int64_t>(size)},
          context),
      context);
  return 0;
}
