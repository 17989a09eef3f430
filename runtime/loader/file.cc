#include "runtime/loader/file.h"

#include <cerrno>
#include <cstdint>
#include <cstring>

#include "runtime/core/tensor.h"
#include "runtime/platform/mapped_file.h"

namespace whittle::loader {
namespace {

// Returns 0 or an errno value.
int Map(int descriptor, core::Storage* storage) {
  int64_t size = 0;
  const int error = platform::ReadSize(descriptor, size);
  if (error != 0 || size == 0) return error;
  if (size > PTRDIFF_MAX) return EFBIG;
  char* const data = platform::MapBytes(descriptor, size);
  if (data == platform::NotMapped()) return errno;
  storage->data = data;
  storage->size = size;
  storage->release = [](core::Storage* mapped) {
    platform::UnmapBytes(mapped->data, mapped->size);
  };
  return 0;
}

}  // namespace

core::Value MapFile(const char* path, core::RunContext& context) {
  core::Value file = core::NewBorrowedStorage("", 0, nullptr, context);
  if (file.is_none()) return file;
  const int descriptor = platform::OpenToRead(path);
  const int error = descriptor < 0 ? errno : Map(descriptor, file.storage());
  if (descriptor >= 0) platform::Close(descriptor);
  if (error == 0) return file;
  context.Fail<ErrorCode::kIo>("cannot read {}: {}", path,
                               std::strerror(error));
  return {};
}

}  // namespace whittle::loader
