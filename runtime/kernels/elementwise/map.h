// Elementwise kernels. One shared loop walks the broadcast, strided operands
// and hands each kernel dense runs, so a kernel is just one short loop:
//
//   WHITTLE_MAP_KERNEL(mul, WHITTLE_NUMBERS, [](T a, T b) -> T { return a * b;
//   })

#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_MAP_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_MAP_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "runtime/kernels/kernel.h"
#include "runtime/kernels/support/loops.h"
#include "runtime/kernels/support/vectorised.h"

namespace whittle::kernels {

inline constexpr int kMaxLoopRank = 8;
inline constexpr int kMaxMapOperands = 6;  // The output and the inputs.

struct MapParams {
  struct Operand {
    int64_t strides[kMaxLoopRank];  // In bytes.
    // The one element of an input whose buffer is null.
    alignas(8) unsigned char constant[8];
    int element_size;
  };

  int rank;  // At least 1. Dimension 0 is the innermost.
  int operand_count;
  int64_t sizes[kMaxLoopRank];
  Operand operands[kMaxMapOperands];
};

using MapKernel = Kernel<MapParams>;

// Computes `count` elements; `data` points into the output, then each input.
using RunFunction = bool (*)(int64_t count, void* const* data);

// Calls `run` on all elements. Without one, copies the input to the output.
bool ForEachRun(const MapParams& params, Buffers buffers, RunFunction run);

// What a function returns if it can find its arguments invalid.
template <typename T>
struct Checked {
  T value;
  bool valid;
};

namespace internal {

template <typename T>
bool Store(T result, void* out, int64_t index) {
  static_cast<T*>(out)[index] = result;
  return true;
}

template <typename T>
bool Store(Checked<T> result, void* out, int64_t index) {
  static_cast<T*>(out)[index] = result.value;
  return result.valid;
}

template <typename Function, typename Indices, typename... Inputs>
struct MapLoop;

template <typename Function, size_t... Index, typename... Inputs>
struct MapLoop<Function, std::index_sequence<Index...>, Inputs...> {
  [[gnu::always_inline, gnu::flatten]] static bool Run(int64_t count,
                                                       void* const* data) {
    void* const out = data[0];
    const void* const inputs[] = {data[Index + 1]...};
    bool valid = true;
    // The output is an input itself or apart from them all.
    WHITTLE_VECTOR_LOOP
    for (int64_t i = 0; i < count; ++i) {
      valid &= Store(
          Function()(static_cast<const Inputs*>(inputs[Index])[i]...), out, i);
    }
    return valid;
  }
};

template <typename Function, typename Result, typename... Inputs>
RunFunction RunOf(Result (Function::*)(Inputs...) const) {
  using Loop = MapLoop<Function, std::index_sequence_for<Inputs...>, Inputs...>;
  constexpr bool kHot =
      std::is_same_v<Result, float> && (std::is_same_v<Inputs, float> || ...);
  return Vectorised<kHot, Loop::Run, int64_t, void* const*>;
}

template <typename Function>
bool Map(Function, const void* params, void* const* buffers) {
  return ForEachRun(*static_cast<const MapParams*>(params), Buffers(buffers),
                    RunOf(&Function::operator()));
}

}  // namespace internal
}  // namespace whittle::kernels

// Like WHITTLE_KERNEL. The last argument is a lambda from one element of each
// input to the output's, whose types must be exactly those of the tensors.
#define WHITTLE_MAP_KERNEL(name, TYPES, ...) \
  TYPES(WHITTLE_MAP_KERNEL_FOR, name, __VA_ARGS__)
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define WHITTLE_MAP_KERNEL_FOR(dtype, type, name, ...)                      \
  bool name##_##dtype(const void* params, void* const* buffers) {           \
    using T [[maybe_unused]] = type;                                        \
    return ::whittle::kernels::internal::Map(__VA_ARGS__, params, buffers); \
  }
// NOLINTEND(bugprone-macro-parentheses)

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_MAP_H_
