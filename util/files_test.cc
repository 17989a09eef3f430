#include "util/files.h"

#include <filesystem>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace whittle::util {
namespace {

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

}  // namespace
}  // namespace whittle::util
