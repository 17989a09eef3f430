#include "compiler/convert/convert.h"

#include "absl/strings/str_cat.h"
#include "compiler/convert/to_lite_script.h"
#include "util/process.h"

namespace whittle::compiler {

absl::Status ConvertToLite(const std::string& python, const std::string& model,
                           const std::string& output) {
  absl::Status status =
      util::RunProgram({python, "-c", kToLiteScript, model, output});
  if (absl::IsFailedPrecondition(status)) {
    return absl::FailedPreconditionError(absl::StrCat(
        "converting needs Python with PyTorch, and ", status.message(),
        "; name another with --python, or use the lite_model rule"));
  }
  if (status.ok()) return status;
  return absl::InvalidArgumentError(
      absl::StrCat(model, " was not converted: ", status.message()));
}

}  // namespace whittle::compiler
