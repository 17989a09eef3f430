#include "compiler/emit/zip_writer.h"

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "runtime/loader/zip.h"
#include "util/cord.h"

namespace whittle::compiler {
namespace {

std::string ZipOf(int count) {
  std::vector<Record> records(count);
  for (int i = 0; i < count; ++i)
    records[i] = {absl::StrCat("data/", i), util::CordOf(absl::StrCat(i, "."))};
  return std::string(WriteZip(records));
}

bool HasZip64End(std::string_view file) {
  return file.substr(file.size() - loader::kZipEndSize - 20, 4) == "PK\6\7";
}

TEST(ZipWriter, CountsManyRecordsInZip64) {
  EXPECT_FALSE(HasZip64End(ZipOf(65534)));
  EXPECT_TRUE(HasZip64End(ZipOf(65535)));
}

TEST(ZipWriter, ManyRecordsAreAlignedAndNeedNoBuildFeature) {
  constexpr int kCount = 70000;
  const std::string file = ZipOf(kCount);
  core::Status status;
  loader::ZipArchive archive;
  ASSERT_TRUE(archive.Open({file.data(), std::ssize(file)}, status,
                           /*zip64=*/nullptr));
  for (int i = 0; i < kCount; ++i) {
    const loader::Bytes record =
        archive.Find("data/", absl::StrCat(i).c_str(), status);
    ASSERT_EQ(std::string_view(record.data, record.size), absl::StrCat(i, "."));
    ASSERT_EQ((record.data - file.data()) % 64, 0);
  }
}

}  // namespace
}  // namespace whittle::compiler
