#include "util/temporary_folder.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>

namespace whittle::util {

namespace fs = std::filesystem;

TemporaryFolder::TemporaryFolder() {
  const char* const of_test = std::getenv("TEST_TMPDIR");
  std::string name =
      (of_test != nullptr ? of_test : fs::temp_directory_path()) /
      "whittle-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw fs::filesystem_error("cannot make a temporary folder", name,
                               {errno, std::generic_category()});
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace whittle::util
