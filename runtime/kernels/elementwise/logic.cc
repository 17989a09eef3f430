#include "runtime/kernels/elementwise/logic.h"

namespace whittle::kernels {
namespace {

// As in PyTorch, a negative count does too.
template <typename T>
bool ShiftsAllOut(T count) {
  return static_cast<uint64_t>(count) >= 8 * sizeof(T);
}

}  // namespace

WHITTLE_MAP_KERNEL(logical_not, WHITTLE_BOOL, [](uint8_t x) { return x == 0; })
WHITTLE_MAP_KERNEL(logical_and, WHITTLE_BOOL,
                   [](uint8_t a, uint8_t b) { return a != 0 && b != 0; })
WHITTLE_MAP_KERNEL(logical_or, WHITTLE_BOOL,
                   [](uint8_t a, uint8_t b) { return (a | b) != 0; })
WHITTLE_MAP_KERNEL(logical_xor, WHITTLE_BOOL,
                   [](uint8_t a, uint8_t b) { return (a != 0) != (b != 0); })
WHITTLE_MAP_KERNEL(bitwise_not, WHITTLE_INTEGERS, [](T x) -> T { return ~x; })
WHITTLE_MAP_KERNEL(bitwise_not, WHITTLE_BOOL, [](uint8_t x) { return x == 0; })
WHITTLE_MAP_KERNEL(bitwise_and, WHITTLE_INTEGERS,
                   [](T a, T b) -> T { return a & b; })
WHITTLE_MAP_KERNEL(bitwise_and, WHITTLE_BOOL,
                   [](uint8_t a, uint8_t b) { return (a & b) != 0; })
WHITTLE_MAP_KERNEL(bitwise_or, WHITTLE_INTEGERS,
                   [](T a, T b) -> T { return a | b; })
WHITTLE_MAP_KERNEL(bitwise_or, WHITTLE_BOOL,
                   [](uint8_t a, uint8_t b) { return (a | b) != 0; })
WHITTLE_MAP_KERNEL(bitwise_xor, WHITTLE_INTEGERS,
                   [](T a, T b) -> T { return a ^ b; })
WHITTLE_MAP_KERNEL(bitwise_xor, WHITTLE_BOOL,
                   [](uint8_t a, uint8_t b) { return (a ^ b) != 0; })
WHITTLE_MAP_KERNEL(shift_left, WHITTLE_INTEGERS, [](T a, T b) -> T {
  return ShiftsAllOut(b) ? 0 : static_cast<uint64_t>(a) << b;
})
WHITTLE_MAP_KERNEL(shift_right, WHITTLE_INTEGERS, [](T a, T b) -> T {
  return static_cast<int64_t>(a) >> (ShiftsAllOut(b) ? 63 : b);
})

}  // namespace whittle::kernels
