// Each error code, through the C++ API and through the C API.

#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/failing_allocator.h"
#include "tests/pruning/picky.h"

namespace whittle {
namespace {

constexpr char kPicky[] = "tests/pruning/picky.ptl";
constexpr double kZeros[6] = {};

// A load and then a call. As it stands, both succeed.
struct Attempt {
  std::string path = kPicky;
  const char* method = "forward";
  DType dtype = DType::kFloat32;
  std::vector<int64_t> shape = {2, 2};
  Limits limits;
};

ErrorCode ThroughCpp(const Attempt& attempt, const Value& input) {
  auto model = Model::Load(runtimes::tests_pruning_picky(),
                           attempt.path.c_str(), attempt.limits);
  return model.ok() ? model->Run(attempt.method, {input}).code() : model.code();
}

int ThroughC(const Attempt& attempt, WhittleValue* input) {
  const WhittleLimits limits = {attempt.limits.memory, attempt.limits.steps,
                                attempt.limits.nesting};
  const char* error = nullptr;
  WhittleModel* const model =
      whittle_model_load(whittle_runtime_tests_pruning_picky(),
                         attempt.path.c_str(), &limits, &error);
  if (model != nullptr)
    whittle_value_free(
        whittle_model_run(model, attempt.method, &input, 1, &error));
  const int code = whittle_error_code(error);
  whittle_error_free(error);
  whittle_model_free(model);
  return code;
}

void Expect(const Attempt& attempt, ErrorCode in_cpp, WhittleErrorCode in_c) {
  const int rank = static_cast<int>(attempt.shape.size());
  EXPECT_EQ(ThroughCpp(attempt, Value::Tensor(attempt.dtype, kZeros,
                                              attempt.shape.data(), rank)),
            in_cpp);
  WhittleValue* const input = whittle_tensor(
      static_cast<int>(attempt.dtype), kZeros, attempt.shape.data(), rank);
  EXPECT_EQ(ThroughC(attempt, input), in_c);
  whittle_value_free(input);
}

// The path of a copy of the model in which `from` has become `to`.
std::string Patched(const std::string& from, const std::string& to) {
  std::ifstream file(kPicky, std::ios::binary);
  std::string bytes(std::istreambuf_iterator<char>(file), {});
  const std::string path = testing::TempDir() + "patched.ptl";
  std::ofstream(path, std::ios::binary)
      << bytes.replace(bytes.find(from), from.size(), to);
  return path;
}

TEST(ErrorCodes, Ok) { Expect({}, ErrorCode::kOk, kWhittleOk); }

TEST(ErrorCodes, InvalidArgument) {
  for (const Attempt& attempt :
       {Attempt{.method = "absent"}, Attempt{.method = "twice"},
        Attempt{.shape = {-1}}})
    Expect(attempt, ErrorCode::kInvalidArgument, kWhittleErrorInvalidArgument);
  EXPECT_EQ(Model().Forward({}).code(), ErrorCode::kInvalidArgument);
  EXPECT_EQ(Model::Load(runtimes::tests_pruning_picky(), kPicky)
                ->ExtraFile("absent")
                .code(),
            ErrorCode::kInvalidArgument);
}

TEST(ErrorCodes, InvalidFile) {
  Expect({.path = Patched("PK\5\6", "lost")}, ErrorCode::kInvalidFile,
         kWhittleErrorInvalidFile);
  Expect({.path = Patched("PK", "<p")}, ErrorCode::kInvalidFile,
         kWhittleErrorInvalidFile);
}

TEST(ErrorCodes, Unsupported) {
  Expect({.path = Patched("little", "big   ")}, ErrorCode::kUnsupported,
         kWhittleErrorUnsupported);
  Expect({.method = "nine_dimensions"}, ErrorCode::kUnsupported,
         kWhittleErrorUnsupported);
}

TEST(ErrorCodes, NotInRuntime) {
  // An operator, a build feature and a kernel.
  for (const Attempt& attempt : {Attempt{.path = "tests/pruning/branches.ptl"},
                                 Attempt{.path = "tests/pruning/flat.ptl"},
                                 Attempt{.dtype = DType::kFloat64}})
    Expect(attempt, ErrorCode::kNotInRuntime, kWhittleErrorNotInRuntime);
}

TEST(ErrorCodes, LimitReached) {
  for (const Limits& limits : {Limits{.memory = 100}, Limits{.steps = 3}})
    Expect({.limits = limits}, ErrorCode::kLimitReached,
           kWhittleErrorLimitReached);
}

TEST(ErrorCodes, ModelRaised) {
  Expect({.shape = {4}}, ErrorCode::kModelRaised, kWhittleErrorModelRaised);
}

TEST(ErrorCodes, OperatorFailed) {
  Expect({.shape = {2, 3}}, ErrorCode::kOperatorFailed,
         kWhittleErrorOperatorFailed);
}

TEST(ErrorCodes, Io) {
  Expect({.path = "no/such.ptl"}, ErrorCode::kIo, kWhittleErrorIo);
}

// Fails each allocation of `attempt` in turn.
template <typename Try>
void ExpectOutOfMemory(Try attempt) {
  for (int successes = 0;; ++successes) {
    test::FailAllocationAfter(successes);
    const int code = static_cast<int>(attempt());
    if (!test::AnAllocationFailed()) {
      EXPECT_GT(successes, 100);
      return;
    }
    ASSERT_EQ(code, kWhittleErrorOutOfMemory) << "allocation " << successes;
  }
}

TEST(ErrorCodes, OutOfMemory) {
  static_assert(static_cast<int>(ErrorCode::kOutOfMemory) ==
                kWhittleErrorOutOfMemory);
  const Attempt good;
  const Value input = Value::Tensor(good.dtype, kZeros, good.shape.data(), 2);
  WhittleValue* const c_input =
      whittle_tensor(kWhittleFloat32, kZeros, good.shape.data(), 2);
  // The second runs out while it makes the text of another error, too.
  for (const Attempt& attempt : {good, Attempt{.method = "absent"}}) {
    ExpectOutOfMemory([&] { return ThroughCpp(attempt, input); });
    ExpectOutOfMemory([&] { return ThroughC(attempt, c_input); });
  }
  whittle_value_free(c_input);
}

}  // namespace
}  // namespace whittle
