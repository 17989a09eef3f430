// Between tensors and Python's numbers and lists.

#include <cstdint>
#include <cstring>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/elements.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kA);

Value ItemOfFirst(OperatorCall& call) {
  return ReadItem(call, call.tensor(kA));
}

// An empty list has only its declared type to go by.
DType DTypeOfEmptyList(const Value& list) {
  if (!list.is(Kind::kList)) return DType::kFloat32;
  const char* const type = list.sequence()->type.text();
  if (std::strstr(type, "int") != nullptr) return DType::kInt64;
  return std::strstr(type, "bool") != nullptr ? DType::kBool : DType::kFloat32;
}

// Stores the numbers of nested lists at `next`, and moves it on.
void StoreNested(OperatorCall& call, const Value& data, const Tensor* tensor,
                 int dim, char*& next) {
  const bool innermost = dim == tensor->rank();
  if (!call.Check(
          innermost ? data.is_number() : data.size() == tensor->sizes[dim],
          "needs nested lists of numbers, all of shape {}", tensor->sizes)) {
    return;
  }
  if (innermost) {
    StoreElement(data, tensor->dtype, next);
    next += ElementSize(tensor->dtype);
  }
  for (int64_t i = 0; i < data.size(); ++i)
    StoreNested(call, data[i], tensor, dim + 1, next);
}

// `next` counts the elements that have been read.
Value LoadNested(OperatorCall& call, Tensor* tensor, int dim, int64_t& next) {
  if (dim == tensor->rank()) return ReadElement(call, tensor, next++);
  Value list = call.NewList();
  for (int64_t i = 0; i < tensor->sizes[dim] && call.ok(); ++i)
    call.Append(list, LoadNested(call, tensor, dim + 1, next));
  return list;
}

}  // namespace

void TensorItem(OperatorCall& call) { call.Return(ItemOfFirst(call)); }
void TensorToBool(OperatorCall& call) { call.Return(ItemOfFirst(call).flag()); }
void TensorToFloat(OperatorCall& call) {
  call.Return(ItemOfFirst(call).real());
}

void TensorToInt(OperatorCall& call) {
  const Value item = ItemOfFirst(call);
  call.Check(item.real() >= -0x1p63 && item.real() <= 0x1p63,
             "the value does not fit in an int");
  call.Return(item.integer());
}

void TensorToImplicitInt(OperatorCall& call) {
  const DType dtype = call.tensor(kA)->dtype;
  call.Check(!IsFloating(dtype), "cannot use a {} tensor as an int", dtype);
  call.Return(ItemOfFirst(call).integer());
}

// The arguments are the tensor and the type that the model gave the result: its
// depth, and 0, 1 or 2 for items of int, float or bool.
void TensorToList(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kRank, kItemType);
  Tensor* const tensor = call.tensor(kSelf);
  if (!call.Check(tensor != nullptr, "needs a Tensor")) return;
  const DType dtype = tensor->dtype;
  const int item_type = IsInteger(dtype) ? 0 : (IsFloating(dtype) ? 1 : 2);
  call.Check(call.integer(kRank) == tensor->rank() &&
                 call.integer(kItemType) == item_type,
             "the annotated type does not match a {} tensor of shape {}", dtype,
             tensor->sizes);
  int64_t next = 0;
  call.Return(LoadNested(call, tensor, 0, next));
}

void NumberAsTensor(OperatorCall& call) {
  const Value& number = call.arg(kA);
  const DType dtype =
      number.is(Kind::kDouble) ? DType::kFloat64 : DTypeOfNumber(number);
  Tensor* const out = call.NewTensor(dtype, {});
  if (void* const element = call.Write(out))
    StoreElement(number, dtype, element);
  call.Return(out);
}

void TensorOfData(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kT, kDtype);
  Dims sizes;
  const Value* first = &call.arg(kT);
  for (; first->is(Kind::kList) && !sizes.overflowed(); first = &(*first)[0])
    sizes.Append(first->size());
  const DType natural = first->is_number() ? DTypeOfNumber(*first)
                                           : DTypeOfEmptyList(call.arg(kT));
  Tensor* const out = call.NewTensor(call.dtype(kDtype, natural), sizes);
  auto* next = static_cast<char*>(call.Write(out));
  StoreNested(call, call.arg(kT), out, 0, next);
  call.Return(out);
}

