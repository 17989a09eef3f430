// Reflections make a matrix bidiagonal, and Demmel and Kahan's QR iteration
// makes that diagonal.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "runtime/kernels/linalg/matrix.h"
#include "runtime/kernels/linalg/rotations.h"
#include "runtime/kernels/linalg/spectral.h"
#include "runtime/kernels/support/loops.h"

namespace whittle::kernels {
namespace {

// The relative accuracy that LAPACK asks of the values.
template <typename T>
constexpr T kTolerance = (std::is_same_v<T, float> ? 10 : 98.7) * kRoundoff<T>;

// The decomposition of [f g; 0 h], with signed values.
template <typename T>
struct Pair {
  T larger;
  T smaller;
  Rotation<T> left;
  Rotation<T> right;
};

// g is not zero.
template <typename T>
[[gnu::noinline]] Pair<T> SolvePair(T f, T g, T h) {
  const bool mirrored = std::fabs(h) > std::fabs(f);
  if (mirrored) std::swap(f, h);
  Pair<T> pair = {g, 0, {1, h / g}, {f / g, 1}};
  if (std::fabs(f) >= kRoundoff<T> * std::fabs(g)) {
    const T gap = (std::fabs(f) - std::fabs(h)) / std::fabs(f);
    const T slope = g / f;
    const T outer = std::hypot(2 - gap, slope);
    const T inner = std::hypot(gap, slope);
    const T growth = (outer + inner) / 2;
    const T tangent =
        (slope / (outer + 2 - gap) + slope / (inner + gap)) * (1 + growth) / 2;
    const T cosine = 1 / std::hypot(tangent, T{1});
    const T sine = tangent * cosine;
    pair = {f * growth,
            0,
            {(cosine + sine * slope) / growth, h / f * sine / growth},
            {cosine, sine}};
  }
  pair.smaller = f / pair.larger * h;
  if (!mirrored) return pair;
  return {pair.larger,
          pair.smaller,
          {pair.right.sine, pair.right.cosine},
          {pair.left.sine, pair.left.cosine}};
}

// A block of the bidiagonal matrix, up to index `last`, and the vectors that
// its rotations go to. Seen from its end, left and right change places.
template <typename T>
struct Block : Band<T> {
  void Rotate(int64_t i, Rotation<T> of_left, Rotation<T> of_right) const {
    RotateColumns(*left, this->Column(i), this->Column(i + 1), of_left);
    RotateColumns(*right, this->Column(i), this->Column(i + 1), of_right);
  }

