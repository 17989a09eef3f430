// Launches elementwise kernels, with broadcasting, casts and PyTorch's layouts.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_MAP_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_MAP_H_

#include <initializer_list>

#include "runtime/kernels/elementwise/map.h"
#include "runtime/ops/support/declaration.h"

namespace whittle::ops {

// A map kernel as an argument. It holds the id alone, so that the kernel's name
// stays out of the binary.
struct MapId {
  using Params = kernels::MapParams;
  // NOLINTNEXTLINE(google-explicit-constructor)
  consteval MapId(const kernels::MapKernel& kernel) : id(kernel.id) {}
  uint32_t id;
};

// Tensors and numbers.
using Operands = std::initializer_list<Value>;

struct MapOptions {
  bool gives_bool = false;
  // The first input is bool and stays so, whatever the dtype.
  bool first_is_mask = false;
  // This is the operator's result, so it may go straight to the destination of
  // an in-place or `out` form.
  bool is_result = false;
  const char* complaint = nullptr;
};

// Casts the inputs to `dtype`, broadcasts them and returns the kernel's output.
Tensor* Map(OperatorCall& call, MapId kernel, DType dtype, Operands inputs,
            MapOptions options = {});

// Returns Map's output as the operator's result.
void ReturnMap(OperatorCall& call, MapId kernel, DType dtype, Operands inputs,
               MapOptions options = {});

// The launch alone. Tensors must have the dtypes that the kernel reads, and
// must broadcast to `out`. Numbers are given as `dtype`.
void MapInto(OperatorCall& call, MapId kernel, DType dtype, Tensor* out,
             const Value* inputs, int count, const char* complaint = nullptr);

// Whether an input could change while `out` is written, element by element.
bool MayOverlap(const Tensor* out, const Tensor* input);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_MAP_H_
