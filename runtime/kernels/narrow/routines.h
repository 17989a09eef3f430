// The inner loops that read narrow weights and compute in float32.

#ifndef WHITTLE_RUNTIME_KERNELS_NARROW_ROUTINES_H_
#define WHITTLE_RUNTIME_KERNELS_NARROW_ROUTINES_H_

#include <cstdint>

#include "runtime/kernels/narrow/weights.h"
#include "runtime/kernels/support/cpu.h"

namespace whittle::kernels {

// How many integers are summed before their scale is applied. It divides both
// the group and the stored depth.
constexpr int64_t RunOf(const NarrowShape& shape) {
  return Least(shape.group & -shape.group, kNarrowBlock);
}

// Gives the kPanelWidth products of one panel with a row. The row has the
// stored depth. For integers, the sum of each of its runs follows it.
using RowRoutine = void (*)(const NarrowPanel& panel, const float* row,
                            float* out);
// Gives one panel as float32 [depth, kPanelWidth].
using WidenRoutine = void (*)(const NarrowPanel& panel, float* out);

template <Narrow kForm, Cpu kCpu>
struct NarrowRoutines {
  static void MultiplyRow(const NarrowPanel& panel, const float* row,
                          float* out);
  static void Widen(const NarrowPanel& panel, float* out);
};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_NARROW_ROUTINES_H_
