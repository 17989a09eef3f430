#include "compiler/convert/convert.h"

#include <spawn.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "compiler/convert/to_lite_script.h"

extern "C" char** environ;

namespace whittle::compiler {

absl::Status ConvertToLite(const std::string& python, const std::string& model,
                           const std::string& output) {
  const char* const words[] = {python.c_str(), "-c",           kToLiteScript,
                               model.c_str(),  output.c_str(), nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], nullptr, nullptr,
                                 const_cast<char* const*>(words), environ);
  if (error != 0) {
    return absl::FailedPreconditionError(absl::StrCat(
        "converting needs Python with PyTorch, and ", python, " cannot run (",
        std::strerror(error),
        "); name another with --python, or use the lite_model rule"));
  }
  int outcome = -1;
  while (waitpid(child, &outcome, 0) < 0 && errno == EINTR) {
  }
  if (outcome == 0) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      model, " was not converted",
      WIFSIGNALED(outcome)
          ? absl::StrCat(": ", python, " ended with signal ", WTERMSIG(outcome))
          : ""));
}

}  // namespace whittle::compiler
