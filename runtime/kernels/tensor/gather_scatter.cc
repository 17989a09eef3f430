#include "runtime/kernels/tensor/gather_scatter.h"

#include <cstring>
#include <type_traits>

#include "runtime/kernels/support/loops.h"

namespace whittle::kernels {
namespace {

// One operand along the innermost dimension.
struct Row {
  char* first;
  int64_t stride;

  template <typename T>
  T& at(int64_t index) const {
    return *reinterpret_cast<T*>(first + index * stride);
  }
};

using RowFunction = bool (*)(const MapParams& params, const Row* rows);

// Unlike ForEachRun, this hands over the operands where they lie.
[[gnu::noinline]] bool ForEachRow(const MapParams& params, Buffers buffers,
                                  RowFunction function) {
  if (params.sizes[0] == 0) return true;
  Row rows[kMaxMapOperands];
  WHITTLE_SCALAR_LOOP
  for (int i = 0; i < params.operand_count; ++i) {
    const MapParams::Operand& operand = params.operands[i];
    rows[i] = {buffers.at<char>(i), operand.strides[0]};
    if (rows[i].first == nullptr) {
      rows[i].first =
          reinterpret_cast<char*>(const_cast<unsigned char*>(operand.constant));
    }
  }
  int64_t position[kMaxRank] = {};
  while (function(params, rows)) {
    for (int dim = 1;; ++dim) {
      if (dim >= params.rank) return true;
      const bool wraps = position[dim] + 1 == params.sizes[dim];
      const int64_t steps = wraps ? -position[dim] : 1;
      position[dim] += steps;
      WHITTLE_SCALAR_LOOP
      for (int i = 0; i < params.operand_count; ++i)
        rows[i].first += steps * params.operands[i].strides[dim];
      if (!wraps) break;
    }
  }
  return false;
}

template <RowFunction Function>
bool ByRows(const MapParams& params, Buffers buffers) {
  return ForEachRow(params, buffers, Function);
}

bool IndexOffsetsRow(const MapParams& params, const Row* rows) {
  const bool wide = params.operands[1].element_size == 8;
  const int64_t lowest = rows[3].at<int64_t>(0);
  const int64_t size = rows[4].at<int64_t>(0);
  const int64_t stride = rows[5].at<int64_t>(0);
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < params.sizes[0]; ++i) {
    const int64_t index =
        wide ? rows[1].at<int64_t>(i) : rows[1].at<int32_t>(i);
    if (index < lowest || index >= size) return false;
    rows[0].at<int64_t>(i) =
        rows[2].at<int64_t>(i) + (index < 0 ? index + size : index) * stride;
  }
  return true;
}

int64_t Folded(int64_t position, int64_t size, Fold fold) {
  if (position >= 0 && position < size) return position;
  if (fold == Fold::kClamp || size == 1) return position < 0 ? 0 : size - 1;
  const int64_t period = fold == Fold::kWrap ? size : 2 * (size - 1);
  position %= period;
  if (position < 0) position += period;
  return position < size ? position : period - position;
}

void FoldOffsets(const FoldParams& params, Buffers buffers) {
  auto* out = buffers.at<int64_t>(0);
  const auto* const earlier = buffers.at<const int64_t>(1);
  for (int64_t row = 0; row < params.earlier_count; ++row) {
    WHITTLE_SCALAR_LOOP
    for (int64_t i = 0; i < params.length; ++i) {
      *out++ =
          earlier[row] + params.stride * Folded(params.start + i, params.size,
                                                static_cast<Fold>(params.fold));
    }
  }
}

template <bool Gathers, int Width>
void MoveEach(int64_t count, Row to, Row from, Row offsets) {
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < count; ++i) {
    const int64_t shift = offsets.at<int64_t>(i) * Width;
    std::memcpy(&to.at<char>(i) + (Gathers ? 0 : shift),
                &from.at<char>(i) + (Gathers ? shift : 0), Width);
  }
}

template <bool Gathers>
bool MoveRow(const MapParams& params, const Row* rows) {
  const int64_t count = params.sizes[0];
  const int width = params.operands[0].element_size;
  const Row to = rows[0];
  const Row from = rows[1];
  const Row offsets = rows[2];
  if (offsets.stride == 0 && to.stride == width && from.stride == width) {
    const int64_t shift = offsets.at<int64_t>(0) * width;
    std::memcpy(to.first + (Gathers ? 0 : shift),
                from.first + (Gathers ? shift : 0), count * width);
  } else if (width == 4) {
    MoveEach<Gathers, 4>(count, to, from, offsets);
  } else if (width == 8) {
    MoveEach<Gathers, 8>(count, to, from, offsets);
  } else if (width == 2) {
    MoveEach<Gathers, 2>(count, to, from, offsets);
  } else {
    MoveEach<Gathers, 1>(count, to, from, offsets);
  }
  return true;
}

