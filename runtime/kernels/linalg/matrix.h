// What the kernels that factorize small matrices share. Their buffers are
// batches of dense, column-major matrices, as LAPACK's are.

#ifndef WHITTLE_RUNTIME_KERNELS_LINALG_MATRIX_H_
#define WHITTLE_RUNTIME_KERNELS_LINALG_MATRIX_H_

#include <cmath>
#include <cstdint>
#include <utility>

#include "runtime/kernels/kernel.h"
#include "runtime/kernels/support/loops.h"

namespace whittle::kernels {

// Those of the first matrices that a kernel's comment names. They are not
// empty, unless there are none.
struct MatrixSizes {
  int64_t matrices;
  int64_t rows;
  int64_t columns;
};

// A view, so that one routine also serves the transposed and mirrored cases.
template <typename T>
struct MatrixView {
  // Matrix number `index` of a batch.
  static MatrixView At(T* batch, int64_t index, int64_t rows, int64_t columns) {
    return {batch + index * rows * columns, rows, columns, 1, rows};
  }
  static MatrixView At(T* batch, int64_t index, const MatrixSizes& sizes) {
    return At(batch, index, sizes.rows, sizes.columns);
  }

  T& operator()(int64_t row, int64_t column) const {
    return data[row * row_step + column * column_step];
  }
  MatrixView Transposed() const {
    return {data, columns, rows, column_step, row_step};
  }
  // With the last row and the last column first.
  MatrixView Mirrored() const {
    return {&(*this)(rows - 1, columns - 1), rows, columns, -row_step,
            -column_step};
  }
  // The block that begins at that element.
  MatrixView From(int64_t row, int64_t column) const {
    return {data + row * row_step + column * column_step, rows - row,
            columns - column, row_step, column_step};
  }
  MatrixView FirstRows(int64_t count) const {
    return {data, count, columns, row_step, column_step};
  }

  template <typename Function>
  void ForEach(Function function) const {
    WHITTLE_SCALAR_LOOP
    for (int64_t column = 0; column < columns; ++column) {
      WHITTLE_SCALAR_LOOP
      for (int64_t row = 0; row < rows; ++row)
        function((*this)(row, column), row, column);
    }
  }

  T* data;
  int64_t rows;
  int64_t columns;
  int64_t row_step;
  int64_t column_step;
};

template <typename T>
[[gnu::noinline]] void SwapColumns(const MatrixView<T>& matrix, int64_t a,
                                   int64_t b) {
  WHITTLE_SCALAR_LOOP
  for (int64_t row = 0; row < matrix.rows; ++row)
    std::swap(matrix(row, a), matrix(row, b));
}

// Finds the Householder reflection I - tau v v' that clears the first column
// below its top, with LAPACK's choice of sign. Leaves the new top there, and v
// below it without its leading 1. Returns tau.
template <typename T>
[[gnu::noinline]] T MakeReflector(const MatrixView<T>& x) {
  double rest = 0;
  WHITTLE_SCALAR_LOOP
  for (int64_t row = 1; row < x.rows; ++row) rest = std::hypot(rest, x(row, 0));
  if (rest == 0) return 0;
  const double top = x(0, 0);
  const double new_top = -std::copysign(std::hypot(top, rest), top);
  WHITTLE_SCALAR_LOOP
  for (int64_t row = 1; row < x.rows; ++row) x(row, 0) /= top - new_top;
  x(0, 0) = new_top;
  return (new_top - top) / new_top;
}

// Applies such a reflection to the first `v.rows` rows of `target`.
template <typename T>
[[gnu::noinline]] void Reflect(const MatrixView<T>& v, T tau,
                               const MatrixView<T>& target) {
  for (int64_t column = 0; tau != 0 && column < target.columns; ++column) {
    double sum = target(0, column);
    WHITTLE_SCALAR_LOOP
    for (int64_t row = 1; row < v.rows; ++row)
      sum += static_cast<double>(v(row, 0)) * target(row, column);
    sum *= tau;
    target(0, column) -= sum;
    WHITTLE_SCALAR_LOOP
    for (int64_t row = 1; row < v.rows; ++row)
      target(row, column) -= sum * v(row, 0);
  }
}

// Clears the first column below its top by reflecting the whole matrix.
template <typename T>
[[gnu::noinline]] T ClearColumn(const MatrixView<T>& matrix) {
  const T tau = MakeReflector(matrix);
  Reflect(matrix, tau, matrix.From(0, 1));
  return tau;
}

// Multiplies `target` from the left by the product of `count` reflections, or
// by its transpose. Their vectors lie below the diagonal.
template <typename T>
[[gnu::noinline]] void ReflectAll(const MatrixView<T>& vectors, const T* taus,
                                  int64_t count, const MatrixView<T>& target,
                                  bool transposed = false) {
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < count; ++i) {
    const int64_t k = transposed ? i : count - 1 - i;
    Reflect(vectors.From(k, k), taus[k], target.From(k, 0));
  }
}

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_LINALG_MATRIX_H_
