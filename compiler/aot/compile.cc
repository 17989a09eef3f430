#include "compiler/aot/compile.h"

#include <zlib.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <map>
#include <ostream>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "compiler/aot/files.h"
#include "compiler/aot/fold.h"
#include "compiler/aot/llvm.h"
#include "compiler/aot/record.h"
#include "compiler/aot/spelling.h"
#include "compiler/optimize.h"
#include "util/files.h"
#include "util/status_macros.h"

namespace whittle::aot {
namespace {

namespace fs = std::filesystem;

using Files = std::map<std::string, std::string>;

// The code has the shapes, and the weights' places.
std::string Token(const CompiledModel& model) {
  const std::string specs = ModelFilePreamble(model);
  uLong crc = crc32(0, nullptr, 0);
  uLong adler = adler32(0, nullptr, 0);
  for (const std::string* part :
       {&specs, &model.body.definitions, &model.body.statements,
        &model.layout.weights}) {
    const auto* const bytes = reinterpret_cast<const Bytef*>(part->data());
    crc = crc32_z(crc, bytes, part->size());
    adler = adler32_z(adler, bytes, part->size());
  }
  return absl::StrFormat("%08x%08x", crc, adler);
}

absl::StatusOr<Recording> OptimizeAndRecord(const CompileRequest& request,
                                            compiler::SourceModel& source) {
  const auto example = std::ranges::find(source.examples, request.method,
                                         &model::Example::method);
  if (example == source.examples.end()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the shapes of the inputs of ", request.method, " are not known; ",
        request.method == "forward" ? "give input_dims or input_files, or "
                                    : "",
        "bundle inputs with the model"));
  }
  std::ostringstream unread;
  WHITTLE_ASSIGN_OR_RETURN(const std::string optimized,
                           compiler::OptimizeSource({}, source, unread));
  WHITTLE_ASSIGN_OR_RETURN(const model::Model model,
                           model::Model::FromBytes(optimized, request.model));
  return Record(model, *example);
}

absl::StatusOr<Files> Generate(const CompileRequest& request,
                               compiler::SourceModel& original,
                               std::ostream& report) {
  const std::string name = request.name.empty()
                               ? fs::path(request.model).stem().string()
                               : request.name;
  if ((name + request.version).find_first_of(":\n") != std::string::npos)
    return absl::InvalidArgumentError(
        "a name or version cannot hold a colon; give model_name another");
  WHITTLE_ASSIGN_OR_RETURN(Recording recording,
                           OptimizeAndRecord(request, original));
  Launches& launches = recording.launches;
  FoldLaunches(launches);
  const std::vector<Step> steps = FuseLaunches(launches);
  const Layout layout = LayOut(launches, steps);

  const auto beside_model = [&](const char* extension) {
    return fs::path(request.model).replace_extension(extension).string();
  };
  const std::string source =
      request.source.value_or(beside_model(".compiled.cc"));
  const fs::path header =
      fs::path(source.empty() ? "model" : source).replace_extension(".h");
  if (header == source ||
      header.filename().string().find_first_of("\"\\\n") != std::string::npos)
    return absl::InvalidArgumentError(
        "give output_source a plain name that ends in .cc");
  CompiledModel model = {
      .prefix = Identifier(request.prefix.empty() ? name : request.prefix),
      .header_name = header.filename(),
      .source_name = fs::path(source).filename(),
      .launches = launches,
      .layout = layout,
      .body = WriteBody(launches, steps, layout)};
  model.id = absl::StrCat(name, ":", request.version, ":", request.method, ":",
                          Token(model));
  const int64_t loops = std::ranges::count(steps, true, &Step::is_loop);
  report << "  " << model.id << "\n  " << std::ssize(steps) - loops
         << " kernel calls and " << loops << " loops; " << layout.weights.size()
         << " bytes of weights, and " << layout.arena_bytes << " of arena\n";

  Files files;
  const auto add = [&](const std::string& path, const auto& contents) {
    if (!path.empty()) files[path] = contents();
  };
  const auto weights = [&] {
    return ModelFilePreamble(model) + layout.weights;
  };
  add(request.model_file.value_or(beside_model(".compiled.bin")), weights);
  add(request.runner, [&] { return RunnerFile(model); });
  if (!source.empty()) {
    files[source] = SourceFile(model, request.embed_weights);
    files[header] = HeaderFile(model, request.embed_weights);
    if (request.embed_weights) add(source + ".bin", weights);
  }
  if (const std::string llvm =
          request.llvm.value_or(beside_model(".compiled.ll"));
      !llvm.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(files[llvm], LlvmAssembly(model, request.clang));
  }
  return files;
}

}  // namespace

absl::StatusOr<Files> CompileToFiles(const CompileRequest& request,
                                     std::ostream& report) {
  WHITTLE_ASSIGN_OR_RETURN(
      compiler::SourceModel source,
      compiler::LoadSourceModel(request.model, request.inputs));
  report << "Compiling " << request.model << "\n" << std::flush;
  absl::StatusOr<Files> files = Generate(request, source, report);
  if (files.ok()) return files;
  return absl::Status(
      files.status().code(),
      absl::StrCat(request.model, ": ", files.status().message(),
                   "\nNothing was written."));
}

absl::Status Compile(const CompileRequest& request, std::ostream& report) {
  WHITTLE_ASSIGN_OR_RETURN(const Files files, CompileToFiles(request, report));
  // Weights that only the earlier version of a source embedded.
  std::vector<std::string> stale;
  for (const auto& [path, text] : files) {
    std::error_code error;
    if (const std::string weights = path + ".bin";
        !files.contains(weights) && fs::is_regular_file(weights, error) &&
        EmbedsWeights(util::ReadFile(path).value_or("")))
      stale.push_back(weights);
  }
  WHITTLE_RETURN_IF_ERROR(util::WriteFiles(files));
  for (const std::string& path : stale) std::remove(path.c_str());
  return absl::OkStatus();
}

}  // namespace whittle::aot
