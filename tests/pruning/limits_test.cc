// A load or a call that goes over one of its limits is an error.

#include <cstring>
#include <string>

#include "gtest/gtest.h"
#include "runtime/core/dense_copy.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/loader/file.h"
#include "runtime/loader/loader.h"
#include "tests/pruning/safe.h"

namespace whittle {
namespace {

// Returns the error of calling forward that often, or "".
std::string ErrorWith(Limits load, Limits call, int calls = 1) {
  core::RunContext context;
  core::Program program{&runtimes::tests_pruning_safe(), load};
  const core::Value file =
      loader::MapFile("tests/pruning/containers.ptl", context);
  const core::Value input =
      core::NewContiguousTensor(DType::kFloat32, {2, 3}, context);
  std::memset(input.tensor()->data(), 0, input.tensor()->storage->size);
  loader::Load(file.storage(), loader::MissingOperators::kFail, program,
               context);
  program.limits = call;
  while (context.ok() && calls-- > 0) {
    core::DenseCopy(interpreter::CallMethod(program, "forward", &input, 1,
                                            nullptr, context),
                    context);
  }
  return context.status.message();
}

bool IsOver(const std::string& error, const std::string& limit) {
  return error.find("over the limit on " + limit) != std::string::npos;
}

TEST(Limits, EachIsNamed) {
  EXPECT_EQ(ErrorWith({}, {}), "");
  EXPECT_PRED2(IsOver, ErrorWith({.memory = 1000}, {}), "memory");
  EXPECT_PRED2(IsOver, ErrorWith({}, {.memory = 1000}), "memory");
  EXPECT_PRED2(IsOver, ErrorWith({}, {.steps = 10}), "steps");
  EXPECT_PRED2(IsOver, ErrorWith({}, {.nesting = 1}), "nesting");
}

TEST(Limits, EachCallStartsAfresh) {
  EXPECT_EQ(ErrorWith({}, {.memory = 50'000, .steps = 1000}, 1000), "");
}

}  // namespace
}  // namespace whittle
