// answers_test compares the model without threads with PyTorch.

#include <cstdint>
#include <numeric>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "runtime/threads.h"
#include "tests/zoo/encoder_aot.h"
#include "tests/zoo/threaded.h"

namespace {

// Counts its uses.
struct CountingPool : whittle::ThreadPool {
  explicit CountingPool(int count) : ThreadPool{count, Run}, threads(count) {}

  static void Run(ThreadPool* pool, void (*task)(void*, int), void* argument) {
    auto& self = *static_cast<CountingPool*>(pool);
    ++self.uses;
    self.threads.run(&self.threads, task, argument);
  }

  whittle::Threads threads;
  int uses = 0;
};

class CompiledThreadsTest : public testing::Test {
 protected:
  CompiledThreadsTest() { std::iota(tokens_.begin(), tokens_.end(), 0); }

  const char* RunOn(whittle::ThreadPool* pool) {
    std::vector<char> arena(TESTS_ZOO_THREADED_ARENA_BYTES);
    return tests_zoo_threaded_run(tokens_.data(), got_.data(), arena.data(),
                                  reinterpret_cast<WhittleThreads*>(pool));
  }

  std::vector<int64_t> tokens_ =
      std::vector<int64_t>(tests_zoo_threaded_inputs[0].bytes / 8);
  std::vector<float> got_ =
      std::vector<float>(tests_zoo_threaded_outputs[0].bytes / 4);
};

TEST_F(CompiledThreadsTest, EveryPoolGivesTheAnswerOfOneThread) {
  std::vector<float> want(got_.size());
  std::vector<char> arena(TESTS_ZOO_ENCODER_AOT_ARENA_BYTES);
  ASSERT_STREQ(
      tests_zoo_encoder_aot_run(tokens_.data(), want.data(), arena.data()),
      nullptr);
  ASSERT_STREQ(RunOn(nullptr), nullptr);
  EXPECT_EQ(got_, want);
  for (int count = 1; count <= TESTS_ZOO_THREADED_MAX_THREADS; ++count) {
    CountingPool pool(count);
    got_.assign(got_.size(), 0);
    ASSERT_STREQ(RunOn(&pool), nullptr);
    EXPECT_EQ(got_, want);
    EXPECT_EQ(pool.uses > 0, count > 1);
  }
}

TEST_F(CompiledThreadsTest, ALargerPoolIsRefused) {
  CountingPool pool(TESTS_ZOO_THREADED_MAX_THREADS + 1);
  EXPECT_THAT(RunOn(&pool), testing::HasSubstr("raise max_threads"));
}

}  // namespace
