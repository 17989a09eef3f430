#include "cmake_project/write_project.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <ostream>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "catalog/sources/sources.h"
#include "catalog/table_source.h"
#include "cmake_project/link_graph.h"
#include "cmake_project/texts.h"
#include "compiler/aot/spelling.h"
#include "re2/re2.h"
#include "tracer/selection_yaml.h"
#include "util/files.h"
#include "util/status_macros.h"

namespace whittle::cmake_project {
namespace {

namespace fs = std::filesystem;

using Files = std::map<std::string, std::string>;

constexpr char kCMakeFile[] = "CMakeLists.txt";

std::string_view FirstLine(std::string_view text) {
  return text.substr(0, text.find('\n'));
}

// Fills in the name, and refuses a folder with someone else's files.
absl::Status Prepare(Destination& destination, const std::string& model) {
  if (destination.name.empty()) {
    destination.name = model.empty()
                           ? "pruned"
                           : aot::Identifier(fs::path(model).stem().string());
  }
  if (destination.name != aot::Identifier(destination.name)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the name \"", destination.name,
        "\" is not an identifier of C; use letters, digits and _"));
  }
  const fs::path folder = destination.folder;
  std::error_code error;
  if (!fs::exists(folder, error) ||
      (fs::is_directory(folder, error) && fs::is_empty(folder, error)))
    return absl::OkStatus();
  if (FirstLine(util::ReadTextFile(folder / kCMakeFile).value_or("")) ==
      FirstLine(kCMakeTemplate))
    return absl::OkStatus();
  return absl::AlreadyExistsError(absl::StrCat(
      destination.folder,
      " is neither an empty folder nor an earlier export; name a new folder"));
}

std::vector<std::string> Captures(std::string_view text, const RE2& pattern,
                                  std::string_view prefix) {
  std::vector<std::string> found;
  for (std::string name; RE2::FindAndConsume(&text, pattern, &name);)
    found.push_back(absl::StrCat(prefix, name));
  return found;
}

Files::value_type Source(const std::string& path) {
  return {path, std::string(std::ranges::find(catalog::RuntimeSources(), path,
                                              &catalog::SourceFile::path)
                                ->text)};
}

bool HasCustomOperators() {
  return std::ranges::any_of(catalog::AllOperators(), [](const auto& entry) {
    return !entry.second.custom_results.empty();
  });
}

// As their BUILD files say.
bool IsHot(std::string_view source) {
  return source.starts_with("runtime/kernels/") ||
         source.starts_with("runtime/aot/");
}

// `files` has NAME.h, NAME.cc and NAME_main.cc. `runner` is the runtime's
// source that the last calls.
absl::Status Write(const Destination& destination, Files files, LinkRoots roots,
                   const std::string& runner, bool compiled,
                   std::ostream& report) {
  if (HasCustomOperators()) roots.sources.emplace_back("runtime/custom/run.cc");
  const std::set<std::string> library = SourcesToLink(roots);
  const std::set<std::string> around = SourcesToLink({.sources = {runner}});
  std::string small;
  std::string fast;
  std::string of_runner;
  absl::StrAppend(compiled ? &fast : &small, "\n  ", destination.name, ".cc");
  for (const auto& [path, text] : catalog::RuntimeSources()) {
    const std::string source(path);
    if (!library.contains(source) && !around.contains(source)) continue;
    files[source] = text;
    absl::StrAppend(!library.contains(source) ? &of_runner
                    : IsHot(source)           ? &fast
                                              : &small,
                    "\n  ", source);
  }
  catalog::AddIncludedSources(files);
  files["LICENSE"] = kLicense;
  files[kCMakeFile] = absl::StrReplaceAll(
      kCMakeTemplate, {{"@NAME@", destination.name},
                       {"@COMPILED@", compiled ? "ON" : "OFF"},
                       {"@SMALL_SOURCES@", small},
                       {"@FAST_SOURCES@", fast},
                       {"@RUNNER_SOURCES@", of_runner}});
  WHITTLE_RETURN_IF_ERROR(util::WriteFolder(destination.folder, files));
  report << "Wrote " << files.size() << " files to " << destination.folder
         << ", with the CMake target " << destination.name << "\n";
  return absl::OkStatus();
}

}  // namespace

absl::Status ExportRuntime(const tracer::TraceRequest& request,
                           Destination destination, std::ostream& report) {
  WHITTLE_RETURN_IF_ERROR(
      Prepare(destination, request.models.empty() ? "" : request.models[0]));
  WHITTLE_ASSIGN_OR_RETURN(const tracer::Selection selection,
                           tracer::Trace(request));
  const std::string& name = destination.name;
  const std::string table = catalog::TableSource(selection.ToTable(), name);
  LinkRoots roots = {
      .symbols =
          Captures(table, R"(\b((?:ops|kernels|loader)::\w+))", "whittle::"),
      .sources = {"runtime/c_api.cc"}};
  return Write(destination,
               {{name + ".cc", table},
                {name + ".h", catalog::TableHeader(name)},
                {name + ".yaml", tracer::ToYaml(selection)},
                {name + "_main.cc", catalog::RunnerSource(name)},
                {"runtime/c_api.lds", kVersionScript},
                Source("runtime/c_threads.cc"),
                Source("runtime/threads.cc")},
               roots, "runtime/runner/runner.cc", /*compiled=*/false, report);
}

absl::Status ExportCompiled(aot::CompileRequest request,
                            Destination destination, std::ostream& report) {
  WHITTLE_RETURN_IF_ERROR(Prepare(destination, request.model));
  request.name = destination.name;
  request.embed_weights = true;
  request.source = request.name + ".cc";
  request.runner = request.name + "_main.cc";
  request.model_file = request.llvm = "";
  WHITTLE_ASSIGN_OR_RETURN(Files files, aot::CompileToFiles(request, report));
  const std::string& source = files[*request.source];
  LinkRoots roots = {
      .symbols = Captures(source, R"(Launch\((\w+),)", "whittle::kernels::"),
      .sources = {"runtime/aot/support.cc", "runtime/kernels/support/cpu.cc"}};
  Files included = {{*request.source, source}};
  catalog::AddIncludedSources(included);
  for (const auto& [path, text] : included)
    roots.included_sources.push_back(path);
  return Write(destination, std::move(files), roots,
               "runtime/runner/compiled.cc", /*compiled=*/true, report);
}

}  // namespace whittle::cmake_project
