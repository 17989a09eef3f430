// The dashboard's pages. They only read, through the service.

#ifndef WHITTLE_SERVER_DASHBOARD_PAGES_H_
#define WHITTLE_SERVER_DASHBOARD_PAGES_H_

#include <string>

#include "absl/status/statusor.h"

namespace whittle::server {

class Service;

// The parameters of a page's URL.
struct PageQuery {
  std::string project;
  std::string target;
  std::string platform;
  // If empty, main or master; "*" is all branches.
  std::string branch;
  std::string commit;
  std::string base;
  std::string page;
};

absl::StatusOr<std::string> TargetsPage(Service& service,
                                        const PageQuery& query);
absl::StatusOr<std::string> HistoryPage(Service& service,
                                        const PageQuery& query);
absl::StatusOr<std::string> DiffPage(Service& service, const PageQuery& query);
// The sizer's own page, and the only one with a script.
absl::StatusOr<std::string> TreemapPage(Service& service,
                                        const PageQuery& query);

std::string ErrorPage(const absl::Status& status);

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_DASHBOARD_PAGES_H_