  int64_t last;
  const MatrixView<T>* left;
  const MatrixView<T>* right;
};

// It subtracts nothing, so that tiny values stay accurate.
template <typename T>
void SweepWithoutShift(const Block<T>& b) {
  Rotation<T> left = {1, 0};
  Rotation<T> right = {1, 0};
  for (int64_t i = 0; i < b.last; ++i) {
    T length;
    right = RotationOnto(b.On(i) * right.cosine, b.Off(i), length);
    if (i > 0) b.Off(i - 1) = left.sine * length;
    left =
        RotationOnto(left.cosine * length, b.On(i + 1) * right.sine, b.On(i));
    b.Rotate(i, left, right);
  }
  const T corner = b.On(b.last) * right.cosine;
  b.On(b.last) = corner * left.cosine;
  b.Off(b.last - 1) = corner * left.sine;
}

template <typename T>
void SweepWithShift(const Block<T>& b, T shift) {
  T f = (std::fabs(b.On(0)) - shift) *
        (std::copysign(T{1}, b.On(0)) + shift / b.On(0));
  T bulge = b.Off(0);
  for (int64_t i = 0; i < b.last; ++i) {
    T length;
    const Rotation<T> right = RotationOnto(f, bulge, length);
    if (i > 0) b.Off(i - 1) = length;
    const T off = right.cosine * b.Off(i) - right.sine * b.On(i);
    const T next = right.cosine * b.On(i + 1);
    const Rotation<T> left =
        RotationOnto(right.cosine * b.On(i) + right.sine * b.Off(i),
                     right.sine * b.On(i + 1), b.On(i));
    f = left.cosine * off + left.sine * next;
    b.On(i + 1) = left.cosine * next - left.sine * off;
    if (i + 1 < b.last) {
      bulge = left.sine * b.Off(i + 1);
      b.Off(i + 1) *= left.cosine;
    }
    b.Rotate(i, left, right);
  }
  b.Off(b.last - 1) = f;
}

// Estimates the smallest singular value. With `cuts`, it stops at an element
// that is negligible beside the estimate so far, clears it and returns -1.
template <typename T>
[[gnu::noinline]] T EstimateSmallest(const Block<T>& b, bool cuts) {
  T running = std::fabs(b.On(0));
  T smallest = running;
  for (int64_t i = 0; i < b.last; ++i) {
    const T off = std::fabs(b.Off(i));
    if (cuts && off <= kTolerance<T> * running) {
      b.Off(i) = 0;
      return -1;
    }
    if (running > 0)
      running = std::fabs(b.On(i + 1)) * (running / (running + off));
    smallest = std::min(smallest, running);
  }
  return smallest;
}

// Cuts the block in two, or else sweeps it and returns true.
template <typename T>
bool Advance(const Block<T>& b, T largest, int64_t order) {
  T& end = b.Off(b.last - 1);
  if (std::fabs(end) <= kTolerance<T> * std::fabs(b.On(b.last))) {
    end = 0;
    return false;
  }
  const T smallest = EstimateSmallest(b, true);
  if (smallest < 0) return false;
  const T shift =
      std::fabs(SolvePair(b.On(b.last - 1), end, b.On(b.last)).smaller);
  if (order * kTolerance<T> * (smallest / largest) <= kRoundoff<T> ||
      (shift / b.On(0)) * (shift / b.On(0)) < kRoundoff<T>) {
    SweepWithoutShift(b);
  } else {
    SweepWithShift(b, shift);
  }
  return true;
}

// Works up from the bottom, and sweeps each block from its larger end.
template <typename T>
bool Diagonalize(const Block<T>& whole) {
  const int64_t order = whole.last + 1;
  const T negligible = std::max<T>(
      kTolerance<T> * EstimateSmallest(whole, false) / std::sqrt(T(order)),
      6 * std::numeric_limits<T>::min() * order * order);
  int64_t sweeps_left = kMaxSweepsPerValue * order;
  int64_t swept_first = -1;
  int64_t swept_last = -1;
  bool backwards = false;
  for (int64_t last = whole.last; last > 0;) {
    int64_t first = last;
    T largest = std::fabs(whole.On(last));
    for (; first > 0 && std::fabs(whole.Off(first - 1)) > negligible; --first) {
      largest = std::max({largest, std::fabs(whole.On(first - 1)),
                          std::fabs(whole.Off(first - 1))});
    }
    if (last - first <= 1) {
      if (first < last) {
        const Pair<T> pair =
            SolvePair(whole.On(first), whole.Off(first), whole.On(last));
        whole.On(first) = pair.larger;
        whole.On(last) = pair.smaller;
        whole.Rotate(first, pair.left, pair.right);
      }
      last = first - 1;
      continue;
    }
    if (first > swept_last || last < swept_first)
      backwards = std::fabs(whole.On(first)) < std::fabs(whole.On(last));
    Block<T> block = whole;
    block.first = backwards ? last : first;
    block.step = backwards ? -1 : 1;
    block.last = last - first;
    if (backwards) std::swap(block.left, block.right);
    if (!Advance(block, largest, order)) continue;
    if (--sweeps_left < 0) return false;
    swept_first = first;
    swept_last = last;
  }
  return true;
}

// a = u @ diag(values) @ v', with values of either sign and in any order.
// `scratch` has room for three times as many.
template <typename T>
bool Decompose(const MatrixView<T>& a, T* values, const MatrixView<T>& u,
               const MatrixView<T>& v, T* scratch) {
  const bool wide = a.rows < a.columns;
  const MatrixView<T> tall = wide ? a.Transposed() : a;
  const int64_t count = tall.columns;
  T* const column_taus = scratch + count;
  T* const row_taus = column_taus + count;
  const MatrixView<T> left = u.FirstRows(count);
  const MatrixView<T> right = v.FirstRows(count);
  const Block<T> b = {{values, scratch, 0, 1}, count - 1, &left, &right};
  for (int64_t k = 0; k < count; ++k) {
    column_taus[k] = ClearColumn(tall.From(k, k));
    b.On(k) = tall(k, k);
    if (k == b.last) break;
    row_taus[k] = ClearColumn(tall.From(k, k + 1).Transposed());
    b.Off(k) = tall(k, k + 1);
  }
  // A wide matrix has its second diagonal below the first.
  for (int64_t k = 0; wide && k < b.last; ++k) {
    const Rotation<T> by = RotationOnto(b.On(k), b.Off(k), b.On(k));
    b.Off(k) = by.sine * b.On(k + 1);
    b.On(k + 1) *= by.cosine;
    RotateColumns(left, k, k + 1, by);
  }
  if (!Diagonalize(b)) return false;
  ReflectAll(tall, column_taus, count, wide ? v : u);
  ReflectAll(tall.Transposed().From(1, 0), row_taus, count - 1,
             (wide ? u : v).From(1, 0));
  return true;
}

// The same for a tall matrix, through the triangle of its QR factors.
template <typename T>
bool DecomposeTall(const MatrixView<T>& a, T* values, const MatrixView<T>& u,
                   const MatrixView<T>& v, T* scratch) {
  const int64_t count = a.columns;
  T* const taus = scratch + 3 * count;
  for (int64_t k = 0; k < count; ++k) taus[k] = ClearColumn(a.From(k, k));
  const auto triangle = MatrixView<T>::At(taus + count, 0, count, count);
  triangle.ForEach([&a](T& element, int64_t row, int64_t column) {
    element = row <= column ? a(row, column) : 0;
  });
  if (!Decompose(triangle, values, u, v, scratch)) return false;
  ReflectAll(a, taus, count, u);
  return true;
}

template <typename T>
bool Svd(const SvdParams& p, Buffers buffers) {
  const auto [matrices, rows, columns] = p.sizes;
  const int64_t count = std::min(rows, columns);
  const bool is_tall = rows >= columns * 3 / 2;  // Where MKL draws the line.
  for (int64_t i = 0; i < matrices; ++i) {
    const auto a = MatrixView<T>::At(buffers.at<T>(0), i, p.sizes);
    T* const values = buffers.at<T>(1) + i * count;
    const auto u = MatrixView<T>::At(buffers.at<T>(2), i, rows,
                                     p.full != 0 ? rows : count);
    const auto v = MatrixView<T>::At(buffers.at<T>(3), i,
                                     p.full != 0 ? columns : count, columns)
                       .Transposed();
    const T scale = ScaleToOne(a);
    if (scale == 0 ||
        !(is_tall ? DecomposeTall<T> : Decompose<T>)(a, values, u, v,
                                                     buffers.at<T>(4)))
      return false;
    // LAPACK gives a lone value's sign to U, and otherwise to V.
    (count == 1 ? u : v).ForEach([&](T& element, int64_t, int64_t column) {
      if (column < count && values[column] < 0) element = -element;
    });
    WHITTLE_SCALAR_LOOP
    for (int64_t k = 0; k < count; ++k) values[k] = std::fabs(values[k]);
    ScaleAndSort(values, count, scale, -1, [&](int64_t x, int64_t y) {
      SwapColumns(u, x, y);
      SwapColumns(v, x, y);
    });
  }
  return true;
}

template <typename T>
[[gnu::noinline]] double Dot(const MatrixView<T>& a, int64_t x, int64_t y) {
  double sum = 0;
  WHITTLE_SCALAR_LOOP
  for (int64_t row = 0; row < a.rows; ++row)
    sum += static_cast<double>(a(row, x)) * a(row, y);
  return sum;
}

// Jacobi's method: rotates pairs of columns until all are orthogonal, when
// their lengths are the values.
template <typename T>
bool SingularValues(const MatrixSizes& sizes, Buffers buffers) {
  for (int64_t i = 0; i < sizes.matrices; ++i) {
    const auto a = MatrixView<T>::At(buffers.at<T>(0), i, sizes);
    T* const values = buffers.at<T>(1) + i * a.columns;
    const T scale = ScaleToOne(a);
    if (scale == 0) return false;
    bool rotated = true;
    for (int sweep = 0; rotated && sweep < kMaxSweepsPerValue; ++sweep) {
      rotated = false;
      for (int64_t x = 0; x < a.columns; ++x) {
        for (int64_t y = x + 1; y < a.columns; ++y) {
          const double xx = Dot(a, x, x);
          const double yy = Dot(a, y, y);
          const double xy = Dot(a, x, y);
          if (std::fabs(xy) <= 8 * kRoundoff<T> * std::sqrt(xx * yy)) continue;
          const double half = (xx - yy) / 2;
          const double tangent =
              xy /
              (half + std::copysign(std::sqrt(half * half + xy * xy), half));
          if (!(std::fabs(tangent) <= 2)) continue;  // The squares vanished.
          const double cosine = 1 / std::sqrt(1 + tangent * tangent);
          RotateColumns<T>(a, x, y, {T(cosine), T(tangent * cosine)});
          rotated = true;
        }
        values[x] = std::sqrt(Dot(a, x, x));
      }
    }
    ScaleAndSort(values, a.columns, scale, -1, [](int64_t, int64_t) {});
  }
  return true;
}

}  // namespace

WHITTLE_KERNEL(svd, WHITTLE_FLOATS, Svd<T>)
WHITTLE_KERNEL(singular_values, WHITTLE_FLOATS, SingularValues<T>)

}  // namespace whittle::kernels
