#ifndef WHITTLE_UTIL_FILES_H_
#define WHITTLE_UTIL_FILES_H_

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/cord.h"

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

// By path. A cord can refer to weights where they are, in place of a copy.
using LargeFiles = std::map<std::string, absl::Cord>;
// Gets a file's path, and the path at which its new contents can be read.
using FileCheck = std::function<absl::Status(const std::string& path,
                                             const std::string& written)>;

// As WriteFiles. Each cord is let go once it is written, and no file is
// replaced until `check` has passed all but those for devices and pipes.
absl::Status WriteLargeFiles(LargeFiles files,
                             const FileCheck& check = nullptr);

// Only a program that is killed while it writes leaves files with this in their
// names.
inline constexpr char kPartialSuffix[] = ".whittle-partial-";

// Under `bazel run`, moves to the folder that the command was typed in, so that
// relative paths mean what the user expects.
void EnterInvocationFolder();

}  // namespace whittle::util

#endif  // WHITTLE_UTIL_FILES_H_
