#include "runtime/kernels/linalg/lu.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/kernels/support/loops.h"

namespace whittle::kernels {
namespace {

// Subtracts multiples of `factors` from rows [first, last) of a column.
template <typename T>
[[gnu::noinline]] void Subtract(T* column, const T* factors, T times,
                                int64_t first, int64_t last) {
  WHITTLE_VECTOR_LOOP
  for (int64_t row = first; row < last; ++row)
    column[row] -= factors[row] * times;
}

// Inline, so that square matrices pay nothing for the others.
template <typename T>
[[gnu::always_inline]] inline int32_t Factor(T* matrix, int64_t rows,
                                             int64_t columns, int32_t* pivots) {
  int32_t first_zero = 0;
  for (int64_t k = 0; k < std::min(rows, columns); ++k) {
    T* const column = matrix + k * rows;
    int64_t pivot = k;
    WHITTLE_SCALAR_LOOP
    for (int64_t row = k; row < rows; ++row) {
      if (std::fabs(column[row]) > std::fabs(column[pivot])) pivot = row;
    }
    pivots[k] = static_cast<int32_t>(pivot + 1);
    if (column[pivot] == 0) {
      if (first_zero == 0) first_zero = static_cast<int32_t>(k + 1);
      continue;
    }
    WHITTLE_SCALAR_LOOP
    for (int64_t j = 0; j < columns; ++j)
      std::swap(matrix[j * rows + k], matrix[j * rows + pivot]);
    WHITTLE_SCALAR_LOOP
    for (int64_t row = k + 1; row < rows; ++row) column[row] /= column[k];
    for (int64_t j = k + 1; j < columns; ++j)
      Subtract(matrix + j * rows, column, matrix[j * rows + k], k + 1, rows);
  }
  return first_zero;
}

template <typename T>
void Substitute(const T* factors, int64_t order, const int32_t* pivots, T* x) {
  WHITTLE_SCALAR_LOOP
  for (int64_t k = 0; k < order; ++k) std::swap(x[k], x[pivots[k] - 1]);
  for (int64_t k = 0; k < order; ++k)
    Subtract(x, factors + k * order, x[k], k + 1, order);
  for (int64_t k = order - 1; k >= 0; --k) {
    x[k] /= factors[k * order + k];
    Subtract(x, factors + k * order, x[k], 0, k);
  }
}

template <typename T>
bool Eliminate(const EliminationParams& params, Buffers buffers) {
  const int64_t order = params.order;
  for (int64_t i = 0; i < params.matrices; ++i) {
    T* const matrix = buffers.at<T>(0) + i * order * order;
    int32_t* const pivots = buffers.at<int32_t>(1) + i * order;
    const int32_t first_zero = Factor(matrix, order, order, pivots);
    if (first_zero != 0 && params.refuses_singular != 0) return false;
    buffers.at<int32_t>(2)[i] = first_zero;
    for (int64_t j = 0; order > 0 && j < params.columns; ++j) {
      Substitute(matrix, order, pivots,
                 buffers.at<T>(3) + (i * params.columns + j) * order);
    }
  }
  return true;
}

template <typename T>
bool FactorLu(const EliminationParams& params, Buffers buffers) {
  const auto [matrices, rows, columns, refuses_singular] = params;
  for (int64_t i = 0; i < matrices; ++i) {
    const int32_t first_zero = buffers.at<int32_t>(2)[i] =
        Factor(buffers.at<T>(0) + i * rows * columns, rows, columns,
               buffers.at<int32_t>(1) + i * std::min(rows, columns));
    if (first_zero != 0 && refuses_singular != 0) return false;
  }
  return true;
}

template <typename T>
void Determinant(const EliminationParams& params, Buffers buffers) {
  const int64_t order = params.order;
  for (int64_t i = 0; i < params.matrices; ++i) {
    T product = 1;
    T sign = 1;
    T logarithm = 0;
    WHITTLE_SCALAR_LOOP
    for (int64_t k = 0; k < order; ++k) {
      T factor = buffers.at<T>(3)[(i * order + k) * order + k];
      if (buffers.at<int32_t>(4)[i * order + k] != k + 1) factor = -factor;
      product *= factor;
      sign *= (factor > 0) - (factor < 0);
      logarithm += std::log(std::fabs(factor));
    }
    buffers.at<T>(0)[i] = product;
    buffers.at<T>(1)[i] = sign;
    buffers.at<T>(2)[i] = logarithm;
  }
}

}  // namespace

WHITTLE_KERNEL(eliminate, WHITTLE_FLOATS, Eliminate<T>)
WHITTLE_KERNEL(factor_lu, WHITTLE_FLOATS, FactorLu<T>)
WHITTLE_KERNEL(determinant, WHITTLE_FLOATS, Determinant<T>)

}  // namespace whittle::kernels
