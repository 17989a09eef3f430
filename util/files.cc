#include "util/files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace whittle::util {
namespace {

absl::Status FileError(std::string_view action, const std::string& path,
                       int error) {
  return absl::Status(
      absl::ErrnoToStatusCode(error),
      absl::StrCat("cannot ", action, " ", path, ": ", std::strerror(error)));
}

void AppendUtf8(uint32_t code_point, std::string& text) {
  if (code_point < 0x80) {
    text += static_cast<char>(code_point);
    return;
  }
  const int trailing = code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
  text +=
      static_cast<char>((0xFF80 >> trailing) | (code_point >> (6 * trailing)));
  for (int i = trailing - 1; i >= 0; --i) {
    text += static_cast<char>(0x80 | ((code_point >> (6 * i)) & 0x3F));
  }
}

std::string Utf16ToUtf8(std::string_view bytes, bool big_endian) {
  const auto unit = [&](size_t at) -> uint32_t {
    return static_cast<uint8_t>(bytes[at + (big_endian ? 0 : 1)]) << 8 |
           static_cast<uint8_t>(bytes[at + (big_endian ? 1 : 0)]);
  };
  std::string text;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    uint32_t code_point = unit(at);
    if ((code_point & 0xFC00) == 0xD800 && at + 3 < bytes.size()) {
      at += 2;
      code_point = 0x10000 + ((code_point & 0x3FF) << 10) + (unit(at) & 0x3FF);
    }
    AppendUtf8(code_point, text);
  }
  return text;
}

// Returns 0 or an errno value.
int WriteInPlace(const std::string& path, std::string_view contents) {
  std::FILE* file = std::fopen(path.c_str(), "wb");
  if (file == nullptr) return errno;
  const bool whole =
      std::fwrite(contents.data(), 1, contents.size(), file) == contents.size();
  const int write_error = whole ? 0 : errno;
  return std::fclose(file) == 0 ? write_error : errno;
}

// No file is replaced until all are written.
absl::Status WriteAll(const std::map<std::string, std::string_view>& files) {
  absl::Status status;
  std::map<std::string, std::string> targets;  // By partial file.
  for (const auto& [path, contents] : files) {
    std::string written = path;
    // Renaming over a device or a pipe, such as /dev/stdout, would replace it.
    struct stat existing{};
    if (stat(path.c_str(), &existing) != 0 || S_ISREG(existing.st_mode)) {
      // A symbolic link keeps pointing at the file.
      char* const resolved = realpath(path.c_str(), nullptr);
      const std::string target = resolved != nullptr ? resolved : path;
      std::free(resolved);
      written = absl::StrCat(target, ".partial-", getpid());
      targets[written] = target;
    }
    if (const int error = WriteInPlace(written, contents)) {
      status = FileError("write", path, error);
      break;
    }
  }
  for (const auto& [partial, target] : targets) {
    if (status.ok() && std::rename(partial.c_str(), target.c_str()) != 0)
      status = FileError("write", target, errno);
    if (!status.ok()) std::remove(partial.c_str());
  }
  return status;
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "rb");
  if (file == nullptr) return FileError("read", path, errno);
  std::string contents;
  char block[1 << 16];
  size_t count = sizeof(block);
  while (count == sizeof(block)) {
    count = std::fread(block, 1, sizeof(block), file);
    contents.append(block, count);
  }
  const int error = std::ferror(file) != 0 ? errno : 0;
  std::fclose(file);
  if (error != 0) return FileError("read", path, error);
  return contents;
}

absl::StatusOr<std::string> ReadTextFile(const std::string& path) {
  absl::StatusOr<std::string> bytes = ReadFile(path);
  if (!bytes.ok()) return bytes;
  std::string_view text = *bytes;
  std::string converted;
  if (const bool big_endian = absl::ConsumePrefix(&text, "\xFE\xFF");
      big_endian || absl::ConsumePrefix(&text, "\xFF\xFE")) {
    converted = Utf16ToUtf8(text, big_endian);
    text = converted;
  }
  absl::ConsumePrefix(&text, "\xEF\xBB\xBF");
  return absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
}

absl::Status WriteFile(const std::string& path, std::string_view contents) {
  return WriteAll({{path, contents}});
}

absl::Status WriteFiles(const std::map<std::string, std::string>& files) {
  return WriteAll({files.begin(), files.end()});
}

absl::Status WriteFolder(const std::string& folder,
                         const std::map<std::string, std::string>& files) {
  std::map<std::string, std::string_view> located;
  std::vector<std::string> made;
  for (const auto& [path, contents] : files) {
    const std::string whole = absl::StrCat(folder, "/", path);
    located[whole] = contents;
    // Writing the file reports a folder that could not be made.
    for (size_t end = 0; (end = whole.find('/', end + 1)) != whole.npos;) {
      if (mkdir(whole.substr(0, end).c_str(), 0777) == 0)
        made.push_back(whole.substr(0, end));
    }
  }
  absl::Status status = WriteAll(located);
  for (; !status.ok() && !made.empty(); made.pop_back())
    rmdir(made.back().c_str());
  return status;
}

void EnterInvocationFolder() {
  const char* folder = std::getenv("BUILD_WORKING_DIRECTORY");
  if (folder != nullptr && chdir(folder) != 0) std::perror(folder);
}

}  // namespace whittle::util
