// A folder of 0.npy, 1.npy, ...

#ifndef WHITTLE_RUNTIME_RUNNER_NUMBERED_FILES_H_
#define WHITTLE_RUNTIME_RUNNER_NUMBERED_FILES_H_

#include "runtime/core/status.h"

namespace whittle::runner {

// The text lasts until the next call with the same `partial`. The runners and
// tools read and write their folders on one thread.
const char* NumberedPath(const char* folder, int index, bool partial = false);

// Gives 0 after failing `status`.
int CountInputs(const char* folder, core::Status& status);
bool FailReading(const char* path, core::Status& status);

// Makes the folder if it is missing. After a failure no new file is left.
class OutputFolder {
 public:
  OutputFolder(const char* folder, core::Status& status);

  void Add(DType dtype, const core::Dims& shape, const void* elements);
  bool Finish();

 private:
  void Fail();

  const char* const folder_;
  core::Status& status_;
  int count_ = 0;
};

}  // namespace whittle::runner

#endif  // WHITTLE_RUNTIME_RUNNER_NUMBERED_FILES_H_
