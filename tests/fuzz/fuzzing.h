// What the fuzz targets share.

#ifndef WHITTLE_TESTS_FUZZ_FUZZING_H_
#define WHITTLE_TESTS_FUZZ_FUZZING_H_

#include <cstddef>
#include <cstdint>

#include "runtime/core/limits.h"
#include "runtime/core/program.h"
#include "runtime/core/tensor.h"

namespace whittle::fuzz {

// Low, so that a runaway model ends within milliseconds.
inline constexpr Limits kLimits = {.memory = 4 << 20, .steps = 5000};

// The input as a storage, where AddressSanitizer guards both of its ends.
inline core::Value Borrow(const uint8_t* data, size_t size) {
  core::RunContext context;
  return core::NewBorrowedStorage(data, static_cast<int64_t>(size), nullptr,
                                  context);
}

// Parses and verifies with every build feature and no operators.
void LoadOnly(const core::Value& file);

}  // namespace whittle::fuzz

#endif  // WHITTLE_TESTS_FUZZ_FUZZING_H_
