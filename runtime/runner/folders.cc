#include "runtime/runner/folders.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "runtime/core/dense_copy.h"
#include "runtime/runner/npy.h"

namespace whittle::runner {
namespace {

using core::Value;

class NumberedPath {
 public:
  NumberedPath(const char* folder, int index, const char* suffix = "") {
    // A path that does not fit is cut to the full buffer, which no system
    // opens.
    std::snprintf(text_, sizeof(text_), "%s/%d.npy%s", folder, index, suffix);
  }
  const char* text() const { return text_; }

 private:
  char text_[4100];
};

constexpr char kPartial[] = ".partial";

bool FailWriting(const char* folder, core::Status& status) {
  return status.Fail("cannot write to {}: {}", folder, std::strerror(errno));
}

void WriteEach(const char* folder, const Value& value, int& count,
               core::Status& status) {
  if (value.is(core::Kind::kTensor) || value.is_number()) {
    std::FILE* const file =
        std::fopen(NumberedPath(folder, count++, kPartial).text(), "wb");
    const bool written = file != nullptr && WriteNpy(value, file);
    if (file == nullptr || std::fclose(file) != 0 || !written)
      FailWriting(folder, status);
  } else if (!value.is(core::Kind::kObject)) {
    const int step = value.is(core::Kind::kDict) ? 2 : 1;
    for (int64_t i = step - 1; i < value.size() && status.ok(); i += step)
      WriteEach(folder, value[i], count, status);
  }
}

}  // namespace

bool ReadInputs(const char* folder, core::Vector<Value>& inputs,
                core::Status& status) {
  if (access(folder, R_OK) != 0)
    return status.Fail("cannot read {}: {}", folder, std::strerror(errno));
  for (int index = 0; status.ok(); ++index) {
    const NumberedPath path(folder, index);
    if (access(path.text(), F_OK) != 0 && errno == ENOENT) return true;
    if (!inputs.Append(ReadNpy(path.text(), status))) status.OutOfMemory();
  }
  return false;
}

bool WriteOutputs(const char* folder, const Value& result,
                  core::Status& status) {
  const Value dense = core::DenseCopy(result, status);
  return status.ok() && WriteLeaves(folder, &dense, 1, status);
}

bool WriteLeaves(const char* folder, const Value* values, int value_count,
                 core::Status& status) {
  if (mkdir(folder, 0777) != 0 && errno != EEXIST)
    return FailWriting(folder, status);
  int count = 0;
  for (int i = 0; i < value_count && status.ok(); ++i)
    WriteEach(folder, values[i], count, status);
  int renamed = 0;
  while (status.ok() && renamed < count) {
    if (std::rename(NumberedPath(folder, renamed, kPartial).text(),
                    NumberedPath(folder, renamed).text()) == 0) {
      ++renamed;
    } else {
      FailWriting(folder, status);
    }
  }
  for (int index = 0; index < count && !status.ok(); ++index) {
    unlink(NumberedPath(folder, index, index < renamed ? "" : kPartial).text());
  }
  return status.ok();
}

}  // namespace whittle::runner
