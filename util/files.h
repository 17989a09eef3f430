#ifndef WHITTLE_UTIL_FILES_H_
#define WHITTLE_UTIL_FILES_H_

#include <map>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace whittle::util {

// Returns the file's bytes, or an error that names the path and the cause.
absl::StatusOr<std::string> ReadFile(const std::string& path);

// Like ReadFile, for text that a person saved: drops a UTF-8 byte order mark,
// converts UTF-16 to UTF-8, and turns CRLF and CR into LF.
absl::StatusOr<std::string> ReadTextFile(const std::string& path);

// Replaces the file in one step. After a failure it is as it was before. A file
// that already has these contents is not touched, so nothing is rebuilt for it.
absl::Status WriteFile(const std::string& path, std::string_view contents);
// The same for several, by path: all or none. They are put in place in the
// order of their paths.
absl::Status WriteFiles(const std::map<std::string, std::string>& files);
// The same for paths below a folder. It makes the folders that they need.
absl::Status WriteFolder(const std::string& folder,
                         const std::map<std::string, std::string>& files);

// Only a program that is killed while it writes leaves files with this in their
// names.
inline constexpr char kPartialSuffix[] = ".whittle-partial-";

// Under `bazel run`, moves to the folder that the command was typed in, so that
// relative paths mean what the user expects.
void EnterInvocationFolder();

}  // namespace whittle::util

#endif  // WHITTLE_UTIL_FILES_H_
