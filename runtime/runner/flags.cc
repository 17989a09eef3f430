#include "runtime/runner/flags.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace whittle::runner {
namespace {

bool Take(const char* argument, const char* prefix, const char*& value) {
  const size_t length = std::strlen(prefix);
  if (std::strncmp(argument, prefix, length) != 0) return false;
  value = argument + length;
  return true;
}

}  // namespace

bool ParseFlags(int argc, char** argv, bool takes_model, Flags& flags,
                core::Status& status) {
  for (int i = 1; i < argc; ++i) {
    const char* iterations = nullptr;
    if (Take(argv[i], "--iters=", iterations)) {
      char* end = nullptr;
      flags.iterations = std::strtoll(iterations, &end, 10);
      if (*end != '\0' || flags.iterations < 1)
        return status.Fail("--iters must be a whole number above 0");
    } else if (!(takes_model && Take(argv[i], "--model=", flags.model)) &&
               !Take(argv[i], "--inputs=", flags.inputs) &&
               !Take(argv[i], "--outputs=", flags.outputs)) {
      status.Fail("unknown flag {}; ", argv[i]);
    }
  }
  if (!status.ok() || (takes_model && flags.model == nullptr) ||
      flags.inputs == nullptr || flags.outputs == nullptr) {
    status.Append("usage: {}--inputs=DIR --outputs=DIR [--iters=N]",
                  takes_model ? "--model=FILE " : "");
  }
  return status.ok();
}

int Finish(const core::Status& status) {
  if (status.ok()) return 0;
  std::fprintf(stderr, "error: %s\n", status.message());
  return 1;
}

}  // namespace whittle::runner
