// What a runtime with complex tensors adds to its loader.

#include <cstring>

#include "runtime/ops/support/complex_form.h"

namespace whittle::ops {
namespace {

Dims DimsOf(const Value& tuple) {
  Dims dims;
  for (int64_t i = 0; i < tuple.size(); ++i) dims.Append(tuple[i].integer());
  return dims;
}

// From the name of a storage's class, or in a flatbuffer from its ScalarType.
int64_t TypeOfStorage(const Value& kind) {
  if (std::strcmp(kind.text(), "torch.ComplexFloatStorage") == 0)
    return static_cast<int>(DType::kComplex64);
  if (std::strcmp(kind.text(), "torch.ComplexDoubleStorage") == 0)
    return static_cast<int>(DType::kComplex128);
  return kind.integer();
}

}  // namespace

// A tensor's arguments are what loader::LoadStorage gave, an offset, sizes and
// strides.
Value RebuildComplex(const core::QuantizationHooks* next, const char* maker,
                     const Value& args, core::RunContext& context) {
  if (maker != nullptr && std::strcmp(maker, "builtins.complex") == 0)
    return NewComplexNumber({args[0].real(), args[1].real()}, context);
  const int64_t type = TypeOfStorage(args[0][1]);
  core::Storage* const storage = args[0][5].storage();
  if (storage == nullptr || !IsComplexType(type))
    return next != nullptr ? next->rebuild(maker, args, context) : Value();
  const auto dtype = static_cast<DType>(type);
  const int alignment = ElementSize(PartType(dtype));
  if (reinterpret_cast<uintptr_t>(storage->data) % alignment != 0 &&
      !core::MakeWritable(storage, context))
    return {};
  return core::NewTensor(storage, dtype, DimsOf(args[2]), DimsOf(args[3]),
                         args[1].integer(), context);
}

}  // namespace whittle::ops
