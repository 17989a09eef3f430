// Models with state, interpreted and compiled, against PyTorch's answers.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/failing_allocator.h"
#include "tests/state/decoder.h"
#include "tests/state/rt.h"
#include "tests/state/stream.h"
#include "util/files.h"

namespace whittle {
namespace {

constexpr int kSteps = 30;
constexpr int kVocabulary = 200;
constexpr int kWarmUp = 6;

std::vector<float> ReadFloats(const std::string& name) {
  const std::string bytes = util::ReadFile("tests/state/" + name).value();
  std::vector<float> floats(bytes.size() / sizeof(float));
  std::memcpy(floats.data(), bytes.data(), bytes.size());
  return floats;
}

void ExpectStep(const float* got, const std::vector<float>& answers, int step) {
  const size_t size = answers.size() / kSteps;
  const std::span<const float> want(&answers[step * size], size);
  const float tolerance = 1e-4F * std::max(1.0F, std::ranges::max(want));
  for (size_t i = 0; i < size; ++i)
    ASSERT_NEAR(got[i], want[i], tolerance) << "at step " << step;
}

class Decoder : public testing::TestWithParam<std::string> {
 protected:
  // Returns whether the step allocated anything.
  bool Step(int step) {
    *token_.mutable_data<int64_t>() = int64_t{3} * step;
    *position_.mutable_data<int64_t>() = step;
    const int before = test::CountAllocations();
    const Result<Value> scores = model_->Forward({token_, position_});
    const bool allocated = test::CountAllocations() != before;
    EXPECT_STREQ(scores.error(), "");
    if (scores.ok()) ExpectStep(scores->data<float>(), answers_, step);
    return allocated;
  }

  static constexpr int64_t kZero = 0;
  Result<Model> model_ = Model::Load(runtimes::tests_state_rt(),
                                     ("tests/state/" + GetParam()).c_str());
  const std::vector<float> answers_ =
      ReadFloats(GetParam() == "growing.ptl" ? "growing.bin" : "fixed.bin");
  Value token_ = Value::Tensor(&kZero, {1, 1});
  Value position_ = Value::Tensor(&kZero, {1});
};

TEST_P(Decoder, AfterWarmUpATokenAllocatesNothing) {
  EXPECT_TRUE(Step(0));
  for (int step = 1; step < kWarmUp; ++step) Step(step);
  for (int step = kWarmUp; step < kSteps; ++step)
    EXPECT_FALSE(Step(step)) << "at step " << step;
}

// Without the earlier tokens, a later one gets other scores.
TEST_P(Decoder, ResetGivesTheStateInTheFile) {
  const auto score_of_third = [this](auto& context) {
    *token_.mutable_data<int64_t>() = 6;
    *position_.mutable_data<int64_t>() = 2;
    return context.Forward({token_, position_})->template data<float>()[0];
  };
  const float alone = score_of_third(*model_->NewContext());
  for (int round = 0; round < 3; ++round) {
    for (int step = 0; step < kWarmUp; ++step) Step(step);
    EXPECT_NE(score_of_third(*model_), alone);
    ASSERT_TRUE(model_->Reset().ok());
    EXPECT_EQ(score_of_third(*model_), alone);
  }
}

TEST_P(Decoder, AResetThatFailsChangesNothing) {
  int step = 0;
  for (int successes = 0;; ++successes) {
    Step(step);
    step = std::min(step + 1, kSteps - 1);
    test::FailAllocationAfter(successes);
    const Result<Value> reset = model_->Reset();
    if (!test::AnAllocationFailed()) break;
    EXPECT_EQ(reset.code(), ErrorCode::kOutOfMemory);
  }
  EXPECT_GT(step, 1);
}

INSTANTIATE_TEST_SUITE_P(Files, Decoder,
                         testing::Values("fixed.ptl", "growing.ptl",
                                         "compact.wtl"));

TEST(Reset, TheCApiHasItToo) {
  const char* error = nullptr;
  EXPECT_FALSE(whittle_context_reset(nullptr, &error));
  EXPECT_EQ(whittle_error_code(error), kWhittleErrorInvalidArgument);
  whittle_error_free(error);
  WhittleModel* const model =
      whittle_model_load(whittle_runtime_tests_state_rt(),
                         "tests/state/fixed.ptl", nullptr, &error);
  EXPECT_TRUE(whittle_model_reset(model, &error));
  EXPECT_EQ(error, nullptr);
  whittle_model_free(model);
}

TEST(Compiled, TwoStatesShareAnArena) {
  const std::vector<float> answers = ReadFloats("fixed.bin");
  std::vector<char> arena(TESTS_STATE_DECODER_ARENA_BYTES);
  std::vector<char> states(2 * TESTS_STATE_DECODER_STATE_BYTES + 1, -1);
  char* const state[] = {&states[1],
                         &states[1 + TESTS_STATE_DECODER_STATE_BYTES]};
  for (char* each : state) tests_state_decoder_reset(each);
  float scores[kVocabulary];
  for (int64_t step = 0; step < kSteps; ++step) {
    for (const int64_t other : {0, 1}) {
      const int64_t token = 3 * step + other;
      std::ranges::fill(arena, -1);
      ASSERT_EQ(tests_state_decoder_run(&token, &step, scores, state[other],
                                        arena.data()),
                nullptr);
      if (other == 0) ExpectStep(scores, answers, static_cast<int>(step));
    }
  }
}

TEST(Compiled, AssignedAttributesAreStateAndResetToTheirFirstValues) {
  const std::vector<float> answers = ReadFloats("stream.bin");
  const std::vector<float> file = ReadFloats("stream.compiled.bin");
  char arena[TESTS_STATE_STREAM_ARENA_BYTES];
  char state[TESTS_STATE_STREAM_STATE_BYTES];
  for (int round = 0; round < 2; ++round) {
    tests_state_stream_reset(file.data(), state);
    for (int step = 0; step < kSteps; ++step) {
      const std::vector<float> input(4, static_cast<float>(step) / 8);
      float result[8];
      ASSERT_EQ(tests_state_stream_run(file.data(), input.data(), result, state,
                                       arena),
                nullptr);
      ExpectStep(result, answers, step);
    }
  }
}

}  // namespace
}  // namespace whittle
