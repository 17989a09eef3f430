#include "util/process.h"

#include <spawn.h>
#include <sys/wait.h>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#include <cerrno>
#include <climits>
#include <cstring>

#include "absl/strings/str_cat.h"

extern "C" char** environ;

namespace whittle::util {

absl::Status RunProgram(std::vector<std::string> command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, words[0], nullptr, nullptr,
                                     words.data(), environ)) {
    return absl::FailedPreconditionError(
        absl::StrCat(command[0], " cannot run (", std::strerror(error), ")"));
  }
  int outcome = -1;
  while (waitpid(child, &outcome, 0) < 0 && errno == EINTR) {
  }
  if (outcome == 0) return absl::OkStatus();
  return absl::UnknownError(
      WIFSIGNALED(outcome)
          ? absl::StrCat(command[0], " ended with signal ", WTERMSIG(outcome))
          : absl::StrCat(command[0], " failed"));
}

std::string PathOfThisProgram() {
#ifdef __APPLE__
  char path[PATH_MAX] = {};
  uint32_t size = sizeof(path);
  _NSGetExecutablePath(path, &size);
  return path;
#else
  return "/proc/self/exe";  // It holds even if the file has been replaced.
#endif
}

}  // namespace whittle::util
