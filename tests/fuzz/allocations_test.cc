// Fails each allocation in turn: of loading each form of file, and of running
// each operator. Under the sanitizers, that also finds what a failure leaks.

#include <cstdlib>
#include <filesystem>
#include <string>
#include <utility>

#include "catalog/full_runtime.h"
#include "gtest/gtest.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/loader/file.h"
#include "runtime/loader/loader.h"
#include "tests/failing_allocator.h"
#include "tests/fuzz/fuzzing.h"

namespace whittle {
namespace {

enum class Phase { kLoad, kRun };

// Lets that many allocations of the phase succeed, or all if it is negative.
std::string ErrorOf(const core::Value& file, Phase phase, int successes) {
  core::RunContext context;
  core::Program program{&runtimes::Full(), fuzz::kLimits};
  if (phase == Phase::kLoad) test::FailAllocationAfter(successes);
  const bool loaded = loader::Load(
      file.storage(), loader::MissingOperators::kFail, program, context);
  if (phase == Phase::kRun) {
    test::FailAllocationAfter(successes);
    if (loaded && interpreter::RestoreState(program, nullptr, context))
      interpreter::CallMethod(program, "forward", nullptr, 0, nullptr, context);
  }
  return context.status.message();
}

// Returns how many there were, in the seeds that work.
int FailEachAllocation(const std::string& target, Phase phase) {
  int total = 0;
  for (const auto& seed : std::filesystem::directory_iterator(
           std::filesystem::path(std::getenv("SEEDS")) / target)) {
    core::RunContext context;
    const core::Value file = loader::MapFile(seed.path().c_str(), context);
    if (!ErrorOf(file, phase, -1).empty()) continue;
    for (int successes = 0;; ++successes, ++total) {
      const std::string error = ErrorOf(file, phase, successes);
      if (!test::AnAllocationFailed()) break;
      EXPECT_NE(error.find("out of memory"), std::string::npos)
          << seed << ", allocation " << successes << ": " << error;
    }
  }
  return total;
}

TEST(FailedAllocations, OfLoading) {
  EXPECT_GT(FailEachAllocation("zip", Phase::kLoad), 500);
  EXPECT_GT(FailEachAllocation("flatbuffer", Phase::kLoad), 500);
}

TEST(FailedAllocations, OfOperators) {
  EXPECT_GT(FailEachAllocation("run", Phase::kRun), 5000);
}

}  // namespace
}  // namespace whittle
