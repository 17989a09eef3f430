#include "runtime/runner/runner.h"

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "runtime/interpreter/interpreter.h"
#include "runtime/loader/file.h"
#include "runtime/loader/loader.h"
#include "runtime/runner/folders.h"
#include "runtime/runner/timing.h"

namespace whittle::runner {
namespace {

constexpr char kUsage[] =
    "usage: --model=FILE --inputs=DIR --outputs=DIR [--iters=N]";

struct Flags {
  const char* model = nullptr;
  const char* inputs = nullptr;
  const char* outputs = nullptr;
  int64_t iterations = 0;
};

bool Take(const char* argument, const char* prefix, const char*& value) {
  const size_t length = std::strlen(prefix);
  if (std::strncmp(argument, prefix, length) != 0) return false;
  value = argument + length;
  return true;
}

bool ParseFlags(int argc, char** argv, Flags& flags, core::Status& status) {
  for (int i = 1; i < argc; ++i) {
    const char* iterations = nullptr;
    if (Take(argv[i], "--iters=", iterations)) {
      char* end = nullptr;
      flags.iterations = std::strtoll(iterations, &end, 10);
      if (*end != '\0' || flags.iterations < 1)
        return status.Fail("--iters must be a whole number above 0");
    } else if (!Take(argv[i], "--model=", flags.model) &&
               !Take(argv[i], "--inputs=", flags.inputs) &&
               !Take(argv[i], "--outputs=", flags.outputs)) {
      return status.Fail("unknown flag {}; {}", argv[i], kUsage);
    }
  }
  return (flags.model != nullptr && flags.inputs != nullptr &&
          flags.outputs != nullptr) ||
         status.Fail(kUsage);
}

bool Run(const Runtime& runtime, const Flags& flags, core::Status& status) {
  const core::Value file = loader::MapFile(flags.model, status);
  if (!status.ok()) return false;
  core::Program program{&runtime};
  if (!loader::Load(file.storage(), loader::MissingOperators::kFail, program,
                    status) ||
      !interpreter::RestoreState(program, nullptr, status)) {
    status.AddContext(flags.model);
    return false;
  }
  core::Vector<core::Value> inputs;
  if (!ReadInputs(flags.inputs, inputs, status)) return false;
  const int count = static_cast<int>(inputs.size());
  const core::Value result = interpreter::CallMethod(
      program, "forward", inputs.begin(), count, nullptr, status);
  if (!status.ok() || !WriteOutputs(flags.outputs, result, status))
    return false;
  if (flags.iterations == 0) return true;
  const int64_t median = MedianNanoseconds(program, "forward", inputs.begin(),
                                           count, flags.iterations, status);
  if (status.ok()) std::fprintf(stdout, "median_ns %" PRId64 "\n", median);
  return status.ok();
}

}  // namespace

int Main(const Runtime& runtime, int argc, char** argv) {
  core::Status status;
  Flags flags;
  if (ParseFlags(argc, argv, flags, status) && Run(runtime, flags, status))
    return 0;
  std::fprintf(stderr, "error: %s\n", status.message());
  return 1;
}

}  // namespace whittle::runner
