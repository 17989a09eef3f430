#include "compiler/aot/compile.h"

#include <zlib.h>

#include <algorithm>
#include <cstdio>
#include <deque>
#include <filesystem>
#include <map>
#include <ostream>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "compiler/aot/files.h"
#include "compiler/aot/fold.h"
#include "compiler/aot/lean_launches.h"
#include "compiler/aot/llvm.h"
#include "compiler/aot/record.h"
#include "compiler/aot/spelling.h"
#include "compiler/optimize.h"
#include "model/limits.h"
#include "util/cord.h"
#include "util/files.h"
#include "util/progress.h"
#include "util/status_macros.h"

namespace whittle::aot {
namespace {

namespace fs = std::filesystem;

struct Outputs {
  util::LargeFiles files;
  // The files refer to the bytes of these two.
  std::vector<core::Value> storages;
  std::deque<std::string> added_bytes;
};

// The code has the shapes, and the weights' places.
std::string Token(const CompiledModel& model) {
  absl::Cord all =
      util::CordOf(ModelFilePreamble(model) + model.body.definitions +
                   model.body.statements + model.body.reset);
  all.Append(model.layout.weights);
  uLong crc = crc32(0, nullptr, 0);
  uLong adler = adler32(0, nullptr, 0);
  for (const std::string_view part : all.Chunks()) {
    const auto* const bytes = reinterpret_cast<const Bytef*>(part.data());
    crc = crc32_z(crc, bytes, part.size());
    adler = adler32_z(adler, bytes, part.size());
  }
  return absl::StrFormat("%08x%08x", crc, adler);
}

absl::StatusOr<Recording> OptimizeAndRecord(
    const CompileRequest& request, compiler::SourceModel& source,
    const std::vector<model::Example>& examples) {
  const auto example =
      std::ranges::find(examples, request.method, &model::Example::method);
  if (example == examples.end()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the shapes of the inputs of ", request.method, " are not known; ",
        request.method == "forward" ? "give input_dims or input_files, or "
                                    : "",
        "save the model with example inputs"));
  }
  WHITTLE_ASSIGN_OR_RETURN(
      const auto expected,
      compiler::ExpectedOutputs::Read(request.expected_outputs, request.inputs,
                                      examples, request.method));
  WHITTLE_ASSIGN_OR_RETURN(
      const model::Model optimized,
      compiler::OptimizeInMemory(source, examples, expected.get(),
                                 request.saves_memory()));
  optimized.file().ReleasePages();
  const util::Activity activity =
      model::LimitedActivity("recording " + request.method);
  absl::StatusOr<Recording> recording =
      Record(optimized, *example, request.max_threads);
  if (absl::IsInvalidArgument(recording.status()))
    return model::BlameMadeUpInputs(*example, recording.status());
  return recording;
}

