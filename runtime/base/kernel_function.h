// How a kernel is found and called: all that core and the kernels know of each
// other.

#ifndef WHITTLE_RUNTIME_BASE_KERNEL_FUNCTION_H_
#define WHITTLE_RUNTIME_BASE_KERNEL_FUNCTION_H_

#include <cstdint>

#include "runtime/base/dtype.h"
#include "runtime/base/thread_pool.h"

namespace whittle {

inline constexpr int kMaxKernelBuffers = 16;

// What differs between two launches with the same parameters.
struct KernelArguments {
  // The first element of each output, then of each input. Null for one that is
  // absent.
  void* buffers[kMaxKernelBuffers];
  ThreadPool* threads;  // May be null.
};

// Returns false if the data is invalid, such as an index that is out of range.
using KernelFunction = bool (*)(const void* params,
                                const KernelArguments& arguments);

// A kernel's id is a hash of its name, with the low bits left for these.
inline constexpr uint32_t kKernelDTypeMask = 0x0F;
// One function serves every dtype.
inline constexpr uint32_t kKernelUntyped = 0x10;

// What the table of a runtime finds the kernel's function for `dtype` by.
constexpr uint32_t KernelKey(uint32_t id, DType dtype) {
  return (id & kKernelUntyped) != 0 ? id : id | static_cast<uint32_t>(dtype);
}

}  // namespace whittle

#endif  // WHITTLE_RUNTIME_BASE_KERNEL_FUNCTION_H_
