// Reports as protobuf JSON, the form in which they are printed and checked in.

#ifndef WHITTLE_SIZER_REPORT_H_
#define WHITTLE_SIZER_REPORT_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "proto/report.pb.h"

namespace whittle::sizer {

// The latest. A binary's report has version 1, which every release reads.
inline constexpr int kReportFormatVersion = 2;

// Sets the version and the shipped sizes, from the report's subject, its own
// sizes and its model files. Call it last on a new report.
void FinishReport(v1::Report& report);

// Refuses a report without a version, of a later version, or with a size that
// no file can have. Call it on any report that comes from outside.
absl::Status ValidateReport(const v1::Report& report);

// Parse and validate. Fields that a later release added are ignored.
absl::StatusOr<v1::Report> ParseReport(std::string_view json);
absl::StatusOr<v1::Report> ReadReport(const std::string& path);

// Reads any message's JSON, ignoring unknown fields.
absl::Status FromJson(std::string_view json,
                      google::protobuf::Message& message);

// Any message as protobuf JSON, with a line for each field and for each element
// of a list, so that a checked-in report changes by few lines.
std::string ToJson(const google::protobuf::Message& message);

v1::Totals TotalsOf(const v1::Report& report);

// Also for a report that is older than the field.
int64_t ShippedBytes(const v1::Report& report);

struct HeldModel {
  std::string name;
  const v1::Report* report;
};

// The models with reports: the subject, those beside it, and those in it.
std::vector<HeldModel> ModelsOf(const v1::Report& report);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_REPORT_H_
