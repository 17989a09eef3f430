// Says where the bytes of a package went: an APK, AAR, AAB, IPA, wheel or any
// other zip archive. Nothing is written to disk.

#ifndef WHITTLE_SIZER_PACKAGE_REPORT_H_
#define WHITTLE_SIZER_PACKAGE_REPORT_H_

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "proto/report.pb.h"

namespace whittle::sizer {

struct PackageOptions {
  std::string name;  // The report's.
  bool exact_compression = false;
  // Gives a member's report, or nothing if it is no binary.
  std::function<absl::StatusOr<std::optional<v1::Report>>(
      const std::string& name, std::string_view bytes)>
      analyze_if_binary;
};

// Gives nothing if the file is no zip archive, or cannot be read. Each member
// that is a binary, a model or an archive gets a report of its own. The error
// is InvalidArgument for a damaged package, and ResourceExhausted for one that
// is over the limits against zip bombs.
absl::StatusOr<std::optional<v1::Report>> AnalyzeIfPackage(
    const std::string& path, const PackageOptions& options);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_PACKAGE_REPORT_H_
