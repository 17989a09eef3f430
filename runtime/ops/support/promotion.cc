#include "runtime/ops/support/promotion.h"

namespace whittle::ops {
namespace {

int Category(DType dtype) {
  if (IsFloating(dtype)) return 2;
  return dtype == DType::kBool ? 0 : 1;
}

}  // namespace

DType PromoteTypes(DType a, DType b) {
  if (a == b) return a;
  if (Category(a) != Category(b)) return Category(a) > Category(b) ? a : b;
  if (ElementSize(a) != ElementSize(b))
    return ElementSize(a) > ElementSize(b) ? a : b;
  // Neither of uint8 and int8, or of the two 16-bit floats, holds the other.
  return IsFloating(a) ? DType::kFloat32 : DType::kInt16;
}

void Promotion::Add(DType dtype, Rank rank) {
  const int index = static_cast<int>(rank);
  dtypes_[index] = seen_[index] ? PromoteTypes(dtypes_[index], dtype) : dtype;
  seen_[index] = true;
}

void Promotion::Add(const Value& operand) {
  if (const Tensor* tensor = operand.tensor()) {
    Add(tensor->dtype,
        tensor->rank() > 0 ? Rank::kDimensioned : Rank::kZeroDim);
  } else if (operand.is_number()) {
    Add(DTypeOfNumber(operand), Rank::kNumber);
  }
}

DType Promotion::result() const {
  DType result = DType::kBool;
  for (int index = 0; index < 3; ++index) {
    if (seen_[index] && Category(dtypes_[index]) >= Category(result))
      result = dtypes_[index];
  }
  return result;
}

DType ResultType(std::initializer_list<Value> operands) {
  Promotion promotion;
  for (const Value& operand : operands) promotion.Add(operand);
  return promotion.result();
}

DType DTypeOfNumber(const Value& number) {
  if (number.is(Kind::kDouble)) return DType::kFloat32;
  return number.is(Kind::kBool) ? DType::kBool : DType::kInt64;
}

bool CanCast(DType from, DType to) { return Category(from) <= Category(to); }

}  // namespace whittle::ops
