#include "runtime/kernels/tensor/enumerations.h"

#include "runtime/kernels/support/loops.h"

namespace whittle::kernels {
namespace {

void FirstNonzero(const FirstNonzeroParams& p, Buffers buffers) {
  for (int64_t i = 0, found = 0; i < p.elements && found < p.limit; ++i) {
    if (buffers.at<const uint8_t>(1)[i] == 0) continue;
    WHITTLE_SCALAR_LOOP
    for (int64_t dim = p.rank - 1, rest = i; dim >= 0; rest /= p.sizes[dim--])
      buffers.at<int64_t>(0)[found * p.rank + dim] = rest % p.sizes[dim];
    ++found;
  }
}

// Each row raises the last place of the one before that has room, and starts
// the later places afresh.
void Combinations(const CombinationParams& p, Buffers buffers) {
  auto* row = buffers.at<int64_t>(0);
  for (int64_t i = 0; i < p.count; ++i, row += p.length) {
    int64_t raised = i == 0 ? 0 : p.length - 1;
    while (raised > 0 && row[raised - p.length] ==
                             p.choices - 1 - (p.length - 1 - raised) * p.gap)
      --raised;
    const int64_t start = i == 0 ? 0 : row[raised - p.length] + 1;
    WHITTLE_SCALAR_LOOP
    for (int64_t k = 0; k < p.length; ++k)
      row[k] = k < raised ? row[k - p.length] : start + (k - raised) * p.gap;
  }
}

}  // namespace

WHITTLE_KERNEL(first_nonzero, WHITTLE_UNTYPED, FirstNonzero)
WHITTLE_KERNEL(combinations, WHITTLE_UNTYPED, Combinations)

}  // namespace whittle::kernels
