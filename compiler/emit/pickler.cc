#include "compiler/emit/pickler.h"

#include <bit>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/emit/little_endian.h"
#include "compiler/graph/constants.h"
#include "compiler/graph/module.h"
#include "model/values.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/pickle_opcodes.h"
#include "runtime/ops/support/complex.h"

namespace whittle::compiler {
namespace {

using core::Kind;
using core::Value;
using enum loader::PickleOpcode;

const char* StorageClass(const core::Tensor& tensor) {
  switch (tensor.quantization.type) {
    case core::QuantizedType::kInt8:
      return "QInt8";
    case core::QuantizedType::kUInt8:
      return "QUInt8";
    case core::QuantizedType::kInt32:
      return "QInt32";
    case core::QuantizedType::kUInt4x2:
      return "QUInt4x2";
    case core::QuantizedType::kNone:
      break;
  }
  static constexpr std::pair<DType, const char*> kNames[] = {
      {DType::kUInt8, "Byte"},
      {DType::kInt8, "Char"},
      {DType::kInt16, "Short"},
      {DType::kInt32, "Int"},
      {DType::kInt64, "Long"},
      {DType::kFloat16, "Half"},
      {DType::kFloat64, "Double"},
      {DType::kBool, "Bool"},
      {DType::kBFloat16, "BFloat16"},
      {DType::kComplex64, "ComplexFloat"},
      {DType::kComplex128, "ComplexDouble"}};
  for (const auto& [candidate, name] : kNames) {
    if (candidate == tensor.dtype) return name;
  }
  return "Float";
}

std::string TypeOf(const Value& value);

// The type of every `step`th item from `first` on. The runtime does not keep
// the declared type of a container, so that of an empty one is a guess.
std::string ItemType(const Value& sequence, int first, int step,
                     const char* if_empty) {
  std::set<std::string> types;
  for (int64_t i = first; i < sequence.size(); i += step)
    types.insert(TypeOf(sequence[i]));
  const bool optional = types.erase("NoneType") > 0;
  const std::string type = types.empty()       ? if_empty
                           : types.size() == 1 ? *types.begin()
                                               : "Any";
  return optional && type != "Any" ? absl::StrCat("Optional[", type, "]")
                                   : type;
}

std::string TypeOf(const Value& value) {
  if (value.is_none()) return "NoneType";
  if (value.sequence() == nullptr) return core::KindName(value.kind());
  if (!value.sequence()->type.is_none()) return value.sequence()->type.text();
  if (value.is(Kind::kList))
    return absl::StrCat("List[", ItemType(value, 0, 1, "Tensor"), "]");
  if (value.is(Kind::kDict)) {
    return absl::StrCat("Dict[", ItemType(value, 0, 2, "str"), ", ",
                        ItemType(value, 1, 2, "Tensor"), "]");
  }
  std::vector<std::string> items;
  for (const Value& item : value.sequence()->items)
    items.push_back(TypeOf(item));
  return absl::StrCat("Tuple[",
                      items.empty() ? "()" : absl::StrJoin(items, ", "), "]");
}

class Pickler {
 public:
  explicit Pickler(std::span<const core::PendingState> pending) {
    for (const core::PendingState& object : pending) {
      states_[object.object.cell()] = &object.state;
      DeclareListTypes(object);
    }
  }

  Pickle Run(const Value& value) {
    Put(kProto, 2, 1);
    PutValue(value);
    Put(kStop);
    return std::move(pickle_);
  }

 private:
  // The states of quantized embeddings and recurrent layers end in lists that
  // may be empty, and whose types PyTorch checks.
  void DeclareListTypes(const core::PendingState& pending) {
    constexpr const char* kTypes[] = {
        "List[Tensor]", "List[float]", "List[int]",
        "List[__torch__.torch.classes.quantized.LinearPackedParamsBase]"};
    const std::string_view name = pending.object.sequence()->type.text();
    if (!name.ends_with(".CellParamsBase") &&
        !name.ends_with(".EmbeddingPackedParamsBase"))
      return;
    for (int i = 0; i < std::ssize(kTypes); ++i) {
      if (const Value& list = pending.state[i + 1]; list.is(Kind::kList))
        list_types_[list.cell()] = kTypes[i];
    }
  }

