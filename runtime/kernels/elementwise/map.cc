#include "runtime/kernels/elementwise/map.h"

#include <cstring>

namespace whittle::kernels {
namespace {

// Elements that are not dense are gathered into blocks of this many.
constexpr int64_t kBlockSize = platform::ForStack(256, 8);

template <int Width>
void CopyEach(char* to, int64_t to_stride, const char* from,
              int64_t from_stride, int64_t count) {
#if defined(__clang__)
#pragma clang loop vectorize(disable) unroll(disable)
#endif
  for (int64_t i = 0; i < count; ++i)
    std::memcpy(to + i * to_stride, from + i * from_stride, Width);
}

[[gnu::noinline]] void CopyStrided(char* to, int64_t to_stride,
                                   const char* from, int64_t from_stride,
                                   int64_t count, int width) {
  if (to_stride == width && from_stride == width) {
    std::memmove(to, from, count * width);
  } else if (width == 4) {
    CopyEach<4>(to, to_stride, from, from_stride, count);
  } else if (width == 8) {
    CopyEach<8>(to, to_stride, from, from_stride, count);
  } else if (width == 2) {
    CopyEach<2>(to, to_stride, from, from_stride, count);
  } else {
    CopyEach<1>(to, to_stride, from, from_stride, count);
  }
}

// Runs a kernel along the innermost dimension.
class RowRunner {
 public:
  RowRunner(const MapParams& params, RunFunction run)
      : params_(params), run_(run) {}

  bool Run(char* const* rows) {
    const int64_t length = params_.sizes[0];
    for (int64_t start = 0; start < length; start += kBlockSize) {
      const int64_t count =
          length - start < kBlockSize ? length - start : kBlockSize;
      void* data[kMaxMapOperands];
#if defined(__clang__)
#pragma clang loop unroll(disable)
#endif
      for (int i = 0; i < params_.operand_count; ++i)
        data[i] = Dense(i, At(rows, i, start), count);
      if (!run_(count, data)) return false;
      if (data[0] == blocks_[0]) {
        const MapParams::Operand& out = params_.operands[0];
        CopyStrided(At(rows, 0, start), out.strides[0], blocks_[0],
                    out.element_size, count, out.element_size);
      }
    }
    return true;
  }

 private:
  char* At(char* const* rows, int index, int64_t start) const {
    return rows[index] + start * params_.operands[index].strides[0];
  }

  char* Dense(int index, char* first, int64_t count) {
    const int width = params_.operands[index].element_size;
    const int64_t stride = params_.operands[index].strides[0];
    if (stride == width) return first;
    // A broadcast element is spread over its block just once.
    if (index > 0 && gathered_[index] != first) {
      CopyStrided(blocks_[index], width, first, stride, count, width);
      if (stride == 0) gathered_[index] = first;
    }
    return blocks_[index];
  }

  const MapParams& params_;
  const RunFunction run_;
  const char* gathered_[kMaxMapOperands] = {};
  alignas(64) char blocks_[kMaxMapOperands][kBlockSize * 8];
};

}  // namespace

bool ForEachRun(const MapParams& params, Buffers buffers, RunFunction run) {
  const MapParams::Operand* const operands = params.operands;
  char* rows[kMaxMapOperands] = {};
#if defined(__clang__)
#pragma clang loop vectorize(disable) unroll(disable)
#endif
  for (int i = 0; i < params.operand_count; ++i) {
    rows[i] = buffers.at<char>(i);
    if (rows[i] == nullptr)
      rows[i] = reinterpret_cast<char*>(
          const_cast<unsigned char*>(operands[i].constant));
  }
  if (params.sizes[0] == 0) return true;
  RowRunner runner(params, run);
  int64_t position[kMaxRank] = {};
  while (true) {
    if (run == nullptr) {
      CopyStrided(rows[0], operands[0].strides[0], rows[1],
                  operands[1].strides[0], params.sizes[0],
                  operands[0].element_size);
    } else if (!runner.Run(rows)) {
      return false;
    }
    for (int dim = 1;; ++dim) {
      if (dim >= params.rank) return true;
      const bool wraps = position[dim] + 1 == params.sizes[dim];
      const int64_t steps = wraps ? -position[dim] : 1;
      position[dim] += steps;
#if defined(__clang__)
#pragma clang loop vectorize(disable) unroll(disable)
#endif
      for (int i = 0; i < params.operand_count; ++i)
        rows[i] += steps * operands[i].strides[dim];
      if (!wraps) break;
    }
  }
}

}  // namespace whittle::kernels
