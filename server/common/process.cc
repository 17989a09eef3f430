#include "server/common/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>

#include "absl/cleanup/cleanup.h"
#include "util/status_macros.h"

extern "C" char** environ;

namespace whittle::server {
namespace {

std::vector<char*> NullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

int OpenUnnamedFile() {
#ifdef __linux__
  return memfd_create("errors", MFD_CLOEXEC);  // It needs no writable folder.
#else
  std::FILE* const file = std::tmpfile();
  if (file == nullptr) return -1;
  const absl::Cleanup close_file = [file] { std::fclose(file); };
  return dup(fileno(file));
#endif
}

absl::StatusOr<pid_t> Spawn(Command& command, int output, int errors) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (command.input >= 0) {
    posix_spawn_file_actions_adddup2(&files, command.input, STDIN_FILENO);
  } else {
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null",
                                     O_RDONLY, 0);
  }
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, errors, STDERR_FILENO);
  // It gets none of the server's sockets, nor its database.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
#ifdef __APPLE__
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_CLOEXEC_DEFAULT);
#else
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
#endif

  const std::vector<char*> words = NullTerminated(command.words);
  std::vector<char*> variables;
  if (command.environment) variables = NullTerminated(*command.environment);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, words[0], &files, &attributes, words.data(),
                   command.environment ? variables.data() : environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    return absl::ErrnoToStatus(error, "cannot run " + command.words[0]);
  return child;
}

absl::Status ReadToEnd(int pipe, const Command& command, std::string& output) {
  constexpr int kPollMilliseconds = 20;
  char block[1 << 16];
  while (true) {
    if (command.keep_going) WHITTLE_RETURN_IF_ERROR(command.keep_going());
    pollfd readable{.fd = pipe, .events = POLLIN};
    if (poll(&readable, 1, kPollMilliseconds) <= 0) continue;
    const ssize_t count = read(pipe, block, sizeof(block));
    if (count <= 0) return absl::OkStatus();
    output.append(block, count);
  }
}

}  // namespace

absl::StatusOr<Outcome> RunCommand(Command command) {
  // Unlike a second pipe, a file never makes the child wait.
  const int errors = command.keep_errors
                         ? OpenUnnamedFile()
                         : open("/dev/null", O_RDWR | O_CLOEXEC);
  if (errors < 0) return absl::ErrnoToStatus(errno, "cannot make a file");
  const absl::Cleanup close_errors = [&] { close(errors); };
  int ends[2];
  if (pipe(ends) != 0)  // Spawn keeps it from other children.
    return absl::ErrnoToStatus(errno, "cannot make a pipe");
  const absl::Cleanup close_reader = [&] { close(ends[0]); };
  const absl::StatusOr<pid_t> child = Spawn(command, ends[1], errors);
  close(ends[1]);
  WHITTLE_RETURN_IF_ERROR(child.status());

  Outcome outcome;
  const absl::Status reading = ReadToEnd(ends[0], command, outcome.output);
  if (!reading.ok()) kill(*child, SIGKILL);
  int state = 0;
  while (waitpid(*child, &state, 0) < 0 && errno == EINTR) {
  }
  WHITTLE_RETURN_IF_ERROR(reading);
  lseek(errors, 0, SEEK_SET);
  WHITTLE_RETURN_IF_ERROR(ReadToEnd(errors, {}, outcome.errors));
  outcome.exit_code = WIFEXITED(state) ? WEXITSTATUS(state) : -WTERMSIG(state);
  return outcome;
}

}  // namespace whittle::server
