#include "sizer/model/model_report.h"

namespace whittle::sizer {

// No format has a reader yet.
bool IsModel(std::string_view /*bytes*/) { return false; }

absl::StatusOr<v1::Report> AnalyzeModel(std::string_view /*bytes*/,
                                        const ModelOptions& options) {
  return absl::InvalidArgumentError(options.name + " is not a model");
}

}  // namespace whittle::sizer
