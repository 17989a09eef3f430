#include "util/tool_main.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <new>
#include <stdexcept>
#include <system_error>

namespace whittle::util {
namespace {

constexpr int kFailure = 1;
constexpr char kOutOfMemory[] =
    "out of memory; give it more, if ulimit -v or a container sets a cap, or "
    "use smaller inputs";

const char* tool_name = "";

void PrintError(const char* prefix, const char* message) {
  std::fprintf(stderr, "%s: %s%s\n", tool_name, prefix, message);
}

// It allocates nothing.
void PrintCurrentException() {
  constexpr char kInternal[] = "internal error: ";
  if (std::current_exception() == nullptr)
    return PrintError(kInternal, "the work ended early");
  try {
    throw;
  } catch (const std::bad_alloc&) {
    PrintError("", kOutOfMemory);
  } catch (const std::length_error&) {
    PrintError("", kOutOfMemory);
  } catch (const std::system_error& error) {
    // That is how a thread fails to start.
    PrintError(error.code() == std::errc::resource_unavailable_try_again
                   ? "out of memory or threads: "
                   : "",
               error.what());
  } catch (const std::exception& error) {
    PrintError(kInternal, error.what());
  } catch (...) {
    PrintError(kInternal, "an unknown exception");
  }
}

}  // namespace

int RunTool(const char* tool, const std::function<absl::Status()>& work) {
  tool_name = tool;
  // For an exception on another thread, or in an observer: the runtime's
  // frames have no unwind tables.
  std::set_terminate([] {
    PrintCurrentException();
    std::_Exit(kFailure);
  });
  // A write beyond ulimit -f then fails, and its partial file is removed.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    absl::Status status = work();
    if (!std::cout.flush() || std::fflush(stdout) != 0)
      status.Update(absl::DataLossError("cannot write to the standard output"));
    if (status.ok()) return 0;
    std::cerr << tool << ": " << status.message() << "\n";
  } catch (...) {
    PrintCurrentException();
  }
  return kFailure;
}

}  // namespace whittle::util
