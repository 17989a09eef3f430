#include "runtime/kernels/conv/window.h"

#include "runtime/kernels/support/inner_loops.h"

namespace whittle::kernels {

IndexRange IndicesInside(int64_t start, int64_t step, int64_t count,
                         int64_t size) {
  const int64_t begin = start < 0 ? Least(DivideUp(-start, step), count) : 0;
  if (start + (count - 1) * step < size) return {begin, count};
  return {begin, Greatest(begin, DivideUp(size - start, step))};
}

}  // namespace whittle::kernels
