#include "runtime/core/status.h"

#include "gtest/gtest.h"

namespace whittle::core {
namespace {

TEST(Status, StartsAsASuccess) {
  Status status;
  status.BeginStage(ErrorCode::kInvalidFile);
  EXPECT_TRUE(status.ok());
  EXPECT_EQ(status.code(), ErrorCode::kOk);
  EXPECT_STREQ(status.message(), "");
}

TEST(Status, FormatsEachKindOfArgumentAndLeavesTheirTextAlone) {
  Status status;
  EXPECT_FALSE(status.Fail("{} {} {} {}", INT64_MIN, "{} %s", DType::kBFloat16,
                           Dims{2, 3}));
  EXPECT_STREQ(status.message(), "-9223372036854775808 {} %s bfloat16 [2, 3]");
}

TEST(Status, AFailureHasTheCodeOfItsStageUnlessItNamesOne) {
  Status plain;
  plain.BeginStage(ErrorCode::kInvalidFile);
  plain.Fail("damaged");
  EXPECT_EQ(plain.code(), ErrorCode::kInvalidFile);

  Status named;
  named.BeginStage(ErrorCode::kInvalidFile);
  named.Append<ErrorCode::kIo>("{} of {}", 1, Dims{});
  EXPECT_EQ(named.code(), ErrorCode::kIo);
  EXPECT_STREQ(named.message(), "1 of []");
}

TEST(Status, TheFirstFailureKeepsItsCodeWhileItsTextGrows) {
  Status status;
  status.Fail<ErrorCode::kUnsupported>("first");
  status.BeginStage(ErrorCode::kOperatorFailed);
  status.Fail("second");
  status.OutOfMemory();
  status.Append<ErrorCode::kIo>("; {}", "remedy");
  status.AddContext("file");
  EXPECT_EQ(status.code(), ErrorCode::kUnsupported);
  EXPECT_STREQ(status.message(), "file: first; remedy");
}

}  // namespace
}  // namespace whittle::core