void TensorAsTensor(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kData, kDtype);
  Tensor* const data = call.tensor(kData);
  call.Return(Convert(call, data, call.dtype(kDtype, data->dtype)));
}

void ShapeAsTensor(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf);
  const Dims& sizes = call.tensor(kSelf)->sizes;
  Tensor* const out = call.NewTensor(DType::kInt64, {sizes.rank()});
  if (void* const data = call.Write(out))
    std::memcpy(data, sizes.begin(), sizes.rank() * sizeof(int64_t));
  call.Return(out);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(TensorItem),
     DTypeRule::kNone,
     {},
     "aten::item(Tensor self) -> Scalar;"
     "aten::_local_scalar_dense(Tensor self) -> Scalar;"
     "aten::ScalarImplicit(Tensor a) -> Scalar",
     kPure,
     {.reads_data = true, .quantized = QuantizedForm::kOnReals}},
    {WHITTLE_FUNCTION(TensorToBool),
     DTypeRule::kNone,
     {},
     "aten::Bool.Tensor(Tensor a) -> bool;"
     "aten::is_nonzero(Tensor self) -> bool",
     kPure,
     {.reads_data = true}},
    {WHITTLE_FUNCTION(TensorToFloat),
     DTypeRule::kNone,
     {},
     "aten::Float.Tensor(Tensor a) -> float;"
     "aten::FloatImplicit(Tensor a) -> float",
     kPure,
     {.reads_data = true}},
    {WHITTLE_FUNCTION(TensorToInt),
     DTypeRule::kNone,
     {},
     "aten::Int.Tensor(Tensor a) -> int",
     kPure,
     {.reads_data = true}},
    {WHITTLE_FUNCTION(TensorToImplicitInt),
     DTypeRule::kNone,
     {},
     "aten::IntImplicit(Tensor a) -> int",
     kPure,
     {.reads_data = true}},
    // PyTorch leaves its type open; there is always one result.
    {WHITTLE_FUNCTION(TensorToList),
     DTypeRule::kNone,
     {},
     "prim::tolist(...) -> ...",
     kPure,
     {.reads_data = true}},
    {WHITTLE_FUNCTION(NumberAsTensor),
     DTypeRule::kFactory,
     {},
     "prim::NumToTensor.Scalar(Scalar a) -> Tensor",
     kPure,
     {.results = {Gives::kWidened}}},
    {WHITTLE_FUNCTION(NumberAsTensor),
     DTypeRule::kNone,
     {},
     "prim::NumToTensor.bool(bool a) -> Tensor",
     kPure,
     {.results = {Gives::kBool}}},
    {WHITTLE_FUNCTION(TensorOfData),
     DTypeRule::kFactory,
     {},
     "aten::tensor(t[] data, *, ScalarType? dtype=None, Device? device=None, "
     "bool requires_grad=False) -> Tensor;"
     "aten::tensor.int(int t, *, ScalarType? dtype=None, Device? device=None, "
     "bool requires_grad=False) -> Tensor;"
     "aten::tensor.float(float t, *, ScalarType? dtype=None, Device? "
     "device=None, bool requires_grad=False) -> Tensor;"
     "aten::tensor.bool(bool t, *, ScalarType? dtype=None, Device? "
     "device=None, bool requires_grad=False) -> Tensor;"
     "aten::as_tensor.list(t[] data, *, ScalarType? dtype=None, Device? "
     "device=None) -> Tensor;"
     "aten::as_tensor.int(int t, *, ScalarType? dtype=None, Device? "
     "device=None) -> Tensor;"
     "aten::as_tensor.float(float t, *, ScalarType? dtype=None, Device? "
     "device=None) -> Tensor;"
     "aten::as_tensor.bool(bool t, *, ScalarType? dtype=None, Device? "
     "device=None) -> Tensor",
     kPure},
    {WHITTLE_FUNCTION(TensorAsTensor),
     DTypeRule::kFirst,
     {},
     "aten::as_tensor(Tensor(a) data, *, ScalarType? dtype=None, Device? "
     "device=None) -> Tensor(b|a)",
     kContinuous},
    {WHITTLE_FUNCTION(ShapeAsTensor),
     DTypeRule::kNone,
     {},
     "aten::_shape_as_tensor(Tensor self) -> Tensor",
     kMetadata,
     {.results = {Gives::kInt64}}},
};
WHITTLE_OPERATOR_FAMILY(tensor_values, kOperators);

}  // namespace whittle::ops
