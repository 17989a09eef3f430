#include "compiler/aot/llvm.h"

#include <cstdlib>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "catalog/sources/sources.h"
#include "util/files.h"
#include "util/process.h"
#include "util/status_macros.h"
#include "util/temporary_folder.h"

namespace whittle::aot {

absl::StatusOr<std::string> LlvmAssembly(const CompiledModel& model,
                                         std::string clang) {
  if (clang.empty()) {
    const char* const cc = std::getenv("CC");
    clang = cc != nullptr &&
                    std::filesystem::path(cc).filename().string().starts_with(
                        "clang")
                ? cc
                : "clang";
  }
  const util::TemporaryFolder folder;
  const std::string root = folder.path().string() + "/";
  std::map<std::string, std::string> files = {
      {"model.cc", SourceFile(model, /*embedded=*/false)},
      {model.header_name, HeaderFile(model, /*embedded=*/false)}};
  catalog::AddIncludedSources(files);
  WHITTLE_RETURN_IF_ERROR(util::WriteFolder(folder.path(), files));
  const absl::Status status = util::RunProgram(
      {clang, "-std=c++20", "-O2", "-fno-exceptions", "-fno-rtti",
       "-fno-math-errno", "-fwrapv", "-fPIC", "-S", "-emit-llvm", "-I", root,
       root + "model.cc", "-o", root + "model.ll"});
  if (!status.ok()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "LLVM assembly needs clang, and ", status.message(),
        "; name one with --clang, or leave it out with --output_llvm ''"));
  }
  WHITTLE_ASSIGN_OR_RETURN(const std::string text,
                           util::ReadFile(root + "model.ll"));
  return absl::StrReplaceAll(text, {{root, ""}});
}

}  // namespace whittle::aot
