// The public API, on two pruned runtimes in one plain static link.

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "app/pruned_runtime.h"
#include "gtest/gtest.h"
#include "tests/failing_allocator.h"
#include "tests/pruning/forms.h"
#include "tests/pruning/safe.h"

namespace whittle {
namespace {

constexpr float kMatrix[] = {1, 2, 3, 4, 5, 6};

const Runtime& Demo() { return runtimes::app_pruned_runtime(); }
const Runtime& Safe() { return runtimes::tests_pruning_safe(); }
const Runtime& Forms() { return runtimes::tests_pruning_forms(); }
Value Matrix() { return Value::Tensor(kMatrix, {2, 3}); }

std::vector<float> Floats(const Value& tensor) {
  const float* const data = tensor.data<float>();
  return data == nullptr
             ? std::vector<float>()
             : std::vector<float>(data, data + tensor.element_count());
}

std::string Contents(const char* path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

bool Mentions(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

TEST(Value, ALargeDictTakesLinearTime) {
  constexpr int kSize = 300'000;
  std::vector<Value> items;
  items.reserve(2 * kSize);
  for (int i = 0; i < 2 * kSize; ++i) items.emplace_back(i);
  const Value dict =
      Value::Container(Value::Kind::kDict, items.data(), items.size());
  for (int key = 0; key < 2 * kSize; key += 2)
    ASSERT_EQ(dict.Find(key).as_int(), key + 1);
  EXPECT_EQ(dict.Find(1).kind(), Value::Kind::kNone);
}

TEST(Api, TwoRuntimesShareAProgram) {
  auto simple = Model::Load(Demo(), "app/simple.ptl");
  ASSERT_TRUE(simple.ok()) << simple.error();
  EXPECT_EQ(Floats(*simple->Forward({Matrix()})),
            (std::vector<float>{14, 28, 42, 56, 70, 84}));
  EXPECT_TRUE(Model::Load(Safe(), "tests/pruning/branches.ptl").ok());
  EXPECT_PRED2(Mentions,
               Model::Load(Demo(), "tests/pruning/branches.ptl").error(),
               "aten::tanh");
}

TEST(Api, RunsAMethodThatWasNotTraced) {
  const double zero = 0;
  auto result = Model::Load(Safe(), "tests/pruning/branches.ptl")
                    ->Run("second", {Value::Tensor(&zero, {})});
  ASSERT_TRUE(result.ok()) << result.error();
  EXPECT_EQ(result->data<float>(), nullptr);
  EXPECT_EQ(*result->data<double>(), 0.5);
}

TEST(Api, ResultsAreDenseAndOutliveTheModel) {
  const Value result = *Model::Load(Safe(), "tests/pruning/containers.ptl")
                            ->Forward({Matrix(), 1});
  ASSERT_EQ(result.kind(), Value::Kind::kTuple);
  EXPECT_STREQ(result[0].key(2).as_string(), "a-2");
  EXPECT_EQ(Floats(result[0].Find("a-2")),
            (std::vector<float>{3, 5, 7, 9, 11, 13}));
  EXPECT_EQ(result[3][1][2].as_float(), 6);
  EXPECT_EQ(result[5][0].as_int(), int64_t{1} << 40);
  EXPECT_EQ(Floats(result[6]), (std::vector<float>{1, 4, 2, 5, 3, 6}));
  EXPECT_EQ(result[6].shape()[0], 3);
  EXPECT_EQ(result[99].kind(), Value::Kind::kNone);
}

TEST(Api, ABufferMayBeAtAnyAddress) {
  const std::vector<float> pixels(64, 0.5F);
  const Value input = Value::Tensor(pixels.data(), {1, 1, 8, 8});
  const std::vector<float> expected =
      Floats(*Model::Load(Demo(), "app/digits.ptl")->Forward({input}));
  ASSERT_EQ(expected.size(), 10U);
  for (size_t shift = 0; shift < 8; ++shift) {
    const std::string buffer =
        std::string(shift, '\0') + Contents("app/digits.ptl");
    auto model = Model::Load(Demo(), &buffer[shift], buffer.size() - shift);
    EXPECT_EQ(Floats(*model->Forward({input})), expected) << model.error();
  }
}

TEST(Api, ExtraFilesAreReadFromEveryForm) {
  for (const std::string name : {"division", "deflated", "flat", "zip64"}) {
    const std::string buffer =
        " " + Contents(("tests/pruning/" + name + ".ptl").c_str());
    auto model = Model::Load(Forms(), &buffer[1], buffer.size() - 1);
    const auto labels = model->ExtraFile("labels.txt");
    ASSERT_TRUE(labels.ok()) << name << ": " << model.error() << labels.error();
    const uint8_t* const bytes = labels->data<uint8_t>();
    EXPECT_EQ(std::string(bytes, bytes + labels->element_count()),
              std::string("cat\0dog", 7));
    EXPECT_PRED2(Mentions, model->ExtraFile("other").error(),
                 "no extra file other; it has labels.txt");
  }
}

TEST(Api, StateIsKeptAndTheBufferIsNeverWritten) {
  const std::string buffer = Contents("tests/pruning/objects.ptl");
  auto model = Model::Load(Safe(), buffer.data(), buffer.size());
  EXPECT_EQ(Floats((*model->Forward({Matrix()}))[0]),
            (std::vector<float>{7, 10, 13}));
  const Value second = *model->Forward({Matrix()});
  EXPECT_EQ(Floats(second[0]), (std::vector<float>{8, 12, 16}));
  EXPECT_EQ(second[2].as_int(), 2);
  EXPECT_EQ(buffer, Contents("tests/pruning/objects.ptl"));
}

TEST(Api, MistakesAreErrors) {
  auto missing = Model::Load(Demo(), "no/such.ptl");
  EXPECT_PRED2(Mentions, missing.error(), "no/such.ptl");
  EXPECT_PRED2(Mentions, missing->Forward({}).error(), "not loaded");
  auto model = Model::Load(Demo(), "app/simple.ptl");
  EXPECT_PRED2(Mentions, model->Forward({"text"}).error(),
               "must be Tensor, not this str");
  EXPECT_PRED2(Mentions, model->Forward({Value::List({Matrix()})}).error(),
               "not this List");
  EXPECT_PRED2(Mentions, model->Forward({Value::Tensor(kMatrix, {-1})}).error(),
               "input 0");
  EXPECT_PRED2(Mentions, model->Run("other", {}).error(), "no method other");
}

TEST(Api, LimitsAreSetAtLoad) {
  EXPECT_PRED2(Mentions,
               Model::Load(Demo(), "app/simple.ptl", {.memory = 100}).error(),
               "memory");
  auto model = Model::Load(Demo(), "app/simple.ptl", {.steps = 3});
  EXPECT_PRED2(Mentions, model->NewContext()->Forward({Matrix()}).error(),
               "steps");
}

// Returns the error of loading and running, or "".
std::string LoadAndRun(const Runtime& runtime, const char* path,
                       std::initializer_list<int64_t> shape) {
  const float zeros[64] = {};
  auto model = Model::Load(runtime, path);
  return model.ok() ? model->Forward({Value::Tensor(zeros, shape)}).error()
                    : model.error();
}

void FailEachAllocation(const Runtime& runtime, const char* path,
                        std::initializer_list<int64_t> shape) {
  for (int successes = 0;; ++successes) {
    test::FailAllocationAfter(successes);
    const std::string error = LoadAndRun(runtime, path, shape);
    if (!test::AnAllocationFailed()) {
      EXPECT_GT(successes, 100);
      EXPECT_EQ(error, "");
      return;
    }
    ASSERT_PRED2(Mentions, error, "out of memory")
        << "allocation " << successes;
  }
}

TEST(Api, EveryFailedAllocationIsAnError) {
  FailEachAllocation(Demo(), "app/digits.ptl", {1, 1, 8, 8});
  FailEachAllocation(Safe(), "tests/pruning/containers.ptl", {2, 3});
  FailEachAllocation(Safe(), "tests/pruning/objects.ptl", {2, 3});
  FailEachAllocation(Forms(), "tests/pruning/flat.ptl", {2, 3});
}

}  // namespace
}  // namespace whittle
