#include "cmake_project/write_project.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <ostream>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "catalog/sources/sources.h"
#include "catalog/table_source.h"
#include "cmake_project/bindings.h"
#include "cmake_project/folder.h"
#include "cmake_project/link_graph.h"
#include "cmake_project/texts.h"
#include "compiler/aot/spelling.h"
#include "compiler/optimize.h"
#include "re2/re2.h"
#include "tracer/selection_yaml.h"
#include "util/files.h"
#include "util/status_macros.h"
#include "util/temporary_folder.h"

namespace whittle::cmake_project {
namespace {

namespace fs = std::filesystem;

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
  return CheckFolder(destination.folder);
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

std::string CMakeList(const std::vector<std::string>& paths) {
  std::string text;
  for (const std::string& path : paths) absl::StrAppend(&text, "\n  ", path);
  return text;
}

// `files` has NAME.h, NAME.cc and NAME_main.cc. `runner` is the runtime's
// source that the last calls.
absl::Status Write(const Destination& destination, Files files, LinkRoots roots,
                   const std::string& runner, bool compiled,
                   std::ostream& report) {
  if (HasCustomOperators()) roots.sources.emplace_back("runtime/custom/run.cc");
  const std::set<std::string> library = SourcesToLink(roots);
  const std::set<std::string> around = SourcesToLink({.sources = {runner}});
  LibrarySources sources;
  std::vector<std::string> of_runner;
  (compiled ? sources.fast : sources.small).push_back(destination.name + ".cc");
  for (const auto& [path, text] : catalog::RuntimeSources()) {
    const std::string source(path);
    if (!library.contains(source) && !around.contains(source)) continue;
    files[source] = text;
    (!library.contains(source) ? of_runner
     : IsHot(source)           ? sources.fast
                               : sources.small)
        .push_back(source);
  }
  catalog::AddIncludedSources(files);
  // The folder is on its users' include path, where Highway's headers would
  // hide their own copy.
  for (auto file = files.lower_bound("hwy/");
       file != files.end() && file->first.starts_with("hwy/");
       file = files.erase(file))
    files["highway/" + file->first] = std::move(file->second);
  files["LICENSE"] = kLicense;
  files[kCMakeFile] = absl::StrReplaceAll(
      kCMakeTemplate, {{"@NAME@", destination.name},
                       {"@COMPILED@", compiled ? "ON" : "OFF"},
                       {"@ERROR_TEXT@", destination.error_text ? "ON" : "OFF"},
                       {"@SMALL_SOURCES@", CMakeList(sources.small)},
                       {"@FAST_SOURCES@", CMakeList(sources.fast)},
                       {"@RUNNER_SOURCES@", CMakeList(of_runner)}});
  if (destination.android) AddAndroidModule(destination.name, files);
  if (destination.swift)
    AddSwiftPackage(destination.name, sources, destination.error_text, files);
  const size_t count = files.size();
  WHITTLE_ASSIGN_OR_RETURN(const FolderUpdate update,
                           UpdateFolder(destination.folder, std::move(files)));
  report << "Wrote " << update.written << " of " << count << " files to "
         << destination.folder << ", with the CMake target " << destination.name
         << "\n";
  if (update.removed > 0)
    report << "Removed " << update.removed << " of the earlier export\n";
  for (const std::string& path : update.kept)
    report << "Kept " << path << ", which is unused but has been edited\n";
  return absl::OkStatus();
}

// A device loads only lite interpreter files. This optimises each other model
// into `folder`, and puts that file in its place in the request. Returns the
// new files.
absl::StatusOr<Files> OptimizeImportedModels(
    tracer::TraceRequest& request, const std::vector<std::string>& init_nets,
    const fs::path& folder, std::ostream& report) {
  WHITTLE_ASSIGN_OR_RETURN(auto init_net_of,
                           compiler::MatchInitNets(request.models, init_nets));
  Files files;
  for (std::string& path : request.models) {
    WHITTLE_ASSIGN_OR_RETURN(const model::ModelFile file,
                             model::ModelFile::Map(path));
    if (compiler::FindImporter(file) == nullptr) continue;
    const std::string name =
        fs::path(path).filename().replace_extension(".ptl");
    if (files.contains(name)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "two of the models would be written as ", name, "; rename one"));
    }
    compiler::OptimizeRequest job = {
        .model = path, .init_net = init_net_of[path], .output = folder / name};
    if (request.models.size() == 1) job.inputs = request.inputs;
    WHITTLE_RETURN_IF_ERROR(
        compiler::Optimize(job, report, &request.examples[job.output]));
    report << "  the file to ship is " << name << "\n";
    WHITTLE_ASSIGN_OR_RETURN(files[name], util::ReadFile(job.output));
    path = job.output;
  }
  // The tracer's notes should not name the temporary folder.
  request.open =
      [folder](const std::string& path) -> absl::StatusOr<model::Model> {
    const std::string name(absl::StripPrefix(path, folder.string() + "/"));
    WHITTLE_ASSIGN_OR_RETURN(const model::ModelFile file,
                             model::ModelFile::Map(path, name));
    return model::Model::Load(file);
  };
  return files;
}

}  // namespace

