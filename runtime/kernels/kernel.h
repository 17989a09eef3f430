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

#include "runtime/base/dtype_set.h"
#include "runtime/base/kernel_function.h"
#include "runtime/base/rank.h"
#include "runtime/platform/system.h"

namespace whittle::kernels {

// The dtypes that kernels are defined for, named as the macros below are.
inline constexpr DTypeSet kIntegers = kIntegerDTypes;
inline constexpr DTypeSet kUInt8 = SetOf(DType::kUInt8);
inline constexpr DTypeSet kInt64 = SetOf(DType::kInt64);
inline constexpr DTypeSet kFloat32 = SetOf(DType::kFloat32);
inline constexpr DTypeSet kFloats = kFloat32 | SetOf(DType::kFloat64);
inline constexpr DTypeSet kBool = SetOf(DType::kBool);
inline constexpr DTypeSet kHalves = kHalfDTypes;
inline constexpr DTypeSet kNumbers = kIntegers | kFloats;
inline constexpr DTypeSet kNumbersAndBool = kNumbers | kBool;
// The kernel only moves data, or fixes its own types, so one function serves
// all.
inline constexpr DTypeSet kUntyped = 0;

enum class Chosen : uint8_t {
  kByArguments,
  // Another shape or layout could choose it, so it is kept even if it did not
  // run.
  kByShape,
};

struct KernelInfo {
  const char* name;
  DTypeSet dtypes;
  Chosen chosen;
  bool has_element_function;  // Whether it is an ElementKernel.
  uint32_t id;
};

template <typename ParamsType>
struct Kernel : KernelInfo {
  using Params = ParamsType;

  consteval Kernel(const char* kernel_name, DTypeSet kernel_dtypes,
                   Chosen how = Chosen::kByArguments)
      : KernelInfo{kernel_name, kernel_dtypes, how, false, 2166136261U} {
    // FNV-1a, above the bits that KernelKey uses.
    for (; *kernel_name != '\0'; ++kernel_name)
      id = (id ^ static_cast<uint8_t>(*kernel_name)) * 16777619U;
    id = id << 5 | (dtypes == kUntyped ? kKernelUntyped : 0);
  }
};

// A kernel's arguments, as its body sees them.
class Buffers {
 public:
  Buffers() = default;
  explicit Buffers(const KernelArguments& arguments) : arguments_(&arguments) {}

  // The first element of each output, then of each input. Null for one that is
  // absent.
  template <typename T>
  T* at(int index) const {
    return static_cast<T*>(arguments_->buffers[index]);
  }
  ThreadPool* threads() const { return arguments_->threads; }  // May be null.

 private:
  const KernelArguments* arguments_ = nullptr;
};

// A kernel's body returns void, or false if the data is invalid.
template <typename Params>
bool Invoke(bool (*body)(const Params&, Buffers), const void* params,
            const KernelArguments& arguments) {
  return body(*static_cast<const Params*>(params), Buffers(arguments));
}
template <typename Params>
bool Invoke(void (*body)(const Params&, Buffers), const void* params,
            const KernelArguments& arguments) {
  body(*static_cast<const Params*>(params), Buffers(arguments));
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
#define WHITTLE_UINT8(X, ...) X(uint8, uint8_t, __VA_ARGS__)
#define WHITTLE_INT64(X, ...) X(int64, int64_t, __VA_ARGS__)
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
#define WHITTLE_KERNEL_FOR(dtype, type, name, ...)                            \
  bool name##_##dtype(const void* params, const KernelArguments& arguments) { \
    using T [[maybe_unused]] = type;                                          \
    return ::whittle::kernels::Invoke(__VA_ARGS__, params, arguments);        \
  }
// NOLINTEND(bugprone-macro-parentheses)

#endif  // WHITTLE_RUNTIME_KERNELS_KERNEL_H_
