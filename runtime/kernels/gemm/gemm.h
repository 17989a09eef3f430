// The matrix product under linear, convolution, recurrent and attention layers:
//
//   C = clamp(A B + addend)
//
// A is read in place, at any strides. B is copied, one block at a time, into
// panels that are 16 columns wide on every CPU. So a convolution passes its
// weights as A and makes B's rows from the image as they are asked for. With
// few rows or one column, the product is made of dot products and nothing is
// copied.

#ifndef WHITTLE_RUNTIME_KERNELS_GEMM_GEMM_H_
#define WHITTLE_RUNTIME_KERNELS_GEMM_GEMM_H_

#include <cstdint>
#include <limits>

#include "runtime/kernels/support/cpu.h"
#include "runtime/kernels/support/inner_loops.h"

namespace whittle::kernels {

inline constexpr int64_t kPanelWidth = 16;
// A block of B stays in the second-level cache while all of A passes over it.
inline constexpr int64_t kBlockColumns = 256;
inline constexpr int64_t kBlockDepth = 256;

// Limits on a float32 result. NaN passes through.
struct OutputRange {
  float min = -std::numeric_limits<float>::infinity();
  float max = std::numeric_limits<float>::infinity();
};

template <typename T>
struct Matrix {
  const T* data;
  int64_t row_stride;
  int64_t column_stride;

  const T* at(int64_t row, int64_t column) const {
    return data + row * row_stride + column * column_stride;
  }
};

template <typename T>
struct Gemm {
  int64_t rows;
  int64_t columns;
  int64_t depth;
  Matrix<T> a;
  Matrix<T> b;
  // May have null data. Its column stride is 0 or 1.
  Matrix<T> addend;
  T* c;
  int64_t c_row_stride;
  T* scratch;  // GemmScratchSize elements.
  OutputRange range;
  // If it is set, this gives B: it writes `count` elements of one row, at most
  // kBlockColumns, from column `first` on.
  void (*read_b)(const Gemm& gemm, int64_t row, int64_t first, int64_t count,
                 T* out);
  const void* read_b_context;
  // Dot products start from the last column. Taking turns finds more of a B
  // that is used again and again still in the cache.
  bool backwards;
};

constexpr int64_t GemmScratchSize(int64_t columns, int64_t depth) {
  return DivideUp(Least(columns, kBlockColumns), kPanelWidth) * kPanelWidth *
         Least(depth, kBlockDepth);
}

template <Cpu kCpu>
void MultiplyFloats(const Gemm<float>& gemm);

// The plain form, for float64 and the integers.
template <typename T>
void MultiplyPlainly(const Gemm<T>& gemm) {
  for (int64_t row = 0; row < gemm.rows; ++row) {
    T* const out = gemm.c + row * gemm.c_row_stride;
    WHITTLE_SCALAR_LOOP
    for (int64_t i = 0; i < gemm.columns; ++i)
      out[i] = gemm.addend.data != nullptr ? *gemm.addend.at(row, i) : 0;
  }
  for (int64_t first = 0; first < gemm.columns; first += kBlockColumns) {
    const int64_t count = Least(kBlockColumns, gemm.columns - first);
    for (int64_t k = 0; k < gemm.depth; ++k) {
      T* const line = gemm.scratch;
      if (gemm.read_b != nullptr) {
        gemm.read_b(gemm, k, first, count, line);
      } else {
        WHITTLE_SCALAR_LOOP
        for (int64_t i = 0; i < count; ++i) line[i] = *gemm.b.at(k, first + i);
      }
      for (int64_t row = 0; row < gemm.rows; ++row) {
        const T factor = *gemm.a.at(row, k);
        T* const out = gemm.c + row * gemm.c_row_stride + first;
        WHITTLE_VECTOR_LOOP
        for (int64_t i = 0; i < count; ++i) out[i] += factor * line[i];
      }
    }
  }
}

template <typename T>
using MultiplyFunction = void (*)(const Gemm<T>& gemm);

template <typename T, Cpu kCpu>
inline constexpr MultiplyFunction<T> kMultiply = MultiplyPlainly<T>;
template <Cpu kCpu>
inline constexpr MultiplyFunction<float> kMultiply<float, kCpu> =
    // NOLINTNEXTLINE(google-readability-casting)
    MultiplyFloats<kCpu>;

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_GEMM_GEMM_H_
