#include "util/files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <filesystem>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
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
int WriteInPlace(const std::string& path, const absl::Cord& contents) {
  std::FILE* file = std::fopen(path.c_str(), "wb");
  if (file == nullptr) return errno;
  const bool whole = std::all_of(
      contents.chunk_begin(), contents.chunk_end(),
      [&](std::string_view chunk) {
        return std::fwrite(chunk.data(), 1, chunk.size(), file) == chunk.size();
      });
  const int write_error = whole ? 0 : errno;
  return std::fclose(file) == 0 ? write_error : errno;
}

bool Holds(const std::string& path, absl::Cord contents) {
  std::FILE* file = std::fopen(path.c_str(), "rb");
  if (file == nullptr) return false;
  char block[1 << 16];
  bool same = true;
  for (size_t count = sizeof(block); same && count == sizeof(block);) {
    count = std::fread(block, 1, sizeof(block), file);
    same = contents.StartsWith({block, count});
    if (same) contents.RemovePrefix(count);
  }
  std::fclose(file);
  return same && contents.empty();
}

// Holds back the signals that would end the program with its files half
// written. They arrive when this is destroyed.
class DeferredSignals {
 public:
  DeferredSignals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ})
      sigaddset(&signals, signal);
    pthread_sigmask(SIG_BLOCK, &signals, &before_);
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_;
};

// A file's new contents, which wait beside it until all files are written.
class Replacement {
 public:
  // `target` is not a symbolic link.
  explicit Replacement(std::string target)
      : target_(std::move(target)),
        partial_(absl::StrCat(target_, kPartialSuffix, getpid())),
        backup_(partial_ + "-old") {}
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() {
    unlink(partial_.c_str());
    unlink(backup_.c_str());
  }

  const std::string& target() const { return target_; }
  const std::string& partial() const { return partial_; }

  // These two return 0 or an errno value.
  int Write(const absl::Cord& contents) {
    if (const int error = WriteInPlace(partial_, contents)) return error;
    struct stat old{};
    existed_ = stat(target_.c_str(), &old) == 0;
    if (existed_) {
      // Not every file system has permissions and hard links.
      std::ignore = chmod(partial_.c_str(), old.st_mode & 0777);
      std::ignore = link(target_.c_str(), backup_.c_str());
    }
    return 0;
  }
  int Commit() const {
    return std::rename(partial_.c_str(), target_.c_str()) == 0 ? 0 : errno;
  }

  void Undo() const {
    if (existed_) {
      std::rename(backup_.c_str(), target_.c_str());
    } else {
      unlink(target_.c_str());
    }
  }

 private:
  std::string target_;
  std::string partial_;
  std::string backup_;
  bool existed_ = false;
};

absl::Cord Borrowed(std::string_view contents) {
  return absl::MakeCordFromExternal(contents, [] {});
}

// No file is replaced until all are written. It makes the folders that
// `folders` lists, parents first.
absl::Status WriteAll(LargeFiles files,
                      const std::set<std::string>& folders = {},
                      const FileCheck& check = nullptr) {
  std::vector<std::pair<std::string, absl::Cord>> changed;
  std::map<std::string, std::string> written;  // By path.
  for (const auto& [path, contents] : files) {
    struct stat old{};
    const bool exists = stat(path.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
      // Renaming over a device or a pipe, such as /dev/stdout, would replace
      // it.
      if (const int error = WriteInPlace(path, contents))
        return FileError("write", path, error);
    } else if (!exists || std::cmp_not_equal(old.st_size, contents.size()) ||
               !Holds(path, contents)) {
      changed.emplace_back(path, contents);
    } else {
      written[path] = path;
    }
  }
  files.clear();

  const DeferredSignals deferred;
  std::vector<std::string> made;
  for (const std::string& folder : folders) {
    // Writing a file reports a folder that could not be made.
    if (mkdir(folder.c_str(), 0777) == 0) made.push_back(folder);
  }
  absl::Cleanup remove_folders = [&] {
    for (; !made.empty(); made.pop_back()) rmdir(made.back().c_str());
  };
  std::deque<Replacement> replacements;
  for (const auto& [path, contents] : changed) {
    // A symbolic link keeps pointing at the file.
    std::error_code absent;
    const std::string resolved = std::filesystem::canonical(path, absent);
    if (const int error =
            replacements.emplace_back(absent ? path : resolved).Write(contents))
      return FileError("write", path, error);
    written[path] = replacements.back().partial();
  }
  changed.clear();
  for (const auto& [path, location] : written) {
    if (absl::Status status = check ? check(path, location) : absl::OkStatus();
        !status.ok())
      return status;
  }
  for (size_t i = 0; i < replacements.size(); ++i) {
    if (const int error = replacements[i].Commit()) {
      for (size_t done = i; done > 0; --done) replacements[done - 1].Undo();
      return FileError("write", replacements[i].target(), error);
    }
  }
  std::move(remove_folders).Cancel();
  return absl::OkStatus();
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
  return WriteAll({{path, Borrowed(contents)}});
}

absl::Status WriteFiles(const std::map<std::string, std::string>& files) {
  LargeFiles borrowed;
  for (const auto& [path, contents] : files)
    borrowed[path] = Borrowed(contents);
  return WriteAll(std::move(borrowed));
}

absl::Status WriteLargeFiles(LargeFiles files, const FileCheck& check) {
  return WriteAll(std::move(files), {}, check);
}

absl::Status WriteFolder(const std::string& folder,
                         const std::map<std::string, std::string>& files) {
  LargeFiles located;
  std::set<std::string> folders;
  for (const auto& [path, contents] : files) {
    const std::string whole = absl::StrCat(folder, "/", path);
    located[whole] = Borrowed(contents);
    for (size_t end = 0; (end = whole.find('/', end + 1)) != whole.npos;)
      folders.insert(whole.substr(0, end));
  }
  return WriteAll(located, folders);
}

void EnterInvocationFolder() {
  const char* folder = std::getenv("BUILD_WORKING_DIRECTORY");
  if (folder != nullptr && chdir(folder) != 0) std::perror(folder);
}

}  // namespace whittle::util
