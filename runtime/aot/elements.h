// The elementwise kernels as functions of single elements, so that generated
// code can put several in one loop: add_float32 becomes
// kernels::add_float32_element::kOf. It reads their sources under other macros,
// so there is one definition of each.

#include "runtime/kernels/elementwise/map.h"

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-suspicious-include)
#ifndef WHITTLE_ON_ELEMENT
#define WHITTLE_ON_ELEMENT(symbol)
#endif
#undef WHITTLE_KERNEL_FOR
#define WHITTLE_KERNEL_FOR(...)
#undef WHITTLE_MAP_KERNEL_FOR
#define WHITTLE_MAP_KERNEL_FOR(dtype, type, name, ...) \
  namespace name##_##dtype##_element {                 \
    using T [[maybe_unused]] = type;                   \
    [[maybe_unused]] constexpr auto kOf = __VA_ARGS__; \
    WHITTLE_ON_ELEMENT(#name "_" #dtype)               \
  }

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wunneeded-internal-declaration"
#include "runtime/kernels/elementwise/activations.cc"
#include "runtime/kernels/elementwise/arithmetic.cc"
#include "runtime/kernels/elementwise/binary.cc"
#include "runtime/kernels/elementwise/cast.cc"
#include "runtime/kernels/elementwise/comparisons.cc"
#include "runtime/kernels/elementwise/fused.cc"
#include "runtime/kernels/elementwise/logic.cc"
#include "runtime/kernels/elementwise/unary.cc"
#include "runtime/kernels/elementwise/where_clamp.cc"
#pragma GCC diagnostic pop
// NOLINTEND(bugprone-macro-parentheses, bugprone-suspicious-include)