template <typename T>
T Sum(T a, T b) {
  return static_cast<T>(a + b);
}

template <typename T>
T Product(T a, T b) {
  if constexpr (std::is_same_v<T, bool>) {
    return a && b;
  } else {
    return static_cast<T>(a * b);
  }
}

// NaN wins in both.
template <typename T>
T Least(T a, T b) {
  return b < a || b != b ? b : a;  // NOLINT(misc-redundant-expression)
}

template <typename T>
T Greatest(T a, T b) {
  return b > a || b != b ? b : a;  // NOLINT(misc-redundant-expression)
}

template <typename T, T (*Combine)(T, T)>
bool CombineRow(const MapParams& params, const Row* rows) {
  const int64_t count = params.sizes[0];
  const Row base = rows[0];
  const Row values = rows[1];
  const Row offsets = rows[2];
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < count; ++i) {
    T& place = (&base.at<T>(i))[offsets.at<int64_t>(i)];
    place = Combine(place, values.at<T>(i));
  }
  return true;
}

template <typename T>
T Mean(T sum, T count) {
  if constexpr (std::is_integral_v<T>) {
    // A count in a narrow dtype may have wrapped around.
    if (count <= 0) return sum;
    return static_cast<T>(sum / count - (sum % count < 0 ? 1 : 0));
  } else {
    return sum / count;
  }
}

void Coordinates(const CoordinatesParams& params, Buffers buffers) {
  auto* const out = buffers.at<int64_t>(0);
  const auto* mask = buffers.at<const uint8_t>(1);
  int64_t position[kMaxRank] = {};
  for (int64_t done = 0; done < params.found;) {
    if (*mask++ != 0) {
      WHITTLE_SCALAR_LOOP
      for (int64_t dim = 0; dim < params.rank; ++dim)
        out[dim * params.found + done] = position[dim];
      ++done;
    }
    for (int64_t dim = params.rank - 1;
         dim >= 0 && ++position[dim] == params.sizes[dim]; --dim) {
      position[dim] = 0;
    }
  }
}

bool RepeatIndices(const RepeatIndicesParams& params, Buffers buffers) {
  auto* out = buffers.at<int64_t>(0);
  const auto* const repeats = buffers.at<const int64_t>(1);
  int64_t left = params.total;
  for (int64_t i = 0; i < params.count; ++i) {
    const int64_t times = repeats[i];
    if (times < 0 || times > left) return false;
    left -= times;
    WHITTLE_SCALAR_LOOP
    for (int64_t done = 0; done < times; ++done) *out++ = i;
  }
  return left == 0;
}

}  // namespace

WHITTLE_KERNEL(index_offsets, WHITTLE_UNTYPED, ByRows<IndexOffsetsRow>)
WHITTLE_KERNEL(fold_offsets, WHITTLE_UNTYPED, FoldOffsets)
WHITTLE_KERNEL(gather, WHITTLE_UNTYPED, ByRows<MoveRow<true>>)
WHITTLE_KERNEL(scatter, WHITTLE_UNTYPED, ByRows<MoveRow<false>>)
WHITTLE_KERNEL(scatter_add, WHITTLE_NUMBERS_AND_BOOL,
               ByRows<CombineRow<T, Sum<T>>>)
WHITTLE_KERNEL(scatter_mul, WHITTLE_NUMBERS_AND_BOOL,
               ByRows<CombineRow<T, Product<T>>>)
WHITTLE_KERNEL(scatter_min, WHITTLE_NUMBERS_AND_BOOL,
               ByRows<CombineRow<T, Least<T>>>)
WHITTLE_KERNEL(scatter_max, WHITTLE_NUMBERS_AND_BOOL,
               ByRows<CombineRow<T, Greatest<T>>>)
WHITTLE_MAP_KERNEL(scatter_mean, WHITTLE_NUMBERS,
                   [](T sum, T count) -> T { return Mean(sum, count); })
WHITTLE_KERNEL(coordinates, WHITTLE_UNTYPED, Coordinates)
WHITTLE_KERNEL(repeat_indices, WHITTLE_UNTYPED, RepeatIndices)

}  // namespace whittle::kernels
