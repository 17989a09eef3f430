// Imports torch.export archives. An input is the records, each a line with its
// name and then its contents, so that their sizes and checksums stay right.

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "compiler/emit/lite_file.h"
#include "compiler/emit/zip_writer.h"
#include "compiler/source_model.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace compiler = whittle::compiler;
  std::vector<compiler::Record> records;
  for (const std::string_view part : absl::StrSplit(
           std::string_view(reinterpret_cast<const char*>(data), size),
           "\n----\n")) {
    const std::pair<std::string, std::string_view> record =
        absl::StrSplit(part, absl::MaxSplits('\n', 1));
    records.push_back({record.first, absl::Cord(record.second)});
  }
  const absl::StatusOr<whittle::model::ModelFile> file =
      whittle::model::ModelFile::FromBytes(
          std::string(compiler::WriteZip(records)), "fuzzed.pt2");
  if (!file.ok()) return -1;
  const compiler::Importer* const importer = compiler::FindImporter(*file);
  if (importer == nullptr) return -1;
  const absl::StatusOr<compiler::SourceModel> source =
      compiler::SourceModel::Open(*file);
  if (source.ok()) {
    compiler::EmitLiteFile(source->original().program(), {});
  } else {
    importer->survey(*file);
  }
  return 0;
}
