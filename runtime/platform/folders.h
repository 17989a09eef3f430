// What the runners do to files beyond reading and writing them. Each function
// sets errno if it returns false.

#ifndef WHITTLE_RUNTIME_PLATFORM_FOLDERS_H_
#define WHITTLE_RUNTIME_PLATFORM_FOLDERS_H_

#include <cerrno>
#include <cstdio>

#include "runtime/platform/system.h"
#include "runtime/platform/windows_api.h"

#if defined(_WIN32)
#include <direct.h>
#include <io.h>
#else
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace whittle::platform {

// Without that, a file is written under its final name.
inline constexpr bool kCanRename = WHITTLE_BARE_METAL == 0;

#if defined(_WIN32)
inline bool Exists(const char* path) { return _access(path, 0) == 0; }
inline bool CanRead(const char* folder) { return Exists(folder); }
inline bool MakeFolder(const char* path) { return _mkdir(path) == 0; }
inline void Remove(const char* path) { std::remove(path); }
// Unlike std::rename here, it replaces a file.
inline bool Rename(const char* from, const char* to) {
  errno = EACCES;
  return MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING) != 0;
}
#elif WHITTLE_BARE_METAL
// The files are a debugger's, through semihosting, which knows no folders.
inline bool Exists(const char* path) {
  std::FILE* const file = std::fopen(path, "rb");
  return file != nullptr && std::fclose(file) == 0;
}
inline bool CanRead(const char* /*folder*/) { return true; }
inline bool MakeFolder(const char* /*path*/) { return true; }
inline void Remove(const char* path) { unlink(path); }
inline bool Rename(const char* /*from*/, const char* /*to*/) { return true; }
#else
[[gnu::always_inline]] inline bool Exists(const char* path) {
  return access(path, F_OK) == 0;
}
[[gnu::always_inline]] inline bool CanRead(const char* folder) {
  return access(folder, R_OK) == 0;
}
[[gnu::always_inline]] inline bool MakeFolder(const char* path) {
  return mkdir(path, 0777) == 0;
}
[[gnu::always_inline]] inline void Remove(const char* path) { unlink(path); }
[[gnu::always_inline]] inline bool Rename(const char* from, const char* to) {
  return std::rename(from, to) == 0;
}
#endif

}  // namespace whittle::platform

#endif  // WHITTLE_RUNTIME_PLATFORM_FOLDERS_H_
