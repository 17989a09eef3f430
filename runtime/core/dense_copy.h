#ifndef WHITTLE_RUNTIME_CORE_DENSE_COPY_H_
#define WHITTLE_RUNTIME_CORE_DENSE_COPY_H_

#include "runtime/core/run_context.h"
#include "runtime/core/value.h"

namespace whittle::core {

// Copies lists, tuples and dicts, and gives each tensor in them row-major
// strides. Elements that are in that order already are shared, not copied.
Value DenseCopy(const Value& value, RunContext& context);
Value DenseTensor(const Tensor* tensor, RunContext& context);

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_DENSE_COPY_H_
