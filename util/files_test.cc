#include "util/files.h"

#include <chrono>
#include <filesystem>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace whittle::util {
namespace {

namespace fs = std::filesystem;

using ::testing::HasSubstr;
using namespace std::string_literals;  // NOLINT(google-build-using-namespace)

std::string TextOf(const std::string& bytes) {
  const std::string path = testing::TempDir() + "/text";
  EXPECT_TRUE(WriteFile(path, bytes).ok());
  return ReadTextFile(path).value_or("unreadable");
}

TEST(ReadTextFile, ReadsWhatEditorsSave) {
  EXPECT_EQ(TextOf("\xEF\xBB\xBFx\r\ny\rz"), "x\ny\nz");
  EXPECT_EQ(TextOf("\xFF\xFEx\0\r\0\n\0\xE9\0"s), "x\né");
  EXPECT_EQ(TextOf("\xFE\xFF\0x\x20\xAC\xD8\x3D\xDE\x00"s), "x€😀");
}

TEST(ReadFile, NamesPathAndCause) {
  EXPECT_THAT(ReadFile("/no/such").status().message(),
              HasSubstr("/no/such: No such file"));
  EXPECT_THAT(ReadFile(testing::TempDir()).status().message(),
              HasSubstr("Is a directory"));
}

TEST(WriteFile, LeavesNothingAfterAFailure) {
  const std::string folder = testing::TempDir() + "/failure";
  std::filesystem::create_directories(folder + "/taken");
  EXPECT_FALSE(WriteFile(folder + "/taken", "x").ok());
  EXPECT_FALSE(WriteFile(folder + "/missing/file", "x").ok());
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 1);
}

TEST(WriteFiles, TouchesOnlyWhatChanges) {
  const std::string same = testing::TempDir() + "/same";
  const std::string other = testing::TempDir() + "/other";
  const std::string large(1 << 17, 'x');
  ASSERT_TRUE(WriteFiles({{same, large}, {other, large + "a"}}).ok());
  const auto long_ago = fs::last_write_time(same) - std::chrono::hours(1);
  fs::last_write_time(same, long_ago);
  fs::permissions(other, fs::perms::owner_all);

  ASSERT_TRUE(WriteFiles({{same, large}, {other, large + "b"}}).ok());
  EXPECT_TRUE(fs::last_write_time(same) == long_ago);
  EXPECT_EQ(ReadFile(other).value_or(""), large + "b");
  EXPECT_EQ(fs::status(other).permissions(), fs::perms::owner_all);
}

TEST(WriteLargeFiles, ReplacesNothingUntilTheCheckHasPassed) {
  const std::string path = testing::TempDir() + "/checked";
  ASSERT_TRUE(WriteFile(path, "old").ok());
  const auto write = [&](const absl::Status& verdict) {
    return WriteLargeFiles(
        {{path, absl::Cord("new")}},
        [&](const std::string& checked, const std::string& written) {
          EXPECT_EQ(ReadFile(checked).value_or(""), "old");
          EXPECT_EQ(ReadFile(written).value_or(""), "new");
          return verdict;
        });
  };
  EXPECT_EQ(write(absl::DataLossError("wrong")).message(), "wrong");
  EXPECT_TRUE(write(absl::OkStatus()).ok());
  EXPECT_EQ(ReadFile(path).value_or(""), "new");
}

TEST(WriteFolder, UndoesItsWorkWhenAFileCannotBePutInPlace) {
  const std::string folder = testing::TempDir() + "/undone";
  ASSERT_TRUE(WriteFolder(folder, {{"a", "old"}}).ok());
  // The last file's folder takes the place of the one before.
  EXPECT_FALSE(
      WriteFolder(folder, {{"a", "new"}, {"b", ""}, {"c", ""}, {"c/d", ""}})
          .ok());
  EXPECT_EQ(ReadFile(folder + "/a").value_or(""), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

}  // namespace
}  // namespace whittle::util
