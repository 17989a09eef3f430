#ifndef WHITTLE_RUNTIME_RUNNER_FLAGS_H_
#define WHITTLE_RUNTIME_RUNNER_FLAGS_H_

#include <cstdint>

#include "runtime/core/status.h"

namespace whittle::runner {

struct Flags {
  const char* model = nullptr;
  const char* inputs = nullptr;
  const char* outputs = nullptr;
  int64_t iterations = 0;
};

bool ParseFlags(int argc, char** argv, bool takes_model, Flags& flags,
                core::Status& status);

// Prints the error, if there is one, and returns the exit code.
int Finish(const core::Status& status);

}  // namespace whittle::runner

#endif  // WHITTLE_RUNTIME_RUNNER_FLAGS_H_
