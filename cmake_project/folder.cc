#include "cmake_project/folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <string_view>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "cmake_project/texts.h"
#include "re2/re2.h"
#include "util/files.h"
#include "util/status_macros.h"

namespace whittle::cmake_project {
namespace {

namespace fs = std::filesystem;

// A line with the version, then "CHECKSUM PATH" for each file of the export.
constexpr char kManifest[] = ".whittle-files";
constexpr std::string_view kManifestVersion = "whittle export 1";
// The same for the files of both exports, while one replaces the other. Its
// name sorts first, so it is in place before any other file changes.
constexpr char kJournal[] = ".whittle-exporting";

using Checksums = std::map<std::string, std::set<std::string>>;  // By path.

std::string_view FirstLine(std::string_view text) {
  return text.substr(0, text.find('\n'));
}

std::string TextOf(const fs::path& path) {
  return util::ReadTextFile(path).value_or("");
}

std::string Checksum(std::string_view bytes) {
  return absl::StrFormat(
      "%08x",
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

std::string ToText(const Checksums& listed) {
  std::string text = absl::StrCat(kManifestVersion, "\n");
  for (const auto& [path, checksums] : listed) {
    for (const std::string& checksum : checksums)
      absl::StrAppend(&text, checksum, " ", path, "\n");
  }
  return text;
}

bool StaysInside(const fs::path& path) {
  return path.is_relative() && std::ranges::count(path, "..") == 0;
}

absl::Status ReadList(const fs::path& file, Checksums& listed) {
  const std::string text = TextOf(file);
  if (!text.empty() && FirstLine(text) != kManifestVersion) {
    return absl::FailedPreconditionError(absl::StrCat(
        file.string(), " is damaged or of a later Whittle; name a new folder"));
  }
  static constexpr LazyRE2 kLine = {R"(([0-9a-f]{8}) (.+))"};
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    if (std::string checksum, path;
        RE2::FullMatch(line, *kLine, &checksum, &path) && StaysInside(path))
      listed[path].insert(checksum);
  }
  return absl::OkStatus();
}

// The first release wrote no manifest. Its files are the sources that its
// CMakeLists.txt names, what they include, and the few named after the project.
Checksums FindUnlisted(const fs::path& folder) {
  static constexpr LazyRE2 kProject = {R"((?m)^project\((\w+))"};
  static constexpr LazyRE2 kSource = {R"(\b(runtime/[\w/]+\.(?:cc|lds)))"};
  static constexpr LazyRE2 kInclude = {
      R"re((?m)^#\s*include\s+"((?:runtime|hwy)/[^"]+)")re", RE2::Latin1};
  const std::string cmake = TextOf(folder / kCMakeFile);
  std::vector<std::string> wanted;
  const auto want = [&](std::string_view text, const RE2& pattern) {
    for (std::string path; RE2::FindAndConsume(&text, pattern, &path);)
      wanted.push_back(path);
  };
  want(cmake, *kSource);
  if (std::string name; RE2::PartialMatch(cmake, *kProject, &name)) {
    for (const char* suffix : {".cc", ".cc.bin", ".h", ".yaml", "_main.cc"})
      wanted.push_back(name + suffix);
  }
  Checksums found;
  while (!wanted.empty()) {
    const std::string path = wanted.back();
    wanted.pop_back();
    if (found.contains(path) || !StaysInside(path)) continue;
    if (const auto bytes = util::ReadFile(folder / path); bytes.ok()) {
      found[path] = {Checksum(*bytes)};
      want(*bytes, *kInclude);
    }
  }
  return found;
}

// Whether `accept` takes everything below a folder but its subfolders. It stops
// at the first refusal.
bool AllFiles(const fs::path& folder,
              absl::FunctionRef<bool(const fs::path&)> accept) {
  std::error_code error;
  for (fs::recursive_directory_iterator entry(
           folder, fs::directory_options::skip_permission_denied, error);
       !error && entry != fs::end(entry); entry.increment(error)) {
    if (std::error_code unknown;
        !fs::is_directory(entry->symlink_status(unknown)) && !accept(*entry))
      return false;
  }
  return !error;
}

bool IsPartial(const fs::path& file) {
  return file.filename().string().find(util::kPartialSuffix) !=
         std::string::npos;
}

// Removes a file, and the folders that this leaves empty.
void Remove(const fs::path& folder, fs::path path) {
  if (unlink((folder / path).c_str()) != 0) return;
  do {
    path = path.parent_path();
  } while (!path.empty() && rmdir((folder / path).c_str()) == 0);
}

}  // namespace

absl::Status CheckFolder(const std::string& folder) {
  const fs::path root = folder;
  std::error_code error;
  if (!fs::exists(root, error) || fs::exists(root / kJournal, error) ||
      FirstLine(TextOf(root / kCMakeFile)) == FirstLine(kCMakeTemplate) ||
      AllFiles(root, IsPartial))
    return absl::OkStatus();
  return absl::AlreadyExistsError(absl::StrCat(
      folder,
      " is neither an empty folder nor an earlier export; name a new folder"));
}

absl::StatusOr<FolderUpdate> UpdateFolder(const std::string& folder,
                                          Files files) {
  const fs::path root = folder;
  std::error_code error;
  const bool is_new = fs::create_directories(root, error);
  // Exports to one folder take turns.
  const int lock = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  const absl::Cleanup unlock = [&] {
    close(lock);
    if (is_new) rmdir(folder.c_str());  // It is empty only after an error.
  };
  flock(lock, LOCK_EX);

  Checksums earlier;
  WHITTLE_RETURN_IF_ERROR(ReadList(root / kManifest, earlier));
  const bool has_manifest = !earlier.empty();
  WHITTLE_RETURN_IF_ERROR(ReadList(root / kJournal, earlier));
  if (earlier.empty()) earlier = FindUnlisted(root);

  FolderUpdate update;
  Checksums now;
  Checksums both = earlier;
  for (const auto& [path, text] : files) {
    now[path] = {Checksum(text)};
    both[path].insert(*now[path].begin());
    const auto old = util::ReadFile(root / path);
    if (old.ok() && *old == text) continue;
    if (old.ok() && has_manifest && !earlier.contains(path)) {
      return absl::AlreadyExistsError(
          absl::StrCat((root / path).string(),
                       " is not the earlier export's, and this one needs its "
                       "name; move it"));
    }
    ++update.written;
  }
  files[kManifest] = ToText(now);
  if (update.written > 0 || both != now) files[kJournal] = ToText(both);
  WHITTLE_RETURN_IF_ERROR(util::WriteFolder(folder, files));

  for (const auto& [path, checksums] : earlier) {
    if (now.contains(path)) continue;
    const auto bytes = util::ReadFile(root / path);
    if (!bytes.ok()) continue;
    if (checksums.contains(Checksum(*bytes))) {
      Remove(root, path);
      ++update.removed;
    } else {
      update.kept.push_back(path);
    }
  }
  std::vector<fs::path> partial;
  AllFiles(root, [&](const fs::path& file) {
    if (IsPartial(file)) partial.push_back(file.lexically_relative(root));
    return true;
  });
  for (const fs::path& path : partial) Remove(root, path);
  fs::remove(root / kJournal, error);
  return update;
}

}  // namespace whittle::cmake_project
