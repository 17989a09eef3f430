// Imports Caffe2 models. An input is the predict net, a line of dashes, and the
// init net.

#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/strings/str_split.h"
#include "compiler/emit/lite_file.h"
#include "compiler/import/caffe2/importer.h"
#include "compiler/lower/lower.h"
#include "model/limits.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace compiler = whittle::compiler;
  using whittle::model::ModelFile;
  whittle::model::ToolLimits() = {.memory = 4 << 20, .steps = 5000};
  const std::pair<std::string_view, std::string_view> nets = absl::StrSplit(
      std::string_view(reinterpret_cast<const char*>(data), size),
      absl::MaxSplits("\n----\n", 1));
  const auto predict = ModelFile::FromBytes(nets.first, "predict_net.pb");
  const auto init = ModelFile::FromBytes(nets.second, "init_net.pb");
  const compiler::Importer& importer = compiler::caffe2::kImporter;
  if (!predict.ok() || !init.ok() || !importer.recognizes(*predict)) return -1;
  auto imported = compiler::caffe2::ImportWithInitNet(*predict, *init);
  if (!imported.ok()) {
    importer.survey(*predict);
  } else if (const auto program = compiler::Lower(imported->module);
             program.ok()) {
    compiler::EmitLiteFile(**program, {});
  }
  return 0;
}
