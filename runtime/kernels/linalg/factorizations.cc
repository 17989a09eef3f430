#include "runtime/kernels/linalg/factorizations.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/kernels/support/loops.h"

namespace whittle::kernels {
namespace {

// Stops where LAPACK does, and returns the order of that minor, or 0.
template <typename T>
int32_t FactorSymmetric(const MatrixView<T>& a) {
  for (int64_t column = 0; column < a.rows; ++column) {
    for (int64_t row = column; row < a.rows; ++row) {
      double left = a(row, column);
      WHITTLE_SCALAR_LOOP
      for (int64_t k = 0; k < column; ++k)
        left -= static_cast<double>(a(row, k)) * a(column, k);
      if (row == column && !(left > 0)) {
        a(row, column) = left;
        return static_cast<int32_t>(column + 1);
      }
      a(row, column) =
          row == column ? std::sqrt(left) : left / a(column, column);
    }
  }
  return 0;
}

template <typename T>
bool Cholesky(const CholeskyParams& p, Buffers buffers) {
  for (int64_t i = 0; i < p.sizes.matrices; ++i) {
    const auto a = MatrixView<T>::At(buffers.at<T>(0), i, p.sizes);
    a.ForEach([](T& element, int64_t row, int64_t column) {
      if (row < column) element = 0;
    });
    const int32_t failed_at = buffers.at<int32_t>(1)[i] = FactorSymmetric(a);
    if (failed_at != 0 && p.refuses_indefinite != 0) return false;
  }
  return true;
}

template <typename T>
void SolveTriangular(const TriangularParams& p, Buffers buffers) {
  for (int64_t i = 0; i < p.sizes.matrices; ++i) {
    auto x = MatrixView<T>::At(buffers.at<T>(0), i, p.sizes);
    auto a = MatrixView<T>::At(buffers.at<T>(1), i, x.rows, x.rows);
    if (p.upper != 0) {
      x = x.Mirrored();
      a = a.Mirrored();
    }
    x.ForEach([&](T& unknown, int64_t row, int64_t column) {
      double left = unknown;
      WHITTLE_SCALAR_LOOP
      for (int64_t k = 0; k < row; ++k)
        left -= static_cast<double>(a(row, k)) * x(k, column);
      unknown = p.unit_diagonal != 0 ? left : left / a(row, row);
    });
  }
}

template <typename T>
bool SwapRows(const SwapRowsParams& p, Buffers buffers) {
  for (int64_t i = 0; i < p.sizes.matrices; ++i) {
    const auto rows =
        MatrixView<T>::At(buffers.at<T>(0), i, p.sizes).Transposed();
    for (int64_t step = 0; step < p.pivots; ++step) {
      const int64_t k = p.undoes != 0 ? p.pivots - 1 - step : step;
      const int64_t pivot = buffers.at<const int32_t>(1)[i * p.pivots + k];
      if (pivot < 1 || pivot > p.sizes.rows) return false;
      SwapColumns(rows, k, pivot - 1);
    }
  }
  return true;
}

template <typename T>
void Householder(const MatrixSizes& sizes, Buffers buffers) {
  T* taus = buffers.at<T>(1);
  for (int64_t i = 0; i < sizes.matrices; ++i) {
    const auto a = MatrixView<T>::At(buffers.at<T>(0), i, sizes);
    for (int64_t k = 0; k < std::min(a.rows, a.columns); ++k)
      *taus++ = ClearColumn(a.From(k, k));
  }
}

template <typename T>
void ReflectRows(const ReflectionParams& p, Buffers buffers) {
  for (int64_t i = 0; i < p.sizes.matrices; ++i) {
    ReflectAll(
        MatrixView<T>::At(buffers.at<T>(1), i, p.sizes.rows, p.reflections),
        buffers.at<const T>(2) + i * p.reflections, p.reflections,
        MatrixView<T>::At(buffers.at<T>(0), i, p.sizes), p.transposed != 0);
  }
}

// out = scale * a @ b + shift * I
[[gnu::noinline]] void Multiply(const MatrixView<double>& a,
                                const MatrixView<double>& b, double scale,
                                double shift, const MatrixView<double>& out) {
  out.ForEach([&](double& element, int64_t row, int64_t column) {
    double sum = 0;
    WHITTLE_SCALAR_LOOP
    for (int64_t k = 0; k < a.columns; ++k) sum += a(row, k) * b(k, column);
    element = scale * sum + (row == column ? shift : 0);
  });
}

// Halves the matrix until a short Taylor series is exact, and squares the sum
// as often.
template <typename T>
void MatrixExp(const MatrixSizes& sizes, Buffers buffers) {
  constexpr int kTerms = 15;  // For a norm of at most 1/2.
  for (int64_t i = 0; i < sizes.matrices; ++i) {
    const auto a = MatrixView<T>::At(buffers.at<T>(0), i, sizes);
    const auto x = MatrixView<double>::At(buffers.at<double>(1), 0, sizes);
    auto sum = MatrixView<double>::At(x.data, 1, sizes);
    auto next = MatrixView<double>::At(x.data, 2, sizes);
    double norm = 0;
    a.ForEach([&](T element, int64_t row, int64_t column) {
      x(row, column) = element;
      sum(row, column) = row == column ? 1 : 0;
      norm = std::hypot(norm, element);
    });
    int halvings = 0;
    double scale = std::isfinite(norm) ? 1 : NAN;
    for (; norm * scale > 0.5; ++halvings) scale /= 2;
    for (int k = kTerms; k > 0; --k) {
      Multiply(x, sum, scale / k, 1, next);
      std::swap(sum, next);
    }
    for (; halvings > 0; --halvings) {
      Multiply(sum, sum, 1, 0, next);
      std::swap(sum, next);
    }
    a.ForEach([&](T& element, int64_t row, int64_t column) {
      element = sum(row, column);
    });
  }
}

}  // namespace

WHITTLE_KERNEL(cholesky, WHITTLE_FLOATS, Cholesky<T>)
WHITTLE_KERNEL(solve_triangular, WHITTLE_FLOATS, SolveTriangular<T>)
WHITTLE_KERNEL(swap_rows, WHITTLE_FLOATS, SwapRows<T>)
WHITTLE_KERNEL(householder, WHITTLE_FLOATS, Householder<T>)
WHITTLE_KERNEL(reflect_rows, WHITTLE_FLOATS, ReflectRows<T>)
WHITTLE_KERNEL(matrix_exp, WHITTLE_FLOATS, MatrixExp<T>)

}  // namespace whittle::kernels
