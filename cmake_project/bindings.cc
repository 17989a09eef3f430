#include "cmake_project/bindings.h"

#include <filesystem>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "cmake_project/texts.h"

namespace whittle::cmake_project {
namespace {

// Without its folder, and without the suffix of a template.
std::string NameOf(std::string_view path) {
  return std::filesystem::path(absl::StripSuffix(path, ".in")).filename();
}

std::string SwiftList(const std::vector<std::string>& paths) {
  std::string text;
  for (const std::string& path : paths)
    absl::StrAppend(&text, "\n    \"", path, "\",");
  return text;
}

}  // namespace

void AddAndroidModule(const std::string& name, Files& files) {
  for (const auto& [path, text] : BindingFiles()) {
    if (path.starts_with("bindings/swift/")) continue;
    const std::string file = NameOf(path);
    const char* const folder = file.ends_with(".java")
                                   ? "android/src/main/java/dev/whittle/"
                                   : "android/";
    files[folder + file] = absl::StrReplaceAll(text, {{"@NAME@", name}});
  }
}

void AddSwiftPackage(const std::string& name, LibrarySources sources,
                     bool error_text, Files& files) {
  sources.small.insert(sources.small.end(),
                       {"runtime/c_threads.cc", "runtime/threads.cc"});
  for (const auto& [path, text] : BindingFiles()) {
    if (!path.starts_with("bindings/swift/")) continue;
    const std::string file = NameOf(path);
    const char* const folder = file == "Package.swift" ? ""
                               : file.ends_with(".h")  ? "swift/CWhittle/"
                                                       : "swift/Whittle/";
    files[folder + file] = absl::StrReplaceAll(
        text, {{"@NAME@", name},
               {"@MORE_FLAGS@", error_text ? "" : " -DWHITTLE_NO_ERROR_TEXT"},
               {"@SMALL_SOURCES@", SwiftList(sources.small)},
               {"@FAST_SOURCES@", SwiftList(sources.fast)}});
  }
  files["swift/CWhittle/whittle_c.h"] = files["runtime/whittle_c.h"];
  files["swift/WhittleKernels/WhittleKernels.h"] =
      "// Swift wants a header for each target. This one offers it nothing.\n";
}

}  // namespace whittle::cmake_project
