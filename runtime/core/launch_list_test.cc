#include "runtime/core/launch_list.h"

#include <string>
#include <utility>
#include <vector>

#include "gtest/gtest.h"

namespace whittle::core {
namespace {

using List = LaunchList<int64_t>;

// Launch i has i + 1 bytes of parameters, one output and two inputs.
List Record(int count) {
  List list;
  for (int i = 0; i < count; ++i) {
    const std::string params(i + 1, static_cast<char>(i));
    Tensor input = {};
    Tensor output = {};
    input.offset = i;
    output.offset = 1000 + i;
    EXPECT_TRUE(list.Add({static_cast<uint32_t>(i),
                          DType::kInt8,
                          params.data(),
                          i + 1,
                          {&output},
                          {nullptr, &input}},
                         nullptr, "op", [](const Tensor* given) {
                           return given != nullptr ? given->offset : -1;
                         }));
  }
  list.Finish();
  return list;
}

void ExpectLaunch(const RecordedLaunch<int64_t>& launch, int i) {
  EXPECT_EQ(launch.kernel_id, static_cast<uint32_t>(i));
  EXPECT_EQ(std::string(launch.params.begin(), launch.params.end()),
            std::string(i + 1, static_cast<char>(i)));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(launch.params.data()) % 8, 0U);
  ASSERT_EQ(launch.outputs().size(), 1U);
  EXPECT_EQ(launch.outputs()[0], 1000 + i);
  EXPECT_EQ(std::vector(launch.inputs().begin(), launch.inputs().end()),
            (std::vector<int64_t>{-1, i}));
}

TEST(LaunchList, KeepsCopiesWhileItGrowsAndMoves) {
  List recorded = Record(100);
  const List list = std::move(recorded);
  ASSERT_EQ(list.size(), 100);
  for (int i = 0; i < 100; ++i) ExpectLaunch(list[i], i);
}

TEST(LaunchList, FilteringKeepsTheOrder) {
  List list = Record(9);
  list.Filter([](int64_t i) { return i % 3 == 2; });
  ASSERT_EQ(list.size(), 3);
  for (int i = 0; i < 3; ++i) ExpectLaunch(list[i], 3 * i + 2);
}

}  // namespace
}  // namespace whittle::core
