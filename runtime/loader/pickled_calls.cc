#include "runtime/loader/pickled_calls.h"
#include "runtime/base/dtype_set.h"
#include "runtime/loader/other_formats.h"
#include "runtime/loader/words.h"

#include <cstring>

namespace whittle::loader {
namespace {

using core::Kind;
using core::Value;

// What follows the prefix, or "" if the text does not start with it.
const char* After(const char* prefix, const char* text) {
  const size_t length = std::strlen(prefix);
  return std::strncmp(text, prefix, length) == 0 ? text + length : "";
}

// The ScalarType of a class such as "torch.FloatStorage", or -1.
int TypeOfStorage(const char* storage_class) {
  return IndexOf(
      After("torch.", storage_class),
      "Byte Char Short Int Long Half Float Double - - - Bool - - - BFloat16 ",
      "Storage");
}

core::Dims ToDims(const Value& tuple) {
  core::Dims dims;
  for (int64_t i = 0; i < tuple.size(); ++i) dims.Append(tuple[i].integer());
  return dims;
}

}  // namespace

void RequireCpu(const Value& name, core::Status& status) {
  if (IndexOf(name.text(), "cpu cpu:0 ") < 0)
    status.Fail<ErrorCode::kUnsupported>(
        "the model is on {}; call model.cpu() before saving", name.text());
}

Value LoadStorage(const Value& id, const PickleSource& source,
                  core::RunContext& context) {
  const int type = TypeOfStorage(id[1].text());
  const bool known = IsDTypeNumber(type);
  const DType dtype = known ? static_cast<DType>(type) : DType::kUInt8;
  RequireCpu(id[3], context.status);
  const Bytes bytes =
      source.archive->Find(source.tensor_folder, id[2].text(), context.status);
  if (!bytes.found())
    context.Fail("the file is damaged: record {}{} is missing",
                 source.tensor_folder, id[2].text());
  const Value memory =
      core::NewBorrowedStorage(bytes.data, bytes.size, source.file, context);
  core::Storage* const storage = memory.storage();
  const unsigned width = ElementSize(dtype);
  // PyTorch aligns records, but a buffer that holds the file may be anywhere.
  if (!context.ok() ||
      ((reinterpret_cast<uintptr_t>(bytes.data) & (width - 1)) != 0 &&
       !core::MakeWritable(storage, context)))
    return {};
  if (!known) {
    core::Append(id, memory, context);
    return id;
  }
  return core::NewTensor(storage, dtype,
                         core::Dims::Filled(1, bytes.size / width),
                         core::Dims::Filled(1, 1), 0, context);
}

Value Reduce(const char* function, const Value& args,
             const PickleSource& source, core::RunContext& context) {
  enum Rebuilt { kParameter, kTensor, kQuantizedTensor };
  const int rebuilt = IndexOf(After("torch._utils._rebuild_", function),
                              "parameter tensor_v2 qtensor ");
  const Value& first = args[0];
  // These only add requires_grad or a type to their first argument.
  if (rebuilt == kParameter ||
      IndexOf(After("torch.jit._pickle.", function),
              "restore_type_tag build_intlist build_doublelist build_boollist "
              "build_tensorlist ") >= 0)
    return first;
  enum Made { kDict, kDevice };
  const int made = IndexOf(function, "collections.OrderedDict torch.device ");
  if (made == kDict) return core::NewSequence(Kind::kDict, context);
  if (made == kDevice) {
    RequireCpu(first, context.status);
    return Value::Device();
  }

  // A tensor's last argument is its empty dict of hooks, or else one of bits
  // such as "neg" and "conj".
  const Value& bits = args[args.size() - 1];
  const core::Tensor* const whole = first.tensor();
  if (rebuilt >= 0 && bits.size() > 0) {
    context.Fail<ErrorCode::kUnsupported>(
        "a tensor has the {} bit; save its clone()", bits[0].text());
    return {};
  }
  const char* maker = rebuilt < 0 ? function : nullptr;
  if (rebuilt == kTensor) {
    if (whole != nullptr) {
      return core::NewTensor(whole->storage, whole->dtype, ToDims(args[2]),
                             ToDims(args[3]), args[1].integer(), context);
    }
    maker = first[1].text();
  }
  return RebuildByHooks(source.quantization, maker, args, context);
}

Value RebuildByHooks(const core::QuantizationHooks* hooks, const char* maker,
                     const Value& args, core::RunContext& context) {
  Value made =
      hooks != nullptr ? hooks->rebuild(maker, args, context) : Value();
  if (!made.is_none()) return made;
  // Only the names of complex numbers and their storages have these letters.
  if (maker == nullptr || std::strstr(maker, "omplex") != nullptr) {
    LacksQuantizedOrComplex(context.status);
  } else {
    RefuseValue(maker, context.status);
  }
  return made;
}

}  // namespace whittle::loader
