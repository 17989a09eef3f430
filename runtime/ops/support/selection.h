// Elements picked by index tensors: what indexing, gathering, scattering and
// embedding share. Each function names the kernels that its callers declare.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_SELECTION_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_SELECTION_H_

#include "runtime/kernels/tensor/gather_scatter.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/map.h"

namespace whittle::ops {

// Places in a tensor, all inside it. See
// runtime/kernels/tensor/gather_scatter.h.
struct Selection {
  Tensor* base;     // Has the shape of the selection.
  Tensor* offsets;  // Broadcasts to that shape.
};

enum class Negatives : uint8_t { kRefused, kFromEnd };

// Checks the indices into dimension `dim`, and adds their offsets to `earlier`,
// a tensor or 0. kIndexOffsets.
Tensor* IndexOffsets(OperatorCall& call, Tensor* tensor, int dim, Tensor* index,
                     const Value& earlier, Negatives negatives);

// Whole slices: the dimensions of `index` take the place of `dim`.
// kIndexOffsets.
Selection SelectSlices(OperatorCall& call, Tensor* tensor, int dim,
                       Tensor* index, Negatives negatives);

// One element for each index, as in torch.gather. kIndexOffsets.
Selection SelectElements(OperatorCall& call, Tensor* tensor, int64_t dim,
                         Tensor* index);

// The selected elements as a new tensor, by default contiguous. kGather.
Tensor* Gathered(OperatorCall& call, const Selection& selection);
Tensor* Gathered(OperatorCall& call, const Selection& selection,
                 const Dims& strides);

// Writes or combines `values` into the selected places, by one of the scatter
// kernels. They are a number, or a tensor of the same dtype that broadcasts.
void ScatterInto(OperatorCall& call, MapId kernel, const Selection& selection,
                 const Value& values);

// What an operator that updates its first argument writes to: that tensor in
// the in-place form if it has the dtype, and otherwise a copy.
Tensor* UpdateTarget(OperatorCall& call, DType dtype, const Dims& strides);

// Where a bool or uint8 tensor is set, as int64 [rank, count]. kCoordinates,
// and reads_data.
Tensor* MaskCoordinates(OperatorCall& call, Tensor* mask);

// A new tensor whose position i along each dimension d shows position
// starts[d] + i of the source, folded into range. kFoldOffsets and kGather.
Tensor* Refolded(OperatorCall& call, Tensor* source, const Dims& starts,
                 kernels::Fold fold, const Dims& sizes, const Dims& strides);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_SELECTION_H_
