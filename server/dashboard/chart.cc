#include "server/dashboard/chart.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "sizer/units.h"

namespace whittle::server {
namespace {

// The plot's place in a picture of 1100 by 300.
constexpr double kLeft = 100;
constexpr double kRight = 1090;
constexpr double kTop = 15;
constexpr double kBottom = 270;
constexpr int kMaxGridSteps = 5;
constexpr size_t kMaxTimeLabels = 5;

std::string Number(double value) { return absl::StrFormat("%.1f", value); }

// Spans the sizes with round numbers. Starting at zero would flatten the
// changes, which are the point.
struct Axis {
  Axis(int64_t least, int64_t most) {
    while (step * kMaxGridSteps < most - least) {
      // 1, 2, 5, 10, 20...
      step = absl::StrCat(step).front() == '2' ? step / 2 * 5 : step * 2;
    }
    low = least / step * step;
    high = std::max((most + step - 1) / step * step, low + step);
  }

  double Y(int64_t bytes) const {
    return kBottom - (kBottom - kTop) * (bytes - low) / (high - low);
  }

  int64_t step = 1;
  int64_t low;
  int64_t high;
};

Html Grid(const Axis& axis) {
  Html grid;
  for (int64_t bytes = axis.low; bytes <= axis.high; bytes += axis.step) {
    const std::string y = Number(axis.Y(bytes));
    grid.Add(R"(<line x1="{}" x2="{}" y1="{}" y2="{}"/>)", Number(kLeft),
             Number(kRight), y, y)
        .Add(R"(<text x="{}" y="{}" dy="4" text-anchor="end">{}</text>)",
             Number(kLeft - 8), y, sizer::FormatCount(bytes));
  }
  return grid;
}

// The whole column is the link, since a dot is hard to hit.
Html Column(const ChartPoint& point, double x, double y, double width) {
  Html mark;
  if (point.regression) {
    mark.Add(R"(<path class="mark" d="M{} {}l6 11h-12z"/>)", Number(x),
             Number(y - 7));
  } else {
    mark.Add(R"(<circle class="mark" cx="{}" cy="{}" r="2.5"/>)", Number(x),
             Number(y));
  }
  return Html().Add(R"(<a href="{}" class="{}"><title>{}</title>)"
                    R"(<rect x="{}" width="{}" height="{}"/>{}</a>)",
                    point.url, point.css_class, point.tooltip,
                    Number(x - width / 2), Number(width), Number(kBottom + 6),
                    mark);
}

}  // namespace

Html SizeChart(std::string_view title, const std::vector<ChartPoint>& points) {
  const auto [least, most] = std::minmax_element(
      points.begin(), points.end(),
      [](const auto& a, const auto& b) { return a.bytes < b.bytes; });
  const Axis axis(least->bytes, most->bytes);
  const double width = (kRight - kLeft) / points.size();
  const size_t label_every = (points.size() - 1) / kMaxTimeLabels + 1;

  std::string line;
  Html columns;
  for (size_t i = 0; i < points.size(); ++i) {
    const double x = kLeft + width * (i + 0.5);
    const double y = axis.Y(points[i].bytes);
    absl::StrAppend(&line, Number(x), ",", Number(y), " ");
    columns.Add("{}", Column(points[i], x, y, width));
    if (i % label_every != 0) continue;
    constexpr double kHalfALabel = 60;
    columns.Add(R"(<text x="{}" y="{}" text-anchor="middle">{}</text>)",
                Number(std::min(x, kRight - kHalfALabel)), Number(kBottom + 24),
                points[i].time);
  }
  return Html().Add(R"(<svg viewBox="0 0 1100 300" aria-label="{} by commit">)"
                    R"({}<polyline points="{}"/>{}</svg>)",
                    title, Grid(axis), line, columns);
}

}  // namespace whittle::server
