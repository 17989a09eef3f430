#ifndef WHITTLE_SERVER_DASHBOARD_CHART_H_
#define WHITTLE_SERVER_DASHBOARD_CHART_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "server/dashboard/html.h"

namespace whittle::server {

struct ChartPoint {
  int64_t bytes = 0;
  // A regression is drawn as a triangle, so that colour is not the only sign.
  bool regression = false;
  std::string_view css_class;
  std::string time;
  std::string tooltip;
  std::string url;
};

// An SVG line through evenly spaced points, each a link. There must be one or
// more.
Html SizeChart(std::string_view title, const std::vector<ChartPoint>& points);

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_DASHBOARD_CHART_H_
