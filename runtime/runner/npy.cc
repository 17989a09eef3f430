#include "runtime/runner/npy.h"

#include <cinttypes>
#include <cstdlib>
#include <cstring>

#include "runtime/loader/bools.h"
#include "runtime/loader/file.h"

namespace whittle::runner {
namespace {

using core::Dims;
using core::Value;

constexpr char kMagic[] = "\x93NUMPY";

constexpr struct {
  char code[3];
  DType dtype;
} kTypeCodes[] = {
    {"u1", DType::kUInt8},   {"i1", DType::kInt8},    {"i2", DType::kInt16},
    {"i4", DType::kInt32},   {"i8", DType::kInt64},   {"f2", DType::kFloat16},
    {"f4", DType::kFloat32}, {"f8", DType::kFloat64}, {"b1", DType::kBool}};

// The header is a Python dict. Returns where the key's value starts, or "".
const char* ValueOf(const char* header, const char* key) {
  const char* const found = std::strstr(header, key);
  if (found == nullptr) return "";
  const char* const after = found + std::strlen(key);
  return after + std::strspn(after, "'\": ");
}

bool ParseDType(const char* text, DType& dtype) {
  for (const auto& type : kTypeCodes) {
    dtype = type.dtype;
    if ((*text == '<' || *text == '|' || *text == '=') &&
        std::strncmp(text + 1, type.code, 2) == 0) {
      return text[3] == '\'' || text[3] == '"';
    }
  }
  return false;
}

bool ParseShape(const char* text, Dims& shape) {
  if (*text++ != '(') return false;
  while (*text >= '0' && *text <= '9') {
    char* end = nullptr;
    shape.Append(std::strtoll(text, &end, 10));
    text = end + std::strspn(end, "L, ");
  }
  return *text == ')';
}

Dims ColumnMajorStrides(const Dims& shape) {
  Dims strides;
  for (int dim = 0; dim < shape.rank(); ++dim)
    strides.Append(shape.Product(0, dim));
  return strides;
}

void WriteHeader(DType dtype, const Dims& shape, std::FILE* file) {
  const char* code = "f4";
  for (const auto& type : kTypeCodes) {
    if (type.dtype == dtype) code = type.code;
  }
  // The longest shape fits, and the data starts on a multiple of 64 bytes.
  constexpr int kPreamble = 10;
  constexpr int kHeaderSize = 256 - kPreamble;
  std::fprintf(file, "%s%c%c%c%c", kMagic, 1, 0, kHeaderSize, 0);
  int length = std::fprintf(
      file, "{'descr': '<%s', 'fortran_order': False, 'shape': (", code);
  for (int64_t size : shape)
    length += std::fprintf(file, "%" PRId64 ", ", size);
  std::fprintf(file, "%-*s\n", kHeaderSize - length - 1, ")}");
}

}  // namespace

Value ParseNpy(loader::Bytes file, core::Status& status) {
  const int length_width = file.Number(6, 1) == 1 ? 2 : 4;
  const int64_t header_start = 8 + length_width;
  const int64_t header_size = file.Number(8, length_width);
  Value header;
  if (file.HasText(0, kMagic) && file.Has(header_start, header_size)) {
    header = core::NewString(file.data + header_start, header_size, status);
  }
  DType dtype{};
  Dims shape;
  if (!ParseShape(ValueOf(header.text(), "shape"), shape)) {
    status.Fail("this is not a .npy file; write it with numpy.save");
  } else if (!ParseDType(ValueOf(header.text(), "descr"), dtype)) {
    status.Fail(
        "its dtype is not supported; use little-endian bool, uint8, int8 to "
        "int64 or float16 to float64");
  }
  if (!status.ok()) return {};
  const bool column_major = *ValueOf(header.text(), "fortran_order") == 'T';
  Value tensor = core::NewTensor(
      nullptr, dtype, shape,
      column_major ? ColumnMajorStrides(shape) : core::ContiguousStrides(shape),
      0, status);
  if (!status.ok()) return {};
  const core::Storage& storage = *tensor.tensor()->storage;
  if (!file.Has(header_start + header_size, storage.size)) {
    status.Fail("the file is cut off: it is too short for shape {}", shape);
    return {};
  }
  std::memcpy(storage.data, file.data + header_start + header_size,
              storage.size);
  return loader::CheckBools(tensor, status);
}

Value ReadNpy(const char* path, core::Status& status) {
  const Value file = loader::MapFile(path, status);
  if (file.is_none()) return {};
  Value tensor = ParseNpy({file.storage()->data, file.storage()->size}, status);
  if (!status.ok()) status.AddContext(path);
  return tensor;
}

bool WriteNpy(const Value& value, std::FILE* file) {
  if (const core::Tensor* tensor = value.tensor()) {
    WriteHeader(tensor->dtype, tensor->sizes, file);
    if (tensor->dtype != DType::kBFloat16) {
      std::fwrite(tensor->data(), ElementSize(tensor->dtype), tensor->numel(),
                  file);
    } else {
      for (int64_t i = 0; i < tensor->numel(); ++i) {
        const char widened[4] = {0, 0, tensor->data()[2 * i],
                                 tensor->data()[2 * i + 1]};
        std::fwrite(widened, 4, 1, file);
      }
    }
  } else {
    const double real = value.real();
    const int64_t integer = value.integer();
    const bool is_real = value.is(core::Kind::kDouble);
    const DType dtype = is_real                      ? DType::kFloat64
                        : value.is(core::Kind::kInt) ? DType::kInt64
                                                     : DType::kBool;
    WriteHeader(dtype, {}, file);
    std::fwrite(is_real ? static_cast<const void*>(&real) : &integer,
                ElementSize(dtype), 1, file);
  }
  return std::ferror(file) == 0;
}

}  // namespace whittle::runner