absl::Status ExportRuntime(tracer::TraceRequest request,
                           const std::vector<std::string>& init_nets,
                           Destination destination, std::ostream& report) {
  WHITTLE_RETURN_IF_ERROR(
      Prepare(destination, request.models.empty() ? "" : request.models[0]));
  const util::TemporaryFolder scratch;
  WHITTLE_ASSIGN_OR_RETURN(
      Files files,
      OptimizeImportedModels(request, init_nets, scratch.path(), report));
  WHITTLE_ASSIGN_OR_RETURN(const tracer::Selection selection,
                           tracer::Trace(request));
  const std::string& name = destination.name;
  WHITTLE_ASSIGN_OR_RETURN(const catalog::CpuFeatures cpu_features,
                           catalog::ParseCpuFeatures(destination.cpu_features));
  const std::string table =
      catalog::TableSource(selection.ToTable(), name, cpu_features);
  LinkRoots roots = {
      .symbols =
          Captures(table, R"(\b((?:ops|kernels|loader|interpreter|core)::\w+))",
                   "whittle::"),
      .sources = {"runtime/c_api.cc", "runtime/kernels/support/cpu.cc"}};
  files.insert({{name + ".cc", table},
                {name + ".h", catalog::TableHeader(name)},
                {name + ".yaml", tracer::ToYaml(selection)},
                {name + "_main.cc", catalog::RunnerSource(name)},
                {"runtime/c_api.lds", kVersionScript},
                Source("runtime/c_threads.cc"),
                Source("runtime/threads.cc"),
                // Apps may include these, though no source here does.
                Source("runtime/core/dtype.h"),
                Source("runtime/kernels/thread_pool.h")});
  return Write(destination, std::move(files), roots, "runtime/runner/runner.cc",
               /*compiled=*/false, report);
}

absl::Status ExportCompiled(aot::CompileRequest request,
                            Destination destination, std::ostream& report) {
  WHITTLE_RETURN_IF_ERROR(Prepare(destination, request.model));
  request.name = destination.name;
  request.embed_weights = true;
  request.cpu_features = destination.cpu_features;
  request.source = request.name + ".cc";
  request.runner = request.name + "_main.cc";
  request.model_file = request.llvm = "";
  WHITTLE_ASSIGN_OR_RETURN(Files files, aot::CompileToFiles(request, report));
  const std::string& source = files[*request.source];
  LinkRoots roots = {
      .symbols = Captures(source, R"(Launch\((?:pool, )?best::(\w+),)",
                          "whittle::kernels::"),
      .sources = {"runtime/aot/support.cc", "runtime/kernels/support/cpu.cc"}};
  Files included = {{*request.source, source}};
  catalog::AddIncludedSources(included);
  for (const auto& [path, text] : included)
    roots.included_sources.push_back(path);
  return Write(destination, std::move(files), roots,
               "runtime/runner/compiled.cc", /*compiled=*/true, report);
}

}  // namespace whittle::cmake_project
