// Measures model files on disk: one that is the subject of a report, and those
// that ship beside a binary.

#ifndef WHITTLE_SIZER_MODEL_FILES_H_
#define WHITTLE_SIZER_MODEL_FILES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/report.pb.h"

namespace whittle::sizer {

struct NamedFile {
  std::string path;
  std::string name;  // In the report.
};

// Names the files by their last parts, as far as those differ, so that two
// folders' reports can be compared.
std::vector<NamedFile> NameModels(const std::vector<std::string>& paths);

// The other files that ship with a subject.
struct ShippedFiles {
  // What becomes of the files that an ONNX model names for its weights.
  enum class ExternalData : uint8_t { kNeverOpened, kIfPresent, kRequired };

  // Each counts, whatever its format, unless the binary or `data` holds a copy.
  std::vector<NamedFile> models;
  // Files and folders, of which the models count.
  std::vector<NamedFile> data;
  std::string init_net;  // Of a subject that is a Caffe2 predict net.
  ExternalData external_data = ExternalData::kNeverOpened;
};

// Gives nothing if the file is no model, or cannot be read. The report still
// needs AddModelFiles and FinishReport.
absl::StatusOr<std::optional<v1::Report>> AnalyzeIfModel(
    const NamedFile& file, const ShippedFiles& shipped, bool exact_compression);

// Adds the models of `shipped`, each in place of any entry for the same file.
// `subject` is the path of the file that the report is of.
absl::Status AddModelFiles(const std::string& subject,
                           const ShippedFiles& shipped, bool exact_compression,
                           v1::Report& report);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_MODEL_FILES_H_
