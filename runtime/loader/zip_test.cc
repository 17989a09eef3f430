#include "runtime/loader/zip.h"

#include <string>
#include <string_view>
#include <vector>

#include "gtest/gtest.h"

namespace whittle::loader {
namespace {

struct Entry {
  std::string path;
  std::string data;
  int method = 0;
};

std::string Number(uint64_t number, int width) {
  std::string bytes;
  for (; width > 0; --width, number >>= 8) bytes += static_cast<char>(number);
  return bytes;
}

// As PKWARE's APPNOTE lays it out. With `zip64`, each record's offset is in an
// extra field.
std::string Archive(const std::vector<Entry>& entries, bool zip64 = false,
                    const std::string& comment = "") {
  std::string records;
  std::string directory;
  for (const auto& [path, data, method] : entries) {
    const std::string common = Number(20, 4) + Number(method, 2) +
                               Number(0, 8) + Number(data.size(), 4) +
                               Number(data.size(), 4) + Number(path.size(), 2);
    const std::string extra =
        zip64 ? Number(1, 2) + Number(8, 2) + Number(records.size(), 8) : "";
    directory.append("PK\1\2")
        .append(Number(20, 2))
        .append(common)
        .append(Number(extra.size(), 2))
        .append(Number(0, 10))
        .append(Number(zip64 ? UINT32_MAX : records.size(), 4))
        .append(path)
        .append(extra);
    records.append("PK\3\4")
        .append(common)
        .append(Number(0, 2))
        .append(path)
        .append(data);
  }
  return records + directory + "PK\5\6" + Number(0, 4) +
         Number(entries.size(), 2) + Number(entries.size(), 2) +
         Number(directory.size(), 4) + Number(records.size(), 4) +
         Number(comment.size(), 2) + comment;
}

std::string_view Text(Bytes bytes) {
  return bytes.found() ? std::string_view(bytes.data, bytes.size) : "not found";
}

ErrorCode CodeOfFinding(const std::string& file,
                        core::Zip64Reader zip64 = ReadZip64) {
  core::Status status;
  status.BeginStage(ErrorCode::kInvalidFile);
  ZipArchive archive;
  if (archive.Open({file.data(), std::ssize(file)}, status, zip64))
    archive.Find("", "a", status);
  return status.code();
}

TEST(Zip, FindsRecordsBelowTheTopFolderInAnyOrder) {
  for (const bool zip64 : {false, true}) {
    const std::string file = Archive({{"net/data/0", "zero"},
                                      {"net/data/10", "ten"},
                                      {"net/x/data/1", "deep"},
                                      {"net/empty", ""}},
                                     zip64, "a comment");
    core::Status status;
    ZipArchive archive;
    ASSERT_TRUE(archive.Open({file.data(), std::ssize(file)}, status));
    EXPECT_EQ(Text(archive.Find("data/", "10", status)), "ten");
    EXPECT_EQ(Text(archive.Find("data/", "0", status)), "zero");
    EXPECT_EQ(Text(archive.Find("", "empty", status)), "");
    EXPECT_EQ(Text(archive.Find("data/", "1", status)), "not found");
    EXPECT_TRUE(status.ok());
  }
}

TEST(Zip, ListsEveryRecord) {
  const std::string file = Archive({{"net/a", "one"}, {"net/b", "two", 8}});
  core::Status status;
  ZipArchive archive;
  ASSERT_TRUE(archive.Open({file.data(), std::ssize(file)}, status));
  std::string listing;
  ZipRecord record = {};
  for (int64_t cursor = 0; archive.Next(cursor, record, status);) {
    listing.append(Text(record.path))
        .append(" ")
        .append(Text(record.stored))
        .append(" ")
        .append(std::to_string(record.method))
        .append(";");
  }
  EXPECT_EQ(listing, "net/a one 0;net/b two 8;");
}

TEST(Zip, WhatNeedsABuildFeatureIsNotCalledDamaged) {
  EXPECT_EQ(CodeOfFinding(Archive({{"net/a", "x", 8}})),
            ErrorCode::kNotInRuntime);
  EXPECT_EQ(CodeOfFinding(Archive({{"net/a", "x"}}, true), nullptr),
            ErrorCode::kNotInRuntime);
}

TEST(Zip, RefusesACutOffFileAndARecordOutsideIt) {
  std::string file = Archive({{"net/a", "x"}});
  EXPECT_EQ(CodeOfFinding(file), ErrorCode::kOk);
  for (size_t size = 0; size < file.size(); ++size)
    EXPECT_EQ(CodeOfFinding(file.substr(0, size)), ErrorCode::kInvalidFile)
        << size;
  file.replace(file.find("PK\1\2") + 20, 4, Number(file.size(), 4));
  EXPECT_EQ(CodeOfFinding(file), ErrorCode::kInvalidFile);
}

}  // namespace
}  // namespace whittle::loader
