// PyTorch's type promotion.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_PROMOTION_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_PROMOTION_H_

#include <initializer_list>

#include "runtime/ops/support/declaration.h"

namespace whittle::ops {

// torch.promote_types.
DType PromoteTypes(DType a, DType b);

// torch.result_type, one operand at a time. A tensor with dimensions outranks
// a 0-d one, which outranks a number, unless the lower is of a higher category
// (bool, integer, floating).
class Promotion {
 public:
  enum class Rank : uint8_t { kNumber, kZeroDim, kDimensioned };

  void Add(DType dtype, Rank rank);
  // A tensor or a number. None is ignored.
  void Add(const Value& operand);
  DType result() const;

 private:
  DType dtypes_[3] = {};
  bool seen_[3] = {};
};

DType ResultType(std::initializer_list<Value> operands);

// What a number is as a tensor by default: bool, int64 or float32.
DType DTypeOfNumber(const Value& number);

// float32 unless the dtype is floating.
inline DType FloatingOrDefault(DType dtype) {
  return IsFloating(dtype) ? dtype : DType::kFloat32;
}

// The dtype that kernels compute in: float32 for the 16-bit floats.
inline DType ComputeType(DType dtype) {
  return Contains(kHalfDTypes, dtype) ? DType::kFloat32 : dtype;
}

// torch.can_cast: never to a lower category.
bool CanCast(DType from, DType to);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_PROMOTION_H_
