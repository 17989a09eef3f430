#include "runtime/runner/numbered_files.h"

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "runtime/platform/folders.h"
#include "runtime/runner/npy_format.h"

namespace whittle::runner {

const char* NumberedPath(const char* folder, int index, bool partial) {
  // A path that does not fit is cut to the full buffer, which no system opens.
  static char texts[2][4100];
  char* const text = texts[partial ? 1 : 0];
  std::snprintf(
      text, sizeof(texts[0]),
      partial && platform::kCanRename ? "%s/%d.npy.partial" : "%s/%d.npy",
      folder, index);
  return text;
}

bool FailReading(const char* path, core::Status& status) {
  return status.Fail<ErrorCode::kIo>("cannot read {}: {}", path,
                                     std::strerror(errno));
}

int CountInputs(const char* folder, core::Status& status) {
  int count = 0;
  if (!platform::CanRead(folder)) FailReading(folder, status);
  while (status.ok()) {
    const char* const path = NumberedPath(folder, count);
    if (platform::Exists(path)) {
      ++count;
    } else if (errno == ENOENT) {
      return count;
    } else {
      FailReading(path, status);
    }
  }
  return 0;
}

OutputFolder::OutputFolder(const char* folder, core::Status& status)
    : folder_(folder), status_(status) {
  if (!platform::MakeFolder(folder) && errno != EEXIST) Fail();
}

void OutputFolder::Fail() {
  status_.Fail<ErrorCode::kIo>("cannot write to {}: {}", folder_,
                               std::strerror(errno));
}

void OutputFolder::Add(DType dtype, const core::Dims& shape,
                       const void* elements) {
  if (!status_.ok()) return;
  std::FILE* const file =
      std::fopen(NumberedPath(folder_, count_++, /*partial=*/true), "wb");
  const bool written =
      file != nullptr && WriteNpy(dtype, shape, elements, file);
  if (file == nullptr || std::fclose(file) != 0 || !written) Fail();
}

bool OutputFolder::Finish() {
  int renamed = 0;
  while (status_.ok() && renamed < count_) {
    if (platform::Rename(NumberedPath(folder_, renamed, /*partial=*/true),
                         NumberedPath(folder_, renamed))) {
      ++renamed;
    } else {
      Fail();
    }
  }
  for (int index = 0; index < count_ && !status_.ok(); ++index)
    platform::Remove(NumberedPath(folder_, index, index >= renamed));
  return status_.ok();
}

}  // namespace whittle::runner
