// Write an operator of your own, in the srcs of a custom_op_library.
// docs/custom-operators.md is the manual, and runtime/custom/call.h declares
// CustomCall and CustomBuffers.
//
//   struct Scale {
//     static constexpr char kSchema[] =
//         "my::scale(Tensor x, float by) -> Tensor";
//     static constexpr whittle::DType kDTypes[] = {whittle::DType::kFloat32};
//
//     void Prepare(whittle::CustomCall& call) {
//       const whittle::CustomArgument x = call.argument(0);
//       count = x.element_count;
//       by = call.argument(1).real;
//       call.AddOutput(x.shape, x.rank);
//     }
//
//     template <typename T>
//     void Run(whittle::CustomBuffers buffers) const {
//       for (int64_t i = 0; i < count; ++i)
//         buffers.output<T>(0)[i] = buffers.input<T>(0)[i] * by;
//     }
//
//     int64_t count;
//     double by;
//   };
//   WHITTLE_CUSTOM_OP(Scale)
//
// Prepare sees shapes and no elements. The members are all that it hands to
// Run: at most 256 bytes of plain data, without pointers, since Run may be
// called much later and in another program. T is the element type of the first
// tensor argument. Run returns void, or false if the elements are invalid.

#ifndef WHITTLE_RUNTIME_CUSTOM_OP_H_
#define WHITTLE_RUNTIME_CUSTOM_OP_H_

#include "runtime/custom/binding.h"  // IWYU pragma: export
#include "runtime/custom/call.h"     // IWYU pragma: export

// Write it at global scope, after the struct. `Op` is the struct's plain name,
// which no other custom operator of the program may have.
#define WHITTLE_CUSTOM_OP(Op) WHITTLE_INTERNAL_CUSTOM_OP(Op)

#endif  // WHITTLE_RUNTIME_CUSTOM_OP_H_