  void Put(loader::PickleOpcode opcode, uint64_t operand = 0, int width = 0) {
    pickle_.bytes += static_cast<char>(opcode);
    AppendNumber(pickle_.bytes, operand, width);
  }

  // Writes a thing the first time, and refers to it after that.
  void Once(const std::string& key, const std::function<void()>& write) {
    const bool known = memo_.contains(key);
    if (!known) write();
    const size_t index = memo_.emplace(key, memo_.size()).first->second;
    if (index <= UINT8_MAX) return Put(known ? kBinGet : kBinPut, index, 1);
    Put(known ? kLongBinGet : kLongBinPut, index, 4);
  }

  static std::string KeyOf(const core::Cell* cell) {
    return absl::StrCat("@", reinterpret_cast<uintptr_t>(cell));
  }

  void PutInteger(int64_t number) {
    if (number >= 0 && number <= UINT8_MAX) return Put(kBinInt1, number, 1);
    if (number >= 0 && number <= UINT16_MAX) return Put(kBinInt2, number, 2);
    if (number == static_cast<int32_t>(number)) return Put(kBinInt, number, 4);
    Put(kLong1, 8, 1);
    AppendNumber(pickle_.bytes, number, 8);
  }

  void PutString(std::string_view text) {
    Once(absl::StrCat("'", text), [&] {
      Put(kBinUnicode, text.size(), 4);
      pickle_.bytes += text;
    });
  }

  void PutGlobal(std::string_view name) {
    Once(absl::StrCat(":", name), [&] {
      const size_t dot = name.rfind('.');
      Put(kGlobal);
      absl::StrAppend(&pickle_.bytes, name.substr(0, dot), "\n",
                      name.substr(dot + 1), "\n");
    });
  }

  void PutTuple(const std::function<void()>& put_items) {
    Put(kMark);
    put_items();
    Put(kTuple);
  }

  void PutCall(std::string_view function,
               const std::function<void()>& put_arguments) {
    PutGlobal(function);
    PutTuple(put_arguments);
    Put(kReduce);
  }

  void PutStorage(const core::Tensor& tensor) {
    const core::Storage& storage = *tensor.storage;
    const DType dtype = tensor.dtype;
    Once(KeyOf(&storage) + StorageClass(tensor), [&] {
      const int64_t count = storage.size / ElementSize(dtype);
      PutTuple([&] {
        PutString("storage");
        PutGlobal(StorageClassOf(tensor));
        PutString(absl::StrCat(pickle_.storages.size()));
        PutString("cpu");
        PutInteger(count);
      });
      Put(kBinPersId);
      pickle_.storages.push_back(model::BytesOf(tensor.storage)
                                     .Subcord(0, count * ElementSize(dtype)));
    });
  }

  void PutQuantization(const core::Quantization& quantization) {
    const Value channels = quantization.channels;
    PutTuple([&] {
      PutGlobal(SchemeOf(quantization));
      if (channels.is_none()) {
        PutValue(quantization.scale);
        PutInteger(quantization.zero_point);
      }
      for (int64_t i = 1; i < channels.size(); ++i) PutValue(channels[i]);
    });
  }

  void PutTensor(const core::Tensor& tensor) {
    if (ops::IsMarkedAsNumber(tensor)) {
      return PutCall("builtins.complex", [&] {
        for (const double part : graph::ElementsOf(tensor)) PutValue(part);
      });
    }
    const auto [sizes, strides] = SavedLayoutOf(tensor);
    PutCall(tensor.is_quantized() ? "torch._utils._rebuild_qtensor"
                                  : "torch._utils._rebuild_tensor_v2",
            [&] {
              PutStorage(tensor);
              PutInteger(tensor.offset);
              for (const core::Dims* dims : {&sizes, &strides}) {
                PutTuple([&] {
                  for (const int64_t number : *dims) PutInteger(number);
                });
              }
              if (tensor.is_quantized()) PutQuantization(tensor.quantization);
              Put(kNewFalse);  // requires_grad
              PutCall("collections.OrderedDict", [] {});
            });
  }

