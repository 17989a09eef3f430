#ifndef WHITTLE_SERVER_SERVICE_SERVICE_H_
#define WHITTLE_SERVER_SERVICE_SERVICE_H_

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "proto/size_service.pb.h"
#include "server/store/store.h"

namespace whittle::server {

// A request whose client sets no earlier deadline gets this long.
inline constexpr absl::Duration kLongestRequest = absl::Minutes(2);

// The calls of whittle.v1.SizeService on stored reports, as size_service.proto
// describes them, apart from any transport. Any thread may use it.
class Service {
 public:
  explicit Service(Store& store) : store_(store) {}

  absl::StatusOr<v1::RecordReportResponse> RecordReport(
      v1::RecordReportRequest request, absl::Time deadline);
  absl::StatusOr<v1::GetReportResponse> GetReport(
      const v1::GetReportRequest& request, absl::Time deadline);
  absl::StatusOr<v1::CompareReportsResponse> CompareReports(
      const v1::CompareReportsRequest& request, absl::Time deadline);
  absl::StatusOr<v1::ListTargetsResponse> ListTargets(
      const v1::ListTargetsRequest& request, absl::Time deadline);
  absl::StatusOr<v1::ListBuildsResponse> ListBuilds(
      const v1::ListBuildsRequest& request, absl::Time deadline);
  absl::StatusOr<v1::CheckBuildResponse> CheckBuild(
      v1::CheckBuildRequest request, absl::Time deadline);
  absl::StatusOr<v1::Build> AcceptGrowth(const v1::AcceptGrowthRequest& request,
                                         absl::Time deadline);

 private:
  struct Candidate;

  // Takes the request's report.
  absl::StatusOr<Candidate> FindCandidate(v1::CheckBuildRequest& request,
                                          absl::Time deadline);
  absl::Status InheritAcceptance(Candidate& merge, const v1::Build& baseline,
                                 const std::string& base_branch,
                                 absl::Time deadline);

  Store& store_;
};

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_SERVICE_SERVICE_H_
