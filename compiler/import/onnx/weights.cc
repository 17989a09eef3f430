#include "compiler/import/onnx/weights.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <new>
#include <system_error>
#include <utility>

#include "absl/strings/numbers.h"
#include "compiler/graph/constants.h"
#include "compiler/graph/effects.h"
#include "compiler/import/onnx/support/packed_integers.h"
#include "compiler/import/onnx/support/refusal.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/file.h"

namespace whittle::compiler::onnx {
namespace {

namespace fs = std::filesystem;
using core::Value;

// What the sparse tensors of a model may take in all, once they are dense.
constexpr int64_t kMaxSparseBytes = int64_t{1} << 30;

struct Extent {
  core::Dims sizes;
  int64_t bytes;
};

Extent ExtentOf(const google::protobuf::RepeatedField<int64_t>& dims,
                ElementType type, std::string_view name) {
  if (dims.size() > kMaxRank)
    Unsupported("the tensor \"", name, "\" has more than ", kMaxRank,
                " dimensions");
  core::Dims sizes;
  int64_t bits = BitsOf(type);
  for (const int64_t size : dims) {
    if (size < 0 ||
        __builtin_mul_overflow(bits, std::max<int64_t>(size, 1), &bits))
      Damaged("the tensor \"", name, "\" has an impossible shape");
    sizes.Append(size);
  }
  return {sizes, sizes.Product() == 0 ? 0 : (bits - 1) / 8 + 1};
}

// The low bytes of each number, as raw_data would have them.
template <typename Numbers>
std::string LowBytes(const Numbers& numbers, size_t width) {
  std::string bytes(numbers.size() * width, '\0');
  for (int i = 0; i < numbers.size(); ++i)
    std::memcpy(&bytes[i * width], &numbers[i], width);
  return bytes;
}

std::string TypedData(const pb::TensorProto& tensor, ElementType type) {
  const size_t width = (BitsOf(type) + 7) / 8;
  if (type == ElementType::kFloat) return LowBytes(tensor.float_data(), width);
  if (type == ElementType::kDouble)
    return LowBytes(tensor.double_data(), width);
  if (type == ElementType::kInt64) return LowBytes(tensor.int64_data(), width);
  return LowBytes(tensor.int32_data(), width);
}

// A copy, in the dtype that holds the type.
Value Copied(std::string_view bytes, ElementType type,
             const core::Dims& sizes) {
  if (BitsOf(type) < 8)
    return UnpackIntegers(bytes, BitsOf(type), DTypeOf(type), sizes);
  Value tensor = graph::TensorOf(DTypeOf(type), sizes, {});
  char* data = tensor.tensor()->data();
  if (type == ElementType::kBool) {
    std::ranges::transform(bytes, data, [](char byte) { return byte != 0; });
  } else if (type == ElementType::kUInt16) {
    for (size_t i = 0; i < bytes.size(); i += 2)
      data =
          std::ranges::copy(
              std::initializer_list<char>{bytes[i], bytes[i + 1], 0, 0}, data)
              .out;
  } else {
    std::ranges::copy(bytes, data);
  }
  return tensor;
}

Value Shared(const Value& owner, std::string_view bytes, DType dtype,
             const core::Dims& sizes) {
  core::RunContext context;
  const Value storage = core::NewBorrowedStorage(
      &bytes.front(), std::ssize(bytes), owner.cell(), context);
  if (!context.ok()) throw std::bad_alloc();
  Value tensor = core::NewTensor(storage.storage(), dtype, sizes,
                                 core::ContiguousStrides(sizes), 0, context);
  if (!context.ok()) throw std::bad_alloc();
  return tensor;
}

bool IsWithin(const fs::path& path, const fs::path& folder) {
  return !folder.empty() &&
         std::ranges::mismatch(folder, path).in1 == folder.end();
}

}  // namespace

// Links are followed before the check. Bazel and model caches link to the model
// and to its data alike, so the folder that the model really is in counts too.
const Value& Weights::MapBeside(const std::string& location) {
  Value& storage = mapped_[location];
  if (!storage.is_none()) return storage;
  std::error_code error;
  const fs::path model = fs::canonical(file_.name(), error);
  if (error)
    Unsupported("it has external data, so it must be read from its folder");
  const fs::path folder = fs::absolute(file_.name()).parent_path();
  const fs::path relative = fs::path(location).lexically_normal();
  const auto refuse = [&] {
    Damaged("its external data \"", location,
            "\" is outside the model's folder");
  };
  if (relative.empty() || relative.is_absolute() || *relative.begin() == ".." ||
      location.find('\0') != std::string::npos)
    refuse();
  const fs::path real = fs::canonical(folder / relative, error);
  if (error) {
    Unsupported("its external data \"", location,
                "\" cannot be read: ", error.message(),
                "; keep that file beside the model");
  }
  if (!IsWithin(real, fs::canonical(folder, error)) &&
      !IsWithin(real, model.parent_path()))
    refuse();
  if (!fs::is_regular_file(real, error))
    Damaged("its external data \"", location, "\" is not a file");
  core::RunContext context;
  storage = loader::MapFile(real.c_str(), context);
  if (!context.ok()) Unsupported(context.status.message());
  emitter_.CountWeights(storage.storage()->size);
  copyable_bytes_ += 2 * storage.storage()->size;
  return storage;
}

std::pair<Value, std::string_view> Weights::External(
    const pb::TensorProto& tensor, int64_t size) {
  std::string location;
  int64_t offset = 0;
  int64_t length = size;
  for (const pb::StringStringEntryProto& entry : tensor.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if ((entry.key() == "offset" &&
         !absl::SimpleAtoi(entry.value(), &offset)) ||
        (entry.key() == "length" && !absl::SimpleAtoi(entry.value(), &length)))
      Damaged("the ", entry.key(), " of the tensor \"", tensor.name(),
              "\" is not a number");
  }
  const Value& storage = MapBeside(location);
  if (offset < 0 || length < 0 || length > storage.storage()->size - offset)
    Damaged("the tensor \"", tensor.name(), "\" goes past the end of \"",
            location, "\"");
  return {storage,
          {storage.storage()->data + offset, static_cast<size_t>(length)}};
}

Value Weights::Decode(const pb::TensorProto& tensor, ElementType type) {
  const Extent extent = ExtentOf(tensor.dims(), type, tensor.name());
  Value owner;
  std::string typed;
  std::string_view bytes = tensor.raw_data();
  if (tensor.data_location() == pb::TensorProto::EXTERNAL) {
    std::tie(owner, bytes) = External(tensor, extent.bytes);
  } else if (!tensor.has_raw_data()) {
    bytes = typed = TypedData(tensor, type);
  }
  if (std::ssize(bytes) != extent.bytes) {
    Damaged("the tensor \"", tensor.name(), "\" has ", bytes.size(),
            " bytes, and its shape needs ", extent.bytes);
  }
  if (owner.is_none() || bytes.empty())
    return Copied(bytes, type, extent.sizes);
  if (HasOwnDType(type) && type != ElementType::kBool &&
      reinterpret_cast<uintptr_t>(&bytes.front()) %
              ElementSize(DTypeOf(type)) ==
          0)
    return Shared(owner, bytes, DTypeOf(type), extent.sizes);
  copyable_bytes_ -= extent.bytes;
  if (copyable_bytes_ < 0)
    Damaged("its tensors overlap in their external data");
  return Copied(bytes, type, extent.sizes);
}

Operand Weights::Read(const pb::TensorProto& tensor) {
  Operand& operand = tensors_[&tensor];
  const auto type = static_cast<ElementType>(tensor.data_type());
  if (!operand) operand = ConstantOperand(emitter_, Decode(tensor, type), type);
  return operand;
}

Operand Weights::Read(const pb::SparseTensorProto& tensor) {
  if (const auto found = tensors_.find(&tensor); found != tensors_.end())
    return found->second;
  const Operand values = Read(tensor.values());
  const Operand indices = Read(tensor.indices());
  const Extent extent =
      ExtentOf(tensor.dims(), values.type, tensor.values().name());
  sparse_bytes_ += std::min(extent.bytes, kMaxSparseBytes + 1);
  if (sparse_bytes_ > kMaxSparseBytes)
    Unsupported(
        "its sparse tensors need more than 1 GiB; save them as dense ones");
  const Value dense = graph::TensorOf(values.dtype(), extent.sizes, {});
  std::fill_n(dense.tensor()->data(), dense.tensor()->storage->size, 0);
  // The indices are positions in the flattened tensor, or rows of coordinates.
  Term positions = indices;
  if (indices.HasRank(2)) {
    const core::Dims& strides = dense.tensor()->strides;
    positions = indices.Call(
        "aten::mv", {IntsOperand(emitter_, {strides.begin(), strides.end()},
                                 {strides.rank()})});
  }
  if (positions.constant() == nullptr ||
      !graph::Evaluate("aten::put_", {dense, *positions.var()->constant(),
                                      *values.var()->constant(), false}))
    Damaged("the sparse tensor \"", tensor.values().name(),
            "\" has wrong indices");
  return tensors_[&tensor] = ConstantOperand(emitter_, dense, values.type);
}

}  // namespace whittle::compiler::onnx
