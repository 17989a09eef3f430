#ifndef WHITTLE_RUNTIME_CORE_TENSOR_H_
#define WHITTLE_RUNTIME_CORE_TENSOR_H_

#include <cstdint>

#include "runtime/base/dtype.h"
#include "runtime/core/dims.h"
#include "runtime/core/quantization.h"
#include "runtime/core/run_context.h"
#include "runtime/core/value.h"

namespace whittle::core {

inline constexpr int64_t kAlignment = 64;

// The bytes that a tensor and its views share.
struct Storage : Cell {
  char* data;
  int64_t size;
  // Weights are used in place in the model file, which is never written: such
  // a storage moves to the heap when an operator first writes to it.
  bool read_only;
  int32_t plan_index;  // With `planner`, for its `release`.
  void* planner;

  // What keeps `data` alive. All are null for the caller's buffer.
  void* allocation;
  Cell* owner;
  void (*release)(Storage*);
};

// A strided view of a storage. Every element is inside the storage.
struct Tensor : Cell {
  Storage* storage;
  int64_t offset;  // In elements, like the strides.
  Dims sizes;
  Dims strides;
  DType dtype;
  Quantization quantization;  // Zeroed in a new tensor or view.

  bool is_quantized() const {
    return quantization.type != QuantizedType::kNone;
  }
  // The number of the dtype that a model sees.
  int scalar_type() const {
    return is_quantized() ? static_cast<int>(quantization.type)
                          : static_cast<int>(dtype);
  }
  int rank() const { return sizes.rank(); }
  int64_t numel() const { return sizes.Product(); }
  // The first element. Operators use OperatorCall::Read instead.
  char* data() const;
};

char* AlignUp(void* address);
// These return false for lack of memory.
bool AllocateData(Storage& storage, Pool* pool);
bool MoveToHeap(Storage& storage);

// The New functions return None after failing `context`.

// Uninitialised and aligned for any SIMD load.
Value NewStorage(int64_t size, RunContext& context);
// Read-only bytes that `owner`, if it is not null, keeps alive.
Value NewBorrowedStorage(const void* data, int64_t size, Cell* owner,
                         RunContext& context);
// Gives a read-only storage its own aligned copy of the bytes.
bool MakeWritable(Storage* storage, RunContext& context);

// With null `storage`, allocates one that just fits.
Value NewTensor(Storage* storage, DType dtype, const Dims& sizes,
                const Dims& strides, int64_t offset, RunContext& context);
Value NewContiguousTensor(DType dtype, const Dims& sizes, RunContext& context);

// As in PyTorch, the strides of dimensions of size 1 and of empty tensors do
// not matter.
bool IsContiguous(const Tensor* tensor);

// The offset from the first element, in elements, of the one that is number
// `index` in row-major order.
int64_t OffsetOfElement(const Tensor* tensor, int64_t index);

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_TENSOR_H_
