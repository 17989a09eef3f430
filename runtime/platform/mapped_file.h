// A file's bytes in memory. They are mapped where the system can do that, and
// are otherwise read.

#ifndef WHITTLE_RUNTIME_PLATFORM_MAPPED_FILE_H_
#define WHITTLE_RUNTIME_PLATFORM_MAPPED_FILE_H_

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>

#include "runtime/platform/memory.h"
#include "runtime/platform/windows_api.h"

#if defined(_WIN32)
#include <io.h>
#elif defined(__wasi__) || WHITTLE_BARE_METAL
#include <unistd.h>
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace whittle::platform {

// ReadSize returns 0 or an errno value. MapBytes needs a size above
// 0. If it fails, it sets errno and gives NotMapped().

#if defined(_WIN32)
inline int OpenToRead(const char* path) {
  return _open(path, _O_RDONLY | _O_BINARY | _O_NOINHERIT);
}
inline void Close(int descriptor) { _close(descriptor); }

inline int ReadSize(int descriptor, int64_t& size) {
  size = _filelengthi64(descriptor);
  return size < 0 ? errno : 0;
}

inline char* NotMapped() { return nullptr; }
inline char* MapBytes(int descriptor, int64_t /*size*/) {
  const HANDLE mapping =
      CreateFileMappingW(reinterpret_cast<HANDLE>(_get_osfhandle(descriptor)),
                         nullptr, PAGE_READONLY, 0, 0, nullptr);
  errno = mapping == nullptr ? EIO : ENOMEM;
  if (mapping == nullptr) return nullptr;
  void* const view = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, 0);
  CloseHandle(mapping);  // The view holds it.
  return static_cast<char*>(view);
}
inline void UnmapBytes(char* data, int64_t /*size*/) { UnmapViewOfFile(data); }
#else
[[gnu::always_inline]] inline void Close(int descriptor) { close(descriptor); }

#if WHITTLE_BARE_METAL
inline int OpenToRead(const char* path) { return open(path, O_RDONLY); }

// Semihosting's fstat knows no kinds of file.
inline int ReadSize(int descriptor, int64_t& size) {
  size = lseek(descriptor, 0, SEEK_END);
  return size < 0 || lseek(descriptor, 0, SEEK_SET) < 0 ? errno : 0;
}
#else
[[gnu::always_inline]] inline int OpenToRead(const char* path) {
  return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

[[gnu::always_inline]] inline int ReadSize(int descriptor, int64_t& size) {
  struct stat facts;
  if (fstat(descriptor, &facts) != 0) return errno;
  if (!S_ISREG(facts.st_mode)) return S_ISDIR(facts.st_mode) ? EISDIR : ESPIPE;
  size = facts.st_size;
  return 0;
}
#endif

#if defined(__wasi__) || WHITTLE_BARE_METAL
inline char* NotMapped() { return nullptr; }
inline char* MapBytes(int descriptor, int64_t size) {
  auto* const bytes = static_cast<char*>(Allocate(static_cast<size_t>(size)));
  errno = bytes == nullptr ? ENOMEM : EIO;
  for (int64_t done = 0; bytes != nullptr && done < size;) {
    const auto count =
        read(descriptor, bytes + done, static_cast<size_t>(size - done));
    if (count <= 0) {
      Deallocate(bytes);
      return nullptr;
    }
    done += count;
  }
  return bytes;
}
inline void UnmapBytes(char* data, int64_t /*size*/) { Deallocate(data); }
#else
[[gnu::always_inline]] inline char* NotMapped() {
  return static_cast<char*>(MAP_FAILED);
}
[[gnu::always_inline]] inline char* MapBytes(int descriptor, int64_t size) {
  return static_cast<char*>(
      mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0));
}
[[gnu::always_inline]] inline void UnmapBytes(char* data, int64_t size) {
  munmap(data, size);
}
#endif
#endif

}  // namespace whittle::platform

#endif  // WHITTLE_RUNTIME_PLATFORM_MAPPED_FILE_H_
