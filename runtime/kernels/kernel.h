// A kernel is arithmetic on plain pointers: it writes to the caller's output,
// and has no allocation, state or strings.
//
// A header declares it, with the struct of its parameters:
//
//   inline constexpr Kernel<SoftmaxParams> kSoftmax{"softmax", kFloats};
//
// and a source defines one function for each dtype, here softmax_float32 and
// softmax_float64. Only the generated table refers to them.
//
//   WHITTLE_KERNEL(softmax, WHITTLE_FLOATS, Softmax<T>)

#ifndef WHITTLE_RUNTIME_KERNELS_KERNEL_H_
#define WHITTLE_RUNTIME_KERNELS_KERNEL_H_

#include <cstdint>

#include "runtime/kernels/thread_pool.h"

namespace whittle::kernels {

// Sets of dtypes: one bit at the number that PyTorch gives each.
inline constexpr uint32_t kIntegers = 0x1F;
inline constexpr uint32_t kFloat32 = 1U << 6;
inline constexpr uint32_t kFloats = kFloat32 | 1U << 7;
inline constexpr uint32_t kBool = 1U << 11;
inline constexpr uint32_t kHalves = 1U << 5 | 1U << 15;
inline constexpr uint32_t kNumbers = kIntegers | kFloats;
inline constexpr uint32_t kNumbersAndBool = kNumbers | kBool;
// The kernel only moves data, or fixes its own types, so one function serves
// all.
inline constexpr uint32_t kUntyped = 0;

enum class Chosen : uint8_t {
  kByArguments,
  // Another shape or layout could choose it, so it is kept even if it did not
  // run.
  kByShape,
};

struct KernelInfo {
  const char* name;
  uint32_t dtypes;
  Chosen chosen;
  bool has_element_function;  // Whether it is an ElementKernel.
  uint32_t id;
};

template <typename ParamsType>
struct Kernel : KernelInfo {
  using Params = ParamsType;

  consteval Kernel(const char* kernel_name, uint32_t kernel_dtypes,
                   Chosen how = Chosen::kByArguments)
      : KernelInfo{kernel_name, kernel_dtypes, how, false, 2166136261U} {
    // FNV-1a. The low bits are those of runtime/core/operator_table.h.
    for (; *kernel_name != '\0'; ++kernel_name)
      id = (id ^ static_cast<uint8_t>(*kernel_name)) * 16777619U;
    id = id << 5 | (dtypes == kUntyped ? 0x10 : 0);
  }
};

inline constexpr int kMaxBuffers = 16;

// The first element of each output, then of each input. Null for one that is
// absent.
class Buffers {
 public:
  explicit Buffers(void* const* pointers) : pointers_(pointers) {}
  template <typename T>
  T* at(int index) const {
    return static_cast<T*>(pointers_[index]);
  }
  ThreadPool* threads() const { return at<ThreadPool>(-1); }  // May be null.

 private:
  void* const* pointers_;
};

// A kernel's body returns void, or false if the data is invalid.
template <typename Params>
bool Invoke(bool (*body)(const Params&, Buffers), const void* params,
            void* const* buffers) {
  return body(*static_cast<const Params*>(params), Buffers(buffers));
}
template <typename Params>
bool Invoke(void (*body)(const Params&, Buffers), const void* params,
            void* const* buffers) {
  body(*static_cast<const Params*>(params), Buffers(buffers));
  return true;
}

}  // namespace whittle::kernels

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define WHITTLE_FLOAT32(X, ...) X(float32, float, __VA_ARGS__)
#define WHITTLE_FLOATS(X, ...) \
  WHITTLE_FLOAT32(X, __VA_ARGS__) X(float64, double, __VA_ARGS__)
#define WHITTLE_INTEGERS(X, ...) \
  X(uint8, uint8_t, __VA_ARGS__) \
  X(int8, int8_t, __VA_ARGS__)   \
  X(int16, int16_t, __VA_ARGS__) \
  X(int32, int32_t, __VA_ARGS__) X(int64, int64_t, __VA_ARGS__)
#define WHITTLE_BOOL(X, ...) X(bool, bool, __VA_ARGS__)
#define WHITTLE_NUMBERS(X, ...) \
  WHITTLE_INTEGERS(X, __VA_ARGS__) WHITTLE_FLOATS(X, __VA_ARGS__)
#define WHITTLE_NUMBERS_AND_BOOL(X, ...) \
  WHITTLE_NUMBERS(X, __VA_ARGS__) WHITTLE_BOOL(X, __VA_ARGS__)
#define WHITTLE_UNTYPED(X, ...) X(any, void, __VA_ARGS__)

// Defines NAME_DTYPE for each dtype of TYPES. The last argument names the body,
// and may use T for the element type.
#define WHITTLE_KERNEL(name, TYPES, ...) \
  TYPES(WHITTLE_KERNEL_FOR, name, __VA_ARGS__)
#define WHITTLE_KERNEL_FOR(dtype, type, name, ...)                   \
  bool name##_##dtype(const void* params, void* const* buffers) {    \
    using T [[maybe_unused]] = type;                                 \
    return ::whittle::kernels::Invoke(__VA_ARGS__, params, buffers); \
  }
// NOLINTEND(bugprone-macro-parentheses)

#endif  // WHITTLE_RUNTIME_KERNELS_KERNEL_H_
