#ifndef WHITTLE_UTIL_TEMPORARY_FOLDER_H_
#define WHITTLE_UTIL_TEMPORARY_FOLDER_H_

#include <filesystem>

namespace whittle::util {

// A new, empty folder, which goes when this does. Throws
// std::filesystem::filesystem_error if it cannot be made.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace whittle::util

#endif  // WHITTLE_UTIL_TEMPORARY_FOLDER_H_
