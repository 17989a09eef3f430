#include "runtime/aot/support.h"

#include <cstring>

namespace whittle::aot {

bool Launch(KernelFunction kernel, const void* params,
            std::initializer_list<const void*> buffers) {
  KernelArguments arguments = {};
  void** next = arguments.buffers;
  for (const void* buffer : buffers) *next++ = const_cast<void*>(buffer);
  return kernel(params, arguments);
}

bool Launch(ThreadPool* threads, KernelFunction kernel, const void* params,
            std::initializer_list<const void*> buffers) {
  KernelArguments arguments = {{}, threads};
  void** next = arguments.buffers;
  for (const void* buffer : buffers) *next++ = const_cast<void*>(buffer);
  return kernel(params, arguments);
}

const char* CheckModelFile(const void* file, size_t size, const char* header,
                           size_t header_bytes, size_t file_bytes) {
  constexpr size_t kMagicBytes = sizeof("whittle compiled model") - 1;
  if (file == nullptr || size < kMagicBytes ||
      std::memcmp(file, header, kMagicBytes) != 0)
    return "this is not a compiled-model file";
  if (std::memcmp(file, header, size < header_bytes ? size : header_bytes) != 0)
    return "the file's token is not this code's; ship the two from one build";
  if (size != file_bytes)
    return "the compiled-model file has the wrong size; copy it again";
  if (reinterpret_cast<uintptr_t>(file) % alignof(double) != 0)
    return "the compiled-model file must be at a multiple of 8 bytes in memory";
  return nullptr;
}

}  // namespace whittle::aot