  void PutItems(const Value& sequence) {
    for (const Value& item : sequence.sequence()->items) PutValue(item);
  }

  // PyTorch's operators check the types of lists, so each says what it holds.
  void PutContainer(const Value& container) {
    const bool list = container.is(Kind::kList);
    PutCall("torch.jit._pickle.restore_type_tag", [&] {
      Put(list ? kEmptyList : kEmptyDict);
      Put(kMark);
      PutItems(container);
      Put(list ? kAppends : kSetItems);
      const auto declared = list_types_.find(container.cell());
      PutString(declared != list_types_.end() ? declared->second
                                              : TypeOf(container));
    });
  }

  void PutObject(const Value& object) {
    PutGlobal(object.sequence()->type.text());
    Put(kEmptyTuple);
    Put(kNewObj);
    PutState(object);
    Put(kBuild);
  }

  void PutState(const Value& object) {
    if (const auto state = states_.find(object.cell()); state != states_.end())
      return PutValue(*state->second);
    Put(kEmptyDict);
    Put(kMark);
    for (int slot = 0; slot < object.size(); ++slot) {
      PutString(graph::AttributeName(object, slot));
      PutValue(object[slot]);
    }
    Put(kSetItems);
  }

  void PutValue(const Value& value) {
    switch (value.kind()) {
      case Kind::kNone:
      case Kind::kStorage:
        return Put(kNone);
      case Kind::kBool:
        return Put(value.flag() ? kNewTrue : kNewFalse);
      case Kind::kInt:
        return PutInteger(value.integer());
      case Kind::kDouble:
        return Put(kBinFloat,
                   __builtin_bswap64(std::bit_cast<uint64_t>(value.real())), 8);
      case Kind::kDevice:
        return PutCall("torch.device", [&] { PutString("cpu"); });
      case Kind::kString:
        return PutString(std::string_view(value.text(), value.string()->size));
      case Kind::kTuple:
        return PutTuple([&] { PutItems(value); });
      case Kind::kTensor:
        return Once(KeyOf(value.cell()), [&] { PutTensor(*value.tensor()); });
      case Kind::kList:
      case Kind::kDict:
        return Once(KeyOf(value.cell()), [&] { PutContainer(value); });
      case Kind::kObject:
        return Once(KeyOf(value.cell()), [&] { PutObject(value); });
    }
  }

  Pickle pickle_;
  std::map<std::string, size_t> memo_;
  std::map<const core::Cell*, const Value*> states_;  // By object.
  std::map<const core::Cell*, std::string> list_types_;
};

}  // namespace

std::string StorageClassOf(const core::Tensor& tensor) {
  return absl::StrCat("torch.", StorageClass(tensor), "Storage");
}

std::pair<core::Dims, core::Dims> SavedLayoutOf(const core::Tensor& tensor) {
  core::Dims sizes = tensor.sizes;
  core::Dims strides = tensor.strides;
  // The file counts its columns, and the tensor counts bytes.
  if (tensor.quantization.type == core::QuantizedType::kUInt4x2)
    strides[0] = sizes[1] *= 2;
  return {sizes, strides};
}

const char* SchemeOf(const core::Quantization& quantization) {
  if (quantization.channels == nullptr) return "torch.per_tensor_affine";
  return quantization.channels->items[1].tensor()->dtype == DType::kFloat32
             ? "torch.per_channel_affine_float_qparams"
             : "torch.per_channel_affine";
}

Pickle PickleValue(const Value& value,
                   std::span<const core::PendingState> pending) {
  return Pickler(pending).Run(value);
}

}  // namespace whittle::compiler
