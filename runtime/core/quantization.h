// A quantized tensor is an integer tensor that also says what its elements
// stand for: (element - zero_point) * scale.

#ifndef WHITTLE_RUNTIME_CORE_QUANTIZATION_H_
#define WHITTLE_RUNTIME_CORE_QUANTIZATION_H_

#include <cstdint>

#include "runtime/base/dtype.h"
#include "runtime/core/operator_table.h"
#include "runtime/core/value.h"

namespace whittle::core {

class Observer;

// The numbers are PyTorch's ScalarTypes, as models observe them.
enum class QuantizedType : uint8_t {
  kNone = 0,
  kInt8 = 12,
  kUInt8 = 13,
  kInt32 = 14,
  // Only an embedding table. Its tensor has one uint8 for each two columns.
  kUInt4x2 = 16,
};

// The dtype of such a tensor's elements.
constexpr DType IntegerDType(QuantizedType type) {
  if (type == QuantizedType::kInt8) return DType::kInt8;
  return type == QuantizedType::kInt32 ? DType::kInt32 : DType::kUInt8;
}

struct Quantization {
  double scale;
  int32_t zero_point;
  QuantizedType type;
  // Null, unless each index along one axis has its own scale and zero point.
  // Then it is the tuple that PyTorch saves: an item that is not used, two
  // dense vectors (float64 and int64, or both float32) and the axis.
  Sequence* channels;
};

// All that the loader and the interpreter do for quantized tensors, and for
// complex ones. Only the table of a runtime that has them refers to these.
struct QuantizationHooks {
  // What a pickle means by a call that the loader cannot make itself. `maker`
  // is the function, or the class of a tensor's storage, or null for a
  // quantized tensor. Gives None without failing if it does not know it either.
  Value (*rebuild)(const char* maker, const Value& args, RunContext& context);
  // Calls the entry's function, adapting or refusing quantized arguments.
  void (*run)(OperatorCall& call, const OperatorEntry& entry, Value* args,
              Value* results);
  // Dequantizes the tensors in a method's result.
  void (*finish)(const Runtime& runtime, Value& result, Observer* observer,
                 RunContext& context);
};

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_QUANTIZATION_H_
