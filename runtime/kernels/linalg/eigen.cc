// Reflections make a symmetric matrix tridiagonal, and the implicit QL
// iteration makes that diagonal.

#include <cmath>
#include <cstdint>
#include <limits>

#include "runtime/kernels/linalg/matrix.h"
#include "runtime/kernels/linalg/rotations.h"
#include "runtime/kernels/linalg/spectral.h"
#include "runtime/kernels/support/loops.h"

namespace whittle::kernels {
namespace {

// Diagonalizes the block of order 2 that begins at `at`, with the eigenvalue of
// the larger magnitude first.
template <typename T>
void SolvePair(const Band<T>& band, int64_t at, const MatrixView<T>& vectors) {
  T& a = band.diagonal[at];
  T& b = band.beside[at];
  T& c = band.diagonal[at + 1];
  const T gap = std::hypot(a - c, 2 * b);
  const T larger = (a + c + (a + c < 0 ? -gap : gap)) / 2;
  // The vector of one of the two, with its larger part positive.
  const T lead = a - c + (a >= c ? gap : -gap);
  const T size = std::hypot(lead, 2 * b);
  const T unit = (std::fabs(lead) > std::fabs(2 * b) ? lead : -b) < 0 ? -1 : 1;
  Rotation<T> by = {-2 * b * unit / size, lead * unit / size};
  if ((a + c >= 0) == (a >= c)) by = {-by.sine, by.cosine};
  RotateColumns(vectors, at, at + 1, by);
  c = a / larger * c - b / larger * b;
  a = larger;
  b = 0;
}

// One step with Wilkinson's shift, which shrinks the element beside `first`.
template <typename T>
void Sweep(const Band<T>& band, int64_t first, int64_t last,
           const MatrixView<T>& vectors) {
  T g = (band.On(first + 1) - band.On(first)) / (2 * band.Off(first));
  g = band.On(last) - band.On(first) +
      band.Off(first) / (g + std::copysign(std::hypot(g, T{1}), g));
  Rotation<T> by = {1, 1};
  T moved = 0;
  for (int64_t i = last - 1; i >= first; --i) {
    const T kept = by.cosine * band.Off(i);
    const T bulge = by.sine * band.Off(i);
    T r;
    by = RotationOnto(g, bulge, r);
    // MKL keeps an older LAPACK's rule here, by which the larger part leads.
    if (r < 0 && std::fabs(g) <= std::fabs(bulge)) {
      by = {-by.cosine, -by.sine};
      r = -r;
    }
    if (i != last - 1) band.Off(i + 1) = r;
    g = band.On(i + 1) - moved;
    r = (band.On(i) - g) * by.sine + 2 * by.cosine * kept;
    moved = by.sine * r;
    band.On(i + 1) = g + moved;
    g = by.cosine * r - kept;
    RotateColumns(vectors, band.Column(i + 1), band.Column(i), by);
  }
  band.On(first) -= moved;
  band.Off(first) = g;
}

// The end of the block that begins at `first`, where it is cut off.
template <typename T>
[[gnu::noinline]] int64_t EndOfBlock(const Band<T>& band, int64_t first,
                                     int64_t last) {
  for (int64_t i = first; i < last; ++i) {
    if (band.Off(i) * band.Off(i) <=
        kRoundoff<T> * kRoundoff<T> * std::fabs(band.On(i) * band.On(i + 1)) +
            std::numeric_limits<T>::min()) {
      band.Off(i) = 0;
      return i;
    }
  }
  return last;
}

// Works through each block from its end with the smaller element.
template <typename T>
bool Diagonalize(const Band<T>& whole, const MatrixView<T>& vectors) {
  int64_t sweeps_left = kMaxSweepsPerValue * vectors.columns;
  for (int64_t start = 0; start < vectors.columns;) {
    const int64_t end = EndOfBlock(whole, start, vectors.columns - 1);
    const bool backwards =
        std::fabs(whole.On(end)) < std::fabs(whole.On(start));
    const Band<T> band = {whole.diagonal, whole.beside, backwards ? end : start,
                          backwards ? -1 : 1};
    for (int64_t first = 0; first < end - start;) {
      const int64_t last = EndOfBlock(band, first, end - start);
      if (last > first + 1) {
        if (--sweeps_left < 0) return false;
        Sweep(band, first, last, vectors);
        continue;
      }
      if (last > first)
        SolvePair(band, band.Column(backwards ? last : first), vectors);
      first = last + 1;
    }
    start = end + 1;
  }
  return true;
}

template <typename T>
bool SymmetricEigen(const EigenParams& p, Buffers buffers) {
  const int64_t order = p.sizes.rows;
  for (int64_t i = 0; i < p.sizes.matrices; ++i) {
    auto a = MatrixView<T>::At(buffers.at<T>(0), i, p.sizes);
    const auto vectors = MatrixView<T>::At(buffers.at<T>(2), i, p.sizes);
    const Band<T> whole = {buffers.at<T>(1) + i * order, buffers.at<T>(3), 0,
                           1};
    T* const taus = whole.beside + order;
    // An upper triangle is reduced from its last column.
    Band<T> band = whole;
    MatrixView<T> reflected = vectors;
    if (p.upper != 0) {
      a = a.Mirrored();
      reflected = vectors.Mirrored();
      band = {whole.diagonal, whole.beside, order - 1, -1};
    }
    a.ForEach([&a](T& element, int64_t row, int64_t column) {
      if (row < column) element = a.Transposed()(row, column);
    });
    const T scale = ScaleToOne(a);
    if (scale == 0) return false;
    for (int64_t k = 0; k < order; ++k) {
      band.On(k) = a(k, k);
      if (k + 1 == order) break;
      const MatrixView<T> below = a.From(k + 1, k);
      taus[k] = ClearColumn(below);
      Reflect(below, taus[k], below.From(0, 1).Transposed());
      band.Off(k) = below(0, 0);
    }
    if (!Diagonalize(whole, vectors)) return false;
    ReflectAll(a.From(1, 0), taus, order - 1, reflected.From(1, 0));
    ScaleAndSort(whole.diagonal, order, scale, 1,
                 [&](int64_t x, int64_t y) { SwapColumns(vectors, x, y); });
  }
  return true;
}

}  // namespace

WHITTLE_KERNEL(symmetric_eigen, WHITTLE_FLOATS, SymmetricEigen<T>)

}  // namespace whittle::kernels
