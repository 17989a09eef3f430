#include "runtime/loader/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#if !defined(__wasi__)
#include <sys/mman.h>
#endif

#include <cerrno>
#include <cstdint>
#include <cstring>

#include "runtime/core/tensor.h"

namespace whittle::loader {
namespace {

// These return 0 or an errno value.
#if defined(__wasi__)
// WASI cannot map files.
int MapBytes(int descriptor, int64_t size, core::Storage* storage) {
  storage->size = size;
  if (!core::AllocateData(*storage, nullptr)) return ENOMEM;
  for (int64_t done = 0; done < size;) {
    const ssize_t count = read(descriptor, storage->data + done,
                               static_cast<size_t>(size - done));
    if (count <= 0) return count < 0 ? errno : EIO;
    done += count;
  }
  return 0;
}
#else
int MapBytes(int descriptor, int64_t size, core::Storage* storage) {
  if (size > PTRDIFF_MAX) return EFBIG;
  void* const data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (data == MAP_FAILED) return errno;
  storage->data = static_cast<char*>(data);
  storage->size = size;
  storage->release = [](core::Storage* mapped) {
    munmap(mapped->data, mapped->size);
  };
  return 0;
}
#endif

int Map(int descriptor, core::Storage* storage) {
  struct stat facts{};
  if (fstat(descriptor, &facts) != 0) return errno;
  if (!S_ISREG(facts.st_mode)) return S_ISDIR(facts.st_mode) ? EISDIR : ESPIPE;
  return facts.st_size == 0 ? 0 : MapBytes(descriptor, facts.st_size, storage);
}

}  // namespace

core::Value MapFile(const char* path, core::RunContext& context) {
  core::Value file = core::NewBorrowedStorage("", 0, nullptr, context);
  if (file.is_none()) return file;
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const int error = descriptor < 0 ? errno : Map(descriptor, file.storage());
  if (descriptor >= 0) close(descriptor);
  if (error == 0) return file;
  context.Fail<ErrorCode::kIo>("cannot read {}: {}", path,
                               std::strerror(error));
  return {};
}

}  // namespace whittle::loader
