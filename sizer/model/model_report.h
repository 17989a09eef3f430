// Says where the bytes of a model file went. It reads each format's container
// and imports nothing, so it also sizes a model that Whittle cannot run.

#ifndef WHITTLE_SIZER_MODEL_MODEL_REPORT_H_
#define WHITTLE_SIZER_MODEL_MODEL_REPORT_H_

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "proto/report.pb.h"

namespace whittle::sizer {

// Whether `bytes` are a model or a file of weights. Several such formats
// are zip archives, so ask this before treating a file as a package.
bool IsModel(std::string_view bytes);

struct ModelOptions {
  std::string name;  // The report's.
  // Whether to compress all of a large file. Otherwise it is sampled.
  bool exact_compression = false;
  // Gives the bytes of a file that an ONNX model keeps weights in, by its path
  // from the model's folder. They must stay valid during the call, and count as
  // part of the model. If it is unset, `bytes` alone are counted.
  std::function<std::optional<std::string_view>(const std::string& path)>
      external_data;
  // The other half of a Caffe2 model, which then counts as part of it.
  std::optional<std::string_view> init_net;
  // Whether bytes of an unknown format are counted, instead of refused.
  bool is_known_model = false;
};

// A report whose sections, and whose symbols, add up to the file. The caller
// completes it with FinishReport. What cannot be read of a damaged model is
// "[unknown]", with a note. The error is InvalidArgument if it is no model.
absl::StatusOr<v1::Report> AnalyzeModel(std::string_view bytes,
                                        const ModelOptions& options);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_MODEL_MODEL_REPORT_H_
