// Elementwise kernels. One shared loop walks the broadcast, strided operands
// and hands each kernel dense runs, so a kernel is just a function of single
// elements. A header declares the kernel and defines that function:
//
//   inline constexpr ElementKernel kCube{"cube", kNumbers};
//
//   namespace element {
//   template <typename T>
//   T Cube(T x) { return x * x * x; }
//   }
//
// and its source defines the kernel for each dtype, with element_kernel.h:
//
//   WHITTLE_ELEMENT_KERNEL(cube, WHITTLE_NUMBERS, Cube)

#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_MAP_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_MAP_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "runtime/kernels/kernel.h"
#include "runtime/kernels/support/loops.h"

namespace whittle::kernels {

inline constexpr int kMaxMapOperands = 6;  // The output and the inputs.

struct MapParams {
  struct Operand {
    int64_t strides[kMaxRank];  // In bytes.
    // The one element of an input whose buffer is null.
    alignas(8) unsigned char constant[8];
    int element_size;
  };

  int rank;  // At least 1. Dimension 0 is the innermost.
  int operand_count;
  int64_t sizes[kMaxRank];
  Operand operands[kMaxMapOperands];
};

using MapKernel = Kernel<MapParams>;

// A kernel whose function is in the namespace `element`, under the kernel's
// name in CamelCase. runtime/aot/elements.h must include its header: compiled
// models call the function directly, to put several kernels in one loop.
struct ElementKernel : MapKernel {
  consteval ElementKernel(const char* kernel_name, uint32_t kernel_dtypes)
      : MapKernel(kernel_name, kernel_dtypes) {
    has_element_function = true;
  }
};

// An input's element. A bool is read as a byte, which may hold any value.
template <typename T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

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

template <typename Function, typename Base, typename Result, typename... Inputs>
consteval RunFunction LoopOf(Result (Base::*)(Inputs...) const) {
  return MapLoop<Function, std::index_sequence_for<Inputs...>, Inputs...>::Run;
}

template <typename Function>
inline constexpr RunFunction kLoopOf = LoopOf<Function>(&Function::operator());

template <typename Function>
bool Map(Function, const void* params, const KernelArguments& arguments) {
  return ForEachRun(*static_cast<const MapParams*>(params), Buffers(arguments),
                    kLoopOf<Function>);
}

}  // namespace internal
}  // namespace whittle::kernels

// Like WHITTLE_KERNEL, for a plain MapKernel. The last argument is a lambda
// from one element of each input to the output's, whose types must be exactly
// those of the tensors.
#define WHITTLE_MAP_KERNEL(name, TYPES, ...) \
  TYPES(WHITTLE_MAP_KERNEL_FOR, name, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define WHITTLE_MAP_KERNEL_FOR(dtype, type, name, ...)                        \
  bool name##_##dtype(const void* params, const KernelArguments& arguments) { \
    using T [[maybe_unused]] = type;                                          \
    return ::whittle::kernels::internal::Map(__VA_ARGS__, params, arguments); \
  }
// NOLINTEND(bugprone-macro-parentheses)

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_MAP_H_
