#include "tests/fuzz/records.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "compiler/emit/lite_file.h"
#include "compiler/emit/zip_writer.h"
#include "compiler/source_model.h"

namespace whittle::fuzz {

int ImportRecords(const uint8_t* data, size_t size) {
  std::vector<compiler::Record> records;
  for (const std::string_view part : absl::StrSplit(
           std::string_view(reinterpret_cast<const char*>(data), size),
           "\n----\n")) {
    const std::pair<std::string, std::string_view> record =
        absl::StrSplit(part, absl::MaxSplits('\n', 1));
    records.push_back({record.first, absl::Cord(record.second)});
  }
  const absl::StatusOr<model::ModelFile> file = model::ModelFile::FromBytes(
      std::string(compiler::WriteZip(records)), "fuzzed");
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

}  // namespace whittle::fuzz
