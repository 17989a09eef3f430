// Imports ONNX models. An input is the file.

#include <cstdint>
#include <string_view>

#include "compiler/emit/lite_file.h"
#include "compiler/import/onnx/importer.h"
#include "compiler/lower/lower.h"
#include "model/limits.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace compiler = whittle::compiler;
  whittle::model::ToolLimits() = {.memory = 4 << 20, .steps = 5000};
  // No file has this name, so external data is refused.
  const auto file = whittle::model::ModelFile::FromBytes(
      std::string_view(reinterpret_cast<const char*>(data), size),
      "fuzzed.onnx");
  const compiler::Importer& importer = compiler::onnx::kImporter;
  if (!file.ok() || !importer.recognizes(*file)) return -1;
  const auto imported = importer.import(*file);
  if (!imported.ok()) {
    importer.survey(*file);
    return 0;
  }
  importer.describe(*file);
  if (const auto program = compiler::Lower(imported->module); program.ok())
    compiler::EmitLiteFile(**program, {});
  return 0;
}
