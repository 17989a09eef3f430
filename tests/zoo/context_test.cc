// Contexts: planned memory, state and threads.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <string>
#include <thread>
#include <vector>

#include "gtest/gtest.h"
#include "runtime/threads.h"
#include "tests/zoo/networks.h"

namespace {
std::atomic<int> allocations = 0;
}  // namespace

// The linker's --wrap sends the runtime's calls here.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
void* __real_malloc(size_t size);
void* __real_calloc(size_t count, size_t size);
void* __real_realloc(void* block, size_t size);
void* __wrap_malloc(size_t size) { return ++allocations, __real_malloc(size); }
void* __wrap_calloc(size_t count, size_t size) {
  return ++allocations, __real_calloc(count, size);
}
void* __wrap_realloc(void* block, size_t size) {
  return ++allocations, __real_realloc(block, size);
}
}
// NOLINTEND(bugprone-reserved-identifier)

namespace whittle {
namespace {

Result<Model> Load(const std::string& name) {
  return Model::Load(runtimes::tests_zoo_networks(),
                     ("tests/zoo/" + name + ".ptl").c_str());
}

std::vector<Value> InputsOf(const std::string& name) {
  std::vector<float> floats(3 * 96 * 96);
  for (size_t i = 0; i < floats.size(); ++i)
    floats[i] = std::sin(static_cast<float>(i));
  const int64_t ids[48] = {0, 3, 9, 27, 1};
  if (name.starts_with("encoder")) return {Value::Tensor(ids, {2, 24})};
  if (name.starts_with("mobilenet"))
    return {Value::Tensor(floats.data(), {1, 3, 96, 96})};
  return {Value::Tensor(floats.data(), {2, 10}), Value::Tensor(ids, {7}),
          Value::Tensor(ids, {2})};
}

std::vector<float> Floats(const Result<Value>& result) {
  EXPECT_STREQ(result.error(), "");
  const Value tensor = result->size() > 0 ? (*result)[0] : *result;
  return {tensor.data<float>(), tensor.data<float>() + tensor.element_count()};
}

class Network : public testing::TestWithParam<std::string> {
 protected:
  Result<Value> RunIn(Context& context) const {
    return context.Run("forward", inputs_.data(), inputs_.size());
  }

  const Result<Model> model_ = Load(GetParam());
  const std::vector<Value> inputs_ = InputsOf(GetParam());
};

TEST_P(Network, AWarmRunAllocatesNothing) {
  auto context = model_->NewContext();
  Result<Value> result = RunIn(*context);
  const std::vector<float> unplanned = Floats(result);
  for (int i = 0; i < 2; ++i) result = RunIn(*context);
  const int before = allocations;
  for (int i = 0; i < 2; ++i) result = RunIn(*context);
  EXPECT_GT(before, 0);
  EXPECT_EQ(allocations, before);
  EXPECT_EQ(Floats(result), unplanned);
}

TEST_P(Network, UsesTheCallersArena) {
  auto first = model_->NewContext();
  const std::vector<float> expected = Floats(RunIn(*first));
  std::vector<char> arena(first->arena_bytes() + 1);
  auto context =
      model_->NewContext({.arena = &arena[1], .arena_bytes = arena.size() - 1});
  RunIn(*context);
  const Result<Value> result = RunIn(*context);
  EXPECT_LT(std::ranges::count(arena, 0), arena.size());
  std::ranges::fill(arena, -1);
  EXPECT_EQ(Floats(result), expected);
}

INSTANTIATE_TEST_SUITE_P(Zoo, Network,
                         testing::Values("ranker", "encoder", "mobilenet_v2",
                                         "ranker_fast", "encoder_fast",
                                         "mobilenet_v2_fast"));

TEST(Context, AnInputIsFilledAgainAndOldResultsStay) {
  auto model = Load("ranker_fast");
  std::vector<Value> inputs = InputsOf("ranker");
  std::vector<Result<Value>> results;
  std::vector<std::vector<float>> copies;
  for (int i = 0; i < 5; ++i) {
    inputs[0].mutable_data<float>()[0] = static_cast<float>(i);
    results.push_back(model->Run("forward", inputs.data(), inputs.size()));
    copies.push_back(Floats(results.back()));
  }
  *model = Model();
  EXPECT_NE(copies[3], copies[4]);
  for (int i = 0; i < 5; ++i) EXPECT_EQ(Floats(results[i]), copies[i]);
}

TEST(Context, EachHasItsOwnStateOnItsOwnThread) {
  auto model = Load("counter");
  const float ones[] = {1, 1, 1};
  const Value input = Value::Tensor(ones, {3});
  EXPECT_EQ(Floats(model->Forward({input})), std::vector<float>{1});
  std::vector<std::jthread> threads;
  threads.reserve(3);
  for (int i = 0; i < 3; ++i) {
    threads.emplace_back([&] {
      auto context = model->NewContext();
      std::jthread reader;
      for (int calls = 1; calls <= 50; ++calls) {
        // Another thread lets go of the result, while the next run goes on.
        reader = std::jthread([calls, result = context->Forward({input})] {
          EXPECT_EQ(Floats(result), std::vector<float>(1, calls * calls));
        });
      }
    });
  }
}

TEST(Context, ThreadsGiveTheSameBytes) {
  auto model = Load("mobilenet_v2_fast");
  const Value image = InputsOf("mobilenet")[0];
  const std::vector<float> expected = Floats(model->Forward({image}));
  const auto run = [&](int count) {
    Threads threads(count);
    EXPECT_EQ(threads.size, count);
    auto context = model->NewContext({.threads = &threads});
    for (int i = 0; i < 2; ++i)
      EXPECT_EQ(Floats(context->Forward({image})), expected);
  };
  const std::jthread other(run, 2);
  run(3);
}

}  // namespace
}  // namespace whittle
