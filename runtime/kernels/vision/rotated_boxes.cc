#include "runtime/kernels/vision/rotated_boxes.h"

#include <cmath>
#include <numbers>

#include "runtime/kernels/support/loops.h"

namespace whittle::kernels {
namespace {

struct Box {
  double x;
  double y;
  double width;
  double height;
  double degrees;
};

struct Point {
  double x;
  double y;
};

struct Polygon {
  // A cut adds at most half as many corners again, even if rounding has dented
  // the polygon: 4, 6, 9, 13, 19.
  Point corners[19];
  int count = 0;
};

[[gnu::noinline]] Point Turned(Point point, double degrees) {
  const double cosine = std::cos(degrees * (std::numbers::pi / 180));
  const double sine = std::sin(degrees * (std::numbers::pi / 180));
  return {cosine * point.x + sine * point.y, cosine * point.y - sine * point.x};
}

// Keeps the part where x <= limit, and turns it by a right angle.
[[gnu::noinline]] Polygon CutAndTurn(const Polygon& polygon, double limit) {
  Polygon kept;
  WHITTLE_SCALAR_LOOP
  for (int i = 0; i < polygon.count; ++i) {
    const Point from = polygon.corners[i];
    const Point to = polygon.corners[(i + 1) % polygon.count];
    if (from.x <= limit) kept.corners[kept.count++] = {from.y, -from.x};
    if ((from.x <= limit) != (to.x <= limit)) {
      const double share = (limit - from.x) / (to.x - from.x);
      kept.corners[kept.count++] = {from.y + share * (to.y - from.y), -limit};
    }
  }
  return kept;
}

// Seen from `b`, its sides are upright, and cut the corners off `a`.
[[gnu::noinline]] double Overlap(const Box& a, const Box& b) {
  constexpr double kLeastArea = 1e-14;  // As in torchvision.
  const double area_a = a.width * a.height;
  const double area_b = b.width * b.height;
  if (area_a < kLeastArea || area_b < kLeastArea) return 0;
  const Point center = Turned({a.x - b.x, a.y - b.y}, -b.degrees);
  const Point along = Turned({0.5, 0}, a.degrees - b.degrees);
  Polygon shared;
  WHITTLE_SCALAR_LOOP
  for (; shared.count < 4; ++shared.count) {
    const double width = shared.count < 2 ? a.width : -a.width;
    const double height = shared.count % 3 == 0 ? -a.height : a.height;
    shared.corners[shared.count] = {
        center.x + width * along.x - height * along.y,
        center.y + width * along.y + height * along.x};
  }
  WHITTLE_SCALAR_LOOP
  for (int side = 0; side < 4; ++side)
    shared =
        CutAndTurn(shared, std::fabs(side % 2 == 0 ? b.width : b.height) / 2);
  double area = 0;
  WHITTLE_SCALAR_LOOP
  for (int i = 0; i < shared.count; ++i) {
    const Point from = shared.corners[i];
    const Point to = shared.corners[(i + 1) % shared.count];
    area += from.x * to.y - from.y * to.x;
  }
  area = std::fabs(area) / 2;
  return area / (area_a + area_b - area);
}

template <typename T>
void RotatedOverlaps(const BoxPairsParams& p, Buffers buffers) {
  for (int64_t i = 0; i < p.boxes * p.other_boxes; ++i) {
    const T* const a = buffers.at<const T>(1) + i / p.other_boxes * 5;
    const T* const b = buffers.at<const T>(2) + i % p.other_boxes * 5;
    buffers.at<float>(0)[i] =
        Overlap({a[0], a[1], a[2], a[3], a[4]}, {b[0], b[1], b[2], b[3], b[4]});
  }
}

}  // namespace

WHITTLE_KERNEL(rotated_overlaps, WHITTLE_FLOATS, RotatedOverlaps<T>)

}  // namespace whittle::kernels
