// What the iterations for eigenvalues and for singular values share.

#ifndef WHITTLE_RUNTIME_KERNELS_LINALG_ROTATIONS_H_
#define WHITTLE_RUNTIME_KERNELS_LINALG_ROTATIONS_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>

#include "runtime/kernels/linalg/matrix.h"
#include "runtime/kernels/support/loops.h"

namespace whittle::kernels {

template <typename T>
inline constexpr T kRoundoff = std::numeric_limits<T>::epsilon() / 2;

// Two or three are usual.
inline constexpr int64_t kMaxSweepsPerValue = 30;

template <typename T>
struct Rotation {
  T cosine;
  T sine;
};

// The rotation that takes (f, g) to (length, 0). The length has the sign of f.
template <typename T>
[[gnu::noinline]] Rotation<T> RotationOnto(T f, T g, T& length) {
  if (g == 0) {
    length = f;
    return {1, 0};
  }
  length = f < 0 ? -std::hypot(f, g) : std::hypot(f, g);
  return {f / length, g / length};
}

template <typename T>
[[gnu::noinline]] void RotateColumns(const MatrixView<T>& matrix, int64_t a,
                                     int64_t b, Rotation<T> by) {
  WHITTLE_SCALAR_LOOP
  for (int64_t row = 0; row < matrix.rows; ++row) {
    const T x = matrix(row, a);
    const T y = matrix(row, b);
    matrix(row, a) = by.cosine * x + by.sine * y;
    matrix(row, b) = by.cosine * y - by.sine * x;
  }
}

// A stretch of a diagonal and of the one beside it, seen from either end.
template <typename T>
struct Band {
  int64_t Column(int64_t i) const { return first + i * step; }
  T& On(int64_t i) const { return diagonal[Column(i)]; }
  // The element between i and i + 1.
  T& Off(int64_t i) const { return beside[Column(i) - (step < 0 ? 1 : 0)]; }

  T* diagonal;
  T* beside;
  int64_t first;
  int64_t step;  // 1 or -1.
};

// Divides by a power of two, so that no square overflows or vanishes, and
// returns it. Returns 0 if an element is not finite.
template <typename T>
[[gnu::noinline]] T ScaleToOne(const MatrixView<T>& matrix) {
  T largest = 0;
  bool finite = true;
  matrix.ForEach([&](T element, int64_t, int64_t) {
    largest = std::max(largest, std::fabs(element));
    finite &= std::isfinite(element);
  });
  if (!finite) return 0;
  T scale = 1;
  while (largest / 2 >= scale) scale *= 2;
  while (largest > 0 && largest < scale) scale /= 2;
  matrix.ForEach([scale](T& element, int64_t, int64_t) { element /= scale; });
  return scale;
}

// Multiplies the values by `scale` and sorts them, rising if `direction` is 1
// and falling if it is -1. Calls `swap` with each two places that it exchanges.
template <typename T, typename Swap>
void ScaleAndSort(T* values, int64_t count, T scale, int direction, Swap swap) {
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < count; ++i) {
    int64_t next = i;
    WHITTLE_SCALAR_LOOP
    for (int64_t j = i + 1; j < count; ++j) {
      if (direction * values[j] < direction * values[next]) next = j;
    }
    std::swap(values[i], values[next]);
    swap(i, next);
    values[i] *= scale;
  }
}

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_LINALG_ROTATIONS_H_
