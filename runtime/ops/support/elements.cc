#include "runtime/ops/support/elements.h"

#include <cfloat>
#include <cmath>
#include <cstring>

#include "runtime/kernels/support/half.h"

namespace whittle::ops {
namespace {

template <typename T>
T Load(const void* element) {
  T value;
  std::memcpy(&value, element, sizeof(T));
  return value;
}

template <typename T>
void Store(T value, void* element) {
  std::memcpy(element, &value, sizeof(T));
}

}  // namespace

Value LoadElement(const void* element, DType dtype) {
  switch (dtype) {
    case DType::kUInt8:
      return Load<uint8_t>(element);
    case DType::kInt8:
      return Load<int8_t>(element);
    case DType::kInt16:
      return Load<int16_t>(element);
    case DType::kInt32:
      return Load<int32_t>(element);
    case DType::kInt64:
      return Load<int64_t>(element);
    case DType::kFloat16:
      return Load<kernels::Float16>(element).ToFloat();
    case DType::kBFloat16:
      return Load<kernels::BFloat16>(element).ToFloat();
    case DType::kFloat32:
      return Load<float>(element);
    case DType::kFloat64:
      return Load<double>(element);
    default:
      break;
  }
  return Load<uint8_t>(element) != 0;
}

void StoreElement(const Value& number, DType dtype, void* element) {
  const auto single = static_cast<float>(number.real());
  if (dtype == DType::kFloat32) {
    Store(single, element);
  } else if (dtype == DType::kFloat64) {
    Store(number.real(), element);
  } else if (dtype == DType::kFloat16) {
    Store(kernels::Float16::From(single), element);
  } else if (dtype == DType::kBFloat16) {
    Store(kernels::BFloat16::From(single), element);
  } else {
    // Every supported CPU is little-endian.
    const int64_t integer = dtype == DType::kBool
                                ? static_cast<int64_t>(number.flag())
                                : number.integer();
    std::memcpy(element, &integer, ElementSize(dtype));
  }
}

Value ReadElement(OperatorCall& call, Tensor* tensor, int64_t index) {
  const auto* data = static_cast<const char*>(call.Read(tensor));
  if (data == nullptr) return 0;
  return LoadElement(
      data + core::OffsetOfElement(tensor, index) * ElementSize(tensor->dtype),
      tensor->dtype);
}

Value ReadItem(OperatorCall& call, Tensor* tensor) {
  call.Check(tensor->numel() == 1,
             "needs a tensor of one element, not one of shape {}",
             tensor->sizes);
  return ReadElement(call, tensor, 0);
}

bool CheckFits(OperatorCall& call, const Value& number, DType dtype) {
  const double value = number.real();
  bool fits = true;
  if (IsInteger(dtype) &&
      (dtype != DType::kInt64 || number.is(Kind::kDouble))) {
    const auto half_range =
        static_cast<double>(uint64_t{1} << (8 * ElementSize(dtype) - 1));
    // Negative integers wrap around in uint8.
    fits = dtype == DType::kUInt8
               ? value <= 255 && value >= (number.is(Kind::kDouble) ? 0 : -255)
               : value >= -half_range && value <= half_range - 1;
  } else if (IsFloating(dtype) && dtype != DType::kFloat64) {
    fits = !std::isfinite(value) ||
           std::fabs(value) <= (dtype == DType::kFloat16 ? 65504 : FLT_MAX);
  }
  return call.Check(
      fits, "the value cannot be converted to {} without overflow", dtype);
}

}  // namespace whittle::ops
