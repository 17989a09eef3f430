#include "runtime/core/pool.h"

#include <cstdint>
#include <cstring>

#include "gtest/gtest.h"

namespace whittle::core {
namespace {

TEST(Pool, HandsAFreedBlockOutAgain) {
  Pool* const pool = NewPool();
  void* const first = Reallocate(nullptr, 100, pool);
  Free(first);
  void* const larger = Reallocate(nullptr, 1000, pool);
  void* const alike = Reallocate(nullptr, 120, pool);
  EXPECT_NE(larger, first);
  EXPECT_EQ(alike, first);
  Free(larger);
  Free(alike);
  ClosePool(pool);
}

TEST(Pool, ABlockKeepsItsContentsAndOutlivesThePool) {
  Pool* const pool = NewPool();
  void* block = Reallocate(nullptr, 5, pool);
  std::memcpy(block, "kept", 5);
  EXPECT_EQ(Reallocate(block, SIZE_MAX, nullptr), nullptr);
  block = Reallocate(block, 5000, nullptr);
  ClosePool(pool);
  EXPECT_STREQ(static_cast<char*>(block), "kept");
  Free(block);
}

}  // namespace
}  // namespace whittle::core
