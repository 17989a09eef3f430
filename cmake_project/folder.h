// Puts an export's files into its folder, in place of an earlier export's.

#ifndef WHITTLE_CMAKE_PROJECT_FOLDER_H_
#define WHITTLE_CMAKE_PROJECT_FOLDER_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace whittle::cmake_project {

using Files = std::map<std::string, std::string>;  // By path in the folder.

inline constexpr char kCMakeFile[] = "CMakeLists.txt";

// An error unless the folder is new, empty or an earlier export.
absl::Status CheckFolder(const std::string& folder);

struct FolderUpdate {
  int written = 0;
  int removed = 0;
  // Files that only the earlier export had, and that someone has edited.
  std::vector<std::string> kept;
};

// Touches only the files that differ, and removes those that only the earlier
// export had. After an error the folder is as it was. If the program is killed
// while files are replaced, CMake refuses the folder until the next export.
absl::StatusOr<FolderUpdate> UpdateFolder(const std::string& folder,
                                          Files files);

}  // namespace whittle::cmake_project

#endif  // WHITTLE_CMAKE_PROJECT_FOLDER_H_
