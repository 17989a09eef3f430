#include "runtime/loader/pickled_calls.h"

#include <cstring>

namespace whittle::loader {
namespace {

using core::Kind;
using core::Value;

bool StartsWith(const char* text, const char* prefix) {
  return std::strncmp(text, prefix, std::strlen(prefix)) == 0;
}

bool FindStorageDType(const char* storage_class, DType& dtype) {
  static constexpr struct {
    char name[9];
    DType dtype;
  } kStorages[] = {{"Byte", DType::kUInt8},    {"Char", DType::kInt8},
                   {"Short", DType::kInt16},   {"Int", DType::kInt32},
                   {"Long", DType::kInt64},    {"Half", DType::kFloat16},
                   {"Float", DType::kFloat32}, {"Double", DType::kFloat64},
                   {"Bool", DType::kBool},     {"BFloat16", DType::kBFloat16}};
  if (!StartsWith(storage_class, "torch.")) return false;
  for (const auto& storage : kStorages) {
    if (!StartsWith(storage_class + 6, storage.name)) continue;
    dtype = storage.dtype;
    return true;
  }
  return false;
}

core::Dims ToDims(const Value& tuple) {
  core::Dims dims;
  for (int64_t i = 0; i < tuple.size(); ++i) dims.Append(tuple[i].integer());
  return dims;
}

}  // namespace

Value LoadStorage(const Value& id, const PickleSource& source,
                  core::RunContext& context) {
  DType dtype = DType::kUInt8;
  const bool known = FindStorageDType(id[1].text(), dtype);
  if (!StartsWith(id[3].text(), "cpu")) {
    context.Fail<ErrorCode::kUnsupported>(
        "the weights were saved on {}; call model.cpu() before saving",
        id[3].text());
  }
  const Bytes bytes =
      source.archive->Find(source.tensor_folder, id[2].text(), context.status);
  if (!bytes.found())
    context.Fail("the file is damaged: record {}{} is missing",
                 source.tensor_folder, id[2].text());
  if (!context.ok()) return {};

  const Value storage =
      core::NewBorrowedStorage(bytes.data, bytes.size, source.file, context);
  // PyTorch aligns records, but a buffer that holds the file may be anywhere.
  const bool aligned =
      reinterpret_cast<uintptr_t>(bytes.data) % ElementSize(dtype) == 0;
  if (!context.ok() ||
      (!aligned && !core::MakeWritable(storage.storage(), context)))
    return {};
  if (!known) {
    core::Append(id, storage, context);
    return id;
  }
  return core::NewTensor(storage.storage(), dtype,
                         {bytes.size / ElementSize(dtype)}, {1}, 0, context);
}

Value Reduce(const char* function, const Value& args,
             const PickleSource& source, core::RunContext& context) {
  const core::Tensor* const whole = args[0].tensor();
  if (StartsWith(function, "torch._utils._rebuild_tensor") &&
      whole != nullptr) {
    return core::NewTensor(whole->storage, whole->dtype, ToDims(args[2]),
                           ToDims(args[3]), args[1].integer(), context);
  }
  // These only add a type or requires_grad to their first argument.
  if (StartsWith(function, "torch.jit._pickle.") ||
      StartsWith(function, "torch._utils._rebuild_parameter")) {
    return args[0];
  }
  if (StartsWith(function, "collections.OrderedDict"))
    return core::NewSequence(Kind::kDict, context);
  if (StartsWith(function, "torch.device")) {
    if (StartsWith(args[0].text(), "cpu")) return Value::Device();
    context.Fail<ErrorCode::kUnsupported>(
        "the model uses the device {}; export it on the CPU", args[0].text());
  }
  const bool quantized = StartsWith(function, "torch._utils._rebuild_q");
  if (quantized && source.quantization != nullptr)
    return source.quantization->rebuild_tensor(args, context);
  context.status.BeginStage(quantized ? ErrorCode::kNotInRuntime
                                      : ErrorCode::kUnsupported);
  context.Fail(
      "cannot load a value made by {}({}); add a quantized model to its "
      "pruned_runtime",
      function, args[0][1].text());
  return {};
}

}  // namespace whittle::loader