absl::StatusOr<Outputs> Generate(const CompileRequest& request,
                                 compiler::SourceModel& original,
                                 const std::vector<model::Example>& examples,
                                 std::ostream& report) {
  const util::Activity activity("compiling " + request.model);
  const std::string name = request.name.empty()
                               ? fs::path(request.model).stem().string()
                               : request.name;
  if ((name + request.version).find_first_of(":\n") != std::string::npos)
    return absl::InvalidArgumentError(
        "a name or version cannot hold a colon; give model_name another");
  if (request.saves_memory() && request.max_threads > 1) {
    return absl::InvalidArgumentError(
        "a model that is optimised for memory runs on one thread; leave out "
        "max_threads");
  }
  WHITTLE_ASSIGN_OR_RETURN(Recording recording,
                           OptimizeAndRecord(request, original, examples));
  Launches& launches = recording.launches;
  FoldLaunches(launches);
  if (request.saves_memory()) WHITTLE_RETURN_IF_ERROR(UseLeanKernels(launches));
  const std::vector<Step> steps = FuseLaunches(launches);
  const Layout layout = LayOut(launches, steps, request.saves_memory());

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
  WHITTLE_ASSIGN_OR_RETURN(const catalog::CpuFeatures cpu_features,
                           catalog::ParseCpuFeatures(request.cpu_features));
  CompiledModel model = {
      .prefix = Identifier(request.prefix.empty() ? name : request.prefix),
      .header_name = header.filename(),
      .source_name = fs::path(source).filename(),
      .launches = launches,
      .layout = layout,
      .body = WriteBody(launches, steps, layout, cpu_features)};
  model.id = absl::StrCat(name, ":", request.version, ":", request.method, ":",
                          Token(model));
  const int64_t loops = std::ranges::count(steps, true, &Step::is_loop);
  report << "  " << model.id << "\n  " << std::ssize(steps) - loops
         << " kernel calls and " << loops << " loops; " << layout.weights.size()
         << " bytes of weights, and " << layout.arena_bytes << " of arena\n";
  if (layout.state_bytes > 0)
    report << "  " << layout.state_bytes << " bytes of state\n";

  util::LargeFiles files;
  const auto add = [&](const std::string& path, const auto& contents) {
    if (!path.empty()) files[path] = contents();
  };
  const auto weights = [&] {
    absl::Cord file = util::CordOf(ModelFilePreamble(model));
    file.Append(layout.weights);
    return file;
  };
  add(request.model_file.value_or(beside_model(".compiled.bin")), weights);
  add(request.runner, [&] { return util::CordOf(RunnerFile(model)); });
  if (!source.empty()) {
    files[source] = util::CordOf(SourceFile(model, request.embed_weights));
    files[header] = util::CordOf(HeaderFile(model, request.embed_weights));
    if (request.embed_weights) add(source + ".bin", weights);
  }
  if (const std::string llvm =
          request.llvm.value_or(beside_model(".compiled.ll"));
      !llvm.empty()) {
    const util::Activity running("running clang");
    WHITTLE_ASSIGN_OR_RETURN(const std::string assembly,
                             LlvmAssembly(model, request.clang));
    files[llvm] = assembly;
  }
  return Outputs{std::move(files), std::move(recording.storages),
                 std::move(launches.added_bytes)};
}

absl::StatusOr<Outputs> CompileInMemory(const CompileRequest& request,
                                        std::ostream& report) {
  WHITTLE_ASSIGN_OR_RETURN(
      compiler::SourceModel source,
      compiler::SourceModel::Open(request.model, request.init_net));
  WHITTLE_ASSIGN_OR_RETURN(
      const std::vector<model::Example> examples,
      model::ExamplesFor(source.original(), request.inputs));
  report << "Compiling " << request.model << "\n" << std::flush;
  // Text would run into the status line, so it waits for the end.
  std::ostringstream text;
  absl::StatusOr<Outputs> outputs = Generate(request, source, examples, text);
  report << text.view() << std::flush;
  if (!outputs.ok())
    return compiler::NothingWritten(request.model, outputs.status());
  return outputs;
}

}  // namespace

absl::StatusOr<std::map<std::string, std::string>> CompileToFiles(
    const CompileRequest& request, std::ostream& report) {
  WHITTLE_ASSIGN_OR_RETURN(const Outputs outputs,
                           CompileInMemory(request, report));
  return std::map<std::string, std::string>(outputs.files.begin(),
                                            outputs.files.end());
}

absl::Status Compile(const CompileRequest& request, std::ostream& report) {
  WHITTLE_ASSIGN_OR_RETURN(const Outputs outputs,
                           CompileInMemory(request, report));
  const util::LargeFiles& files = outputs.files;
  const util::Activity activity("writing the compiled model");
  // Weights that only the earlier version of a source embedded.
  std::vector<std::string> stale;
  for (const auto& [path, text] : files) {
    std::error_code error;
    if (const std::string weights = path + ".bin";
        !files.contains(weights) && fs::is_regular_file(weights, error) &&
        EmbedsWeights(util::ReadFile(path).value_or("")))
      stale.push_back(weights);
  }
  WHITTLE_RETURN_IF_ERROR(util::WriteLargeFiles(files));
  for (const std::string& path : stale) std::remove(path.c_str());
  return absl::OkStatus();
}

}  // namespace whittle::aot
