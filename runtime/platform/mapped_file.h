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

// Each function that returns an int gives 0 or an errno value. MapBytes needs a
// size above 0, and sets `data` only if it succeeds.

#if defined(_WIN32)
inline int OpenToRead(const char* path) {
  return _open(path, _O_RDONLY | _O_BINARY | _O_NOINHERIT);
}
inline void Close(int descriptor) { _close(descriptor); }

inline int FindSize(int descriptor, int64_t& size) {
  size = _filelengthi64(descriptor);
  return size < 0 ? errno : 0;
}

inline int MapBytes(int descriptor, int64_t /*size*/, char*& data) {
  const HANDLE mapping =
      CreateFileMappingW(reinterpret_cast<HANDLE>(_get_osfhandle(descriptor)),
                         nullptr, PAGE_READONLY, 0, 0, nullptr);
  if (mapping == nullptr) return EIO;
  void* const view = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, 0);
  CloseHandle(mapping);  // The view holds it.
  if (view == nullptr) return ENOMEM;
  data = static_cast<char*>(view);
  return 0;
}
inline void UnmapBytes(char* data, int64_t /*size*/) { UnmapViewOfFile(data); }
#else
[[gnu::always_inline]] inline void Close(int descriptor) { close(descriptor); }

#if WHITTLE_BARE_METAL
inline int OpenToRead(const char* path) { return open(path, O_RDONLY); }

// Semihosting's fstat knows no kinds of file.
inline int FindSize(int descriptor, int64_t& size) {
  size = lseek(descriptor, 0, SEEK_END);
  return size < 0 || lseek(descriptor, 0, SEEK_SET) < 0 ? errno : 0;
}
#else
[[gnu::always_inline]] inline int OpenToRead(const char* path) {
  return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

[[gnu::always_inline]] inline int FindSize(int descriptor, int64_t& size) {
  struct stat facts{};
  if (fstat(descriptor, &facts) != 0) return errno;
  if (!S_ISREG(facts.st_mode)) return S_ISDIR(facts.st_mode) ? EISDIR : ESPIPE;
  size = facts.st_size;
  return 0;
}
#endif

#if defined(__wasi__) || WHITTLE_BARE_METAL
inline int MapBytes(int descriptor, int64_t size, char*& data) {
  auto* const bytes = static_cast<char*>(Allocate(static_cast<size_t>(size)));
  if (bytes == nullptr) return ENOMEM;
  for (int64_t done = 0; done < size;) {
    const auto count =
        read(descriptor, bytes + done, static_cast<size_t>(size - done));
    if (count <= 0) {
      const int error = count < 0 ? errno : EIO;
      Deallocate(bytes);
      return error;
    }
    done += count;
  }
  data = bytes;
  return 0;
}
inline void UnmapBytes(char* data, int64_t /*size*/) { Deallocate(data); }
#else
[[gnu::always_inline]] inline int MapBytes(int descriptor, int64_t size,
                                           char*& data) {
  void* const view = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (view == MAP_FAILED) return errno;
  data = static_cast<char*>(view);
  return 0;
}
[[gnu::always_inline]] inline void UnmapBytes(char* data, int64_t size) {
  munmap(data, size);
}
#endif
#endif

}  // namespace whittle::platform

#endif  // WHITTLE_RUNTIME_PLATFORM_MAPPED_FILE_H_
