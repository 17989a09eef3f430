// The functions of every ElementKernel, which generated loops call.

#ifndef WHITTLE_RUNTIME_AOT_ELEMENTS_H_
#define WHITTLE_RUNTIME_AOT_ELEMENTS_H_

#include "runtime/kernels/elementwise/activations.h"
#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/elementwise/binary.h"
#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/elementwise/comparisons.h"
#include "runtime/kernels/elementwise/fused.h"
#include "runtime/kernels/elementwise/logic.h"
#include "runtime/kernels/elementwise/unary.h"
#include "runtime/kernels/elementwise/where_clamp.h"

#endif  // WHITTLE_RUNTIME_AOT_ELEMENTS_H_
