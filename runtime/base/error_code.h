// This header is public, and is C++11.

#ifndef WHITTLE_RUNTIME_BASE_ERROR_CODE_H_
#define WHITTLE_RUNTIME_BASE_ERROR_CODE_H_

#include <cstdint>

namespace whittle {

// The kind of an error, for a program to branch on. The numbers are stable; a
// later release may add more.
enum class ErrorCode : uint8_t {
  kOk = 0,
  // The call is wrong: an unknown method or extra file, inputs of the wrong
  // number or kind, or a model that is not loaded.
  kInvalidArgument = 1,
  // The file is damaged, or is not a model that a device loads.
  kInvalidFile = 2,
  // The model needs something that no build of this release has.
  kUnsupported = 3,
  // This runtime was built without an operator, a kernel or a build feature.
  kNotInRuntime = 4,
  kOutOfMemory = 5,
  // One of whittle::Limits.
  kLimitReached = 6,
  // The model's own code raised an exception or failed an assertion.
  kModelRaised = 7,
  // An operator refused its arguments, such as a tensor of the wrong shape or
  // an index out of range.
  kOperatorFailed = 8,
  // The system could not read or write a file.
  kIo = 9,
};

}  // namespace whittle

#endif  // WHITTLE_RUNTIME_BASE_ERROR_CODE_H_
