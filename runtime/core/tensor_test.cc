#include "runtime/core/tensor.h"

#include <cstdint>

#include "gtest/gtest.h"

namespace whittle::core {
namespace {

// Whether a view of ten floats can be made.
bool CanView(const Dims& sizes, const Dims& strides, int64_t offset) {
  RunContext context;
  const Value storage = NewStorage(10 * sizeof(float), context);
  NewTensor(storage.storage(), DType::kFloat32, sizes, strides, offset,
            context);
  return context.ok();
}

TEST(Tensor, AViewStaysInsideItsStorage) {
  EXPECT_TRUE(CanView({2, 3}, {5, 1}, 2));
  EXPECT_FALSE(CanView({2, 3}, {5, 1}, 3));
  EXPECT_TRUE(CanView({1000}, {0}, 9));
  EXPECT_TRUE(CanView({0, 3}, {5, 1}, 99));
  EXPECT_FALSE(CanView({2}, {-1}, 5));
  EXPECT_FALSE(CanView({-1}, {1}, 0));
  EXPECT_FALSE(CanView({5}, {int64_t{1} << 62}, 0));
}

TEST(Tensor, TooManyDimensionsAreUnsupported) {
  RunContext context;
  NewContiguousTensor(DType::kBool, Dims::Filled(kMaxRank, 1), context);
  EXPECT_TRUE(context.ok());
  NewContiguousTensor(DType::kBool, Dims::Filled(kMaxRank + 1, 1), context);
  EXPECT_EQ(context.status.code(), ErrorCode::kUnsupported);
}

TEST(Tensor, FreedMemoryStillCountsAgainstTheLimit) {
  RunContext context;
  context.left.memory = 1500;
  EXPECT_FALSE(NewStorage(1000, context).is_none());
  EXPECT_TRUE(NewStorage(1000, context).is_none());
  EXPECT_EQ(context.status.code(), ErrorCode::kLimitReached);
}

TEST(Tensor, DataComesFromTheResourcesOfTheRun) {
  Resources resources;
  resources.place = [](Resources&, Storage&) { return false; };
  RunContext context;
  context.resources = &resources;
  EXPECT_TRUE(NewStorage(8, context).is_none());
  EXPECT_EQ(context.status.code(), ErrorCode::kOutOfMemory);
}

TEST(Tensor, BorrowedBytesAreCopiedBeforeTheyAreWritten) {
  const char bytes[] = "abc";
  RunContext context;
  const Value value =
      NewBorrowedStorage(bytes, sizeof(bytes), nullptr, context);
  Storage* const storage = value.storage();
  EXPECT_EQ(storage->data, &bytes[0]);
  ASSERT_TRUE(MakeWritable(storage, context));
  storage->data[0] = 'x';
  EXPECT_STREQ(storage->data, "xbc");
  EXPECT_STREQ(bytes, "abc");
  EXPECT_EQ(reinterpret_cast<uintptr_t>(storage->data) % kAlignment, 0U);
}

}  // namespace
}  // namespace whittle::core
