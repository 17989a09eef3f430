#include "runtime/loader/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "runtime/core/tensor.h"

namespace whittle::loader {
namespace {

// Returns 0 or an errno value.
int Map(int descriptor, core::Storage* storage) {
  struct stat facts{};
  if (fstat(descriptor, &facts) != 0) return errno;
  if (!S_ISREG(facts.st_mode)) return S_ISDIR(facts.st_mode) ? EISDIR : ESPIPE;
  if (facts.st_size == 0) return 0;
  void* const data =
      mmap(nullptr, facts.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (data == MAP_FAILED) return errno;
  storage->data = static_cast<char*>(data);
  storage->size = facts.st_size;
  storage->release = [](core::Storage* mapped) {
    munmap(mapped->data, mapped->size);
  };
  return 0;
}

}  // namespace

core::Value MapFile(const char* path, core::Status& status) {
  core::Value file = core::NewBorrowedStorage("", 0, nullptr, status);
  if (file.is_none()) return file;
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const int error = descriptor < 0 ? errno : Map(descriptor, file.storage());
  if (descriptor >= 0) close(descriptor);
  if (error == 0) return file;
  status.Fail("cannot read {}: {}", path, std::strerror(error));
  return {};
}

}  // namespace whittle::loader
