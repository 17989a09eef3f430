#include "runtime/core/memory_planner.h"

#include <algorithm>
#include <cstring>
#include <random>
#include <vector>

#include "gtest/gtest.h"

namespace whittle::core {
namespace {

struct Marked {
  Value value;
  char mark;

  bool intact() const {
    const Storage& storage = *value.storage();
    return std::all_of(storage.data, storage.data + storage.size,
                       [this](char byte) { return byte == mark; });
  }
};

// Makes and frees storages as `seed` has it, and from step `turn` on as another
// seed does. Returns those that are left, and how many were in the arena.
std::pair<std::vector<Marked>, int> RunOnce(MemoryPlanner& planner, int seed,
                                            int turn, int64_t scale) {
  std::mt19937 random(seed);
  RunContext context;
  context.resources = &planner;
  std::vector<Marked> live;
  int in_arena = 0;
  EXPECT_TRUE(planner.BeginRun());
  for (int step = 0; step < 60; ++step) {
    if (step == turn) random.seed(turn + 1000);
    if (live.empty() || random() % 9 < 5) {
      const Marked made = {NewStorage(random() % 50 * scale, context),
                           static_cast<char>(step + turn)};
      const Storage& storage = *made.value.storage();
      std::memset(storage.data, made.mark, storage.size);
      in_arena += storage.allocation == nullptr ? 1 : 0;
      live.push_back(made);
    } else {
      const auto dying = live.begin() + random() % live.size();
      EXPECT_TRUE(dying->intact());
      live.erase(dying);
    }
  }
  EXPECT_TRUE(planner.EndRun());
  return {live, in_arena};
}

TEST(MemoryPlanner, NoRunDisturbsALiveStorageWhereverItLeavesThePlan) {
  for (int seed = 0; seed < 20; ++seed) {
    std::vector<Marked> results;
    MemoryPlanner planner;
    for (int turn = 0; turn < 60; ++turn) {
      for (const int path : {-1, -1, turn}) {
        const auto left = RunOnce(planner, seed, path, 10 + turn % 3).first;
        results.insert(results.end(), left.begin(), left.end());
      }
    }
    EXPECT_TRUE(std::ranges::all_of(results, &Marked::intact));
  }
}

TEST(MemoryPlanner, SmallerSizesKeepThePlanAndLargerOnesMakeANewOne) {
  MemoryPlanner planner;
  EXPECT_EQ(RunOnce(planner, 1, -1, 100).second, 0);
  const int planned = RunOnce(planner, 1, -1, 100).second;
  const int64_t size = planner.arena_size();
  EXPECT_GT(planned, 10);
  EXPECT_EQ(RunOnce(planner, 1, -1, 7).second, planned);
  EXPECT_EQ(planner.arena_size(), size);
  EXPECT_LT(RunOnce(planner, 1, -1, 300).second, planned);
  EXPECT_EQ(RunOnce(planner, 1, -1, 300).second, planned);
}

TEST(MemoryPlanner, AGivenArenaIsNeverOverrun) {
  constexpr int64_t kSize = 5000;
  std::vector<char> memory(2 * kSize, 'x');
  MemoryPlanner planner;
  planner.UseArena(memory.data() + 1, kSize - 1);
  RunOnce(planner, 1, -1, 100);
  EXPECT_GT(planner.arena_size(), kSize);
  EXPECT_GT(RunOnce(planner, 1, -1, 100).second, 0);
  EXPECT_EQ(std::count(memory.begin() + kSize, memory.end(), 'x'), kSize);
}

}  // namespace
}  // namespace whittle::core
