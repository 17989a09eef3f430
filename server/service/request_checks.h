// Refuses requests that break the limits stated in size_service.proto.

#ifndef WHITTLE_SERVER_SERVICE_REQUEST_CHECKS_H_
#define WHITTLE_SERVER_SERVICE_REQUEST_CHECKS_H_

#include "absl/status/status.h"
#include "proto/size_service.pb.h"

namespace whittle::server {

absl::Status Validate(const v1::AnalyzeBinaryRequest& request);
absl::Status Validate(const v1::RecordReportRequest& request);
absl::Status Validate(const v1::GetReportRequest& request);
absl::Status Validate(const v1::CompareReportsRequest& request);
absl::Status Validate(const v1::ListTargetsRequest& request);
absl::Status Validate(const v1::ListBuildsRequest& request);
absl::Status Validate(const v1::CheckBuildRequest& request);
absl::Status Validate(const v1::AcceptGrowthRequest& request);

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_SERVICE_REQUEST_CHECKS_H_
