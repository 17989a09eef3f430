// The records of a zip archive that torch.jit.save wrote.

#ifndef WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_ARCHIVE_H_
#define WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_ARCHIVE_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "model/file.h"
#include "runtime/core/value.h"
#include "runtime/loader/zip.h"

namespace whittle::compiler::torchscript {

// Up to PyTorch 1.2, this record described the modules and tensors.
inline constexpr char kLegacyRecord[] = "model.json";
inline constexpr char kConstantsRecord[] = "constants.pkl";

// Unlike ModelFile::Record, it also reads the source, which is compressed.
class Archive {
 public:
  explicit Archive(const model::ModelFile& file);

  const model::ModelFile& file() const { return file_; }
  bool Has(const std::string& name) const { return records_.contains(name); }

  // A storage with the record's contents.
  core::Value Read(const std::string& name) const;
  std::string ReadText(const std::string& name) const;
  // The records whose names start and end so, by what is in between. Together
  // they may have at most `limit` bytes.
  std::map<std::string, std::string> ReadAll(std::string_view prefix,
                                             std::string_view suffix,
                                             int64_t limit) const;

  // Says what the operators in the source mean.
  int OperatorVersion() const;

 private:
  void Index(const core::Value& storage);

  const model::ModelFile file_;
  std::map<std::string, loader::ZipRecord> records_;  // Below the top folder.
};

}  // namespace whittle::compiler::torchscript

#endif  // WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_ARCHIVE_H_
