#include "runtime/runner/npy_format.h"

#include <cinttypes>
#include <cstdlib>
#include <cstring>

namespace whittle::runner {
namespace {

using core::Dims;

constexpr char kMagic[] = "\x93NUMPY";

// The letter of each DType, by its number. In a file, its size in bytes
// follows. A complex array cannot be an input.
constexpr char kLetters[] = "uiiiifffcccb";

// Spaces and the punctuation around a Python dict's values.
const char* SkipFiller(const char* text) {
  while (*text == ' ' || *text == '\'' || *text == '"' || *text == ':' ||
         *text == ',' || *text == 'L')
    ++text;
  return text;
}

// The header is a Python dict. Returns where the key's value starts, or "".
const char* ValueOf(const char* header, const char* key) {
  const char* const found = std::strstr(header, key);
  return found != nullptr ? SkipFiller(found + std::strlen(key)) : "";
}

bool ParseDType(const char* text, DType& dtype) {
  if (*text != '<' && *text != '|' && *text != '=') return false;
  for (int number = 0; number <= static_cast<int>(DType::kBool); ++number) {
    dtype = static_cast<DType>(number);
    if (text[1] == kLetters[number] && text[1] != 'c' &&
        text[2] == '0' + ElementSize(dtype))
      return text[3] == '\'' || text[3] == '"';
  }
  return false;
}

bool ParseShape(const char* text, Dims& shape) {
  if (*text++ != '(') return false;
  while (*text >= '0' && *text <= '9') {
    char* end = nullptr;
    shape.Append(std::strtoll(text, &end, 10));
    text = SkipFiller(end);
  }
  return *text == ')';
}

void WriteHeader(DType dtype, const Dims& shape, std::FILE* file) {
  if (dtype == DType::kBFloat16) dtype = DType::kFloat32;
  // The longest shape fits, and the data starts on a multiple of 64 bytes.
  constexpr int kPreamble = 10;
  constexpr int kHeaderSize = 256 - kPreamble;
  std::fprintf(file, "%s%c%c%c%c", kMagic, 1, 0, kHeaderSize, 0);
  int length = std::fprintf(
      file, "{'descr': '<%c%d', 'fortran_order': False, 'shape': (",
      kLetters[static_cast<int>(dtype)], ElementSize(dtype));
  for (int64_t size : shape)
    length += std::fprintf(file, "%" PRId64 ", ", size);
  std::fprintf(file, "%-*s\n", kHeaderSize - length - 1, ")}");
}

}  // namespace

bool ParseNpyHeader(loader::Bytes start, NpyHeader& header,
                    core::Status& status) {
  const int length_width = start.Number(6, 1) == 1 ? 2 : 4;
  const int64_t first = 8 + length_width;
  const int64_t length = start.Number(8, length_width);
  header.size = first + length;
  char text[kMaxNpyHeader] = {};
  if (start.HasText(0, kMagic) && start.Has(first, length) &&
      header.size <= kMaxNpyHeader)
    std::memcpy(text, start.data + first, length);
  if (!ParseShape(ValueOf(text, "shape"), header.shape))
    return status.Fail("this is not a .npy file; write it with numpy.save");
  header.column_major = *ValueOf(text, "fortran_order") == 'T';
  return ParseDType(ValueOf(text, "descr"), header.dtype) ||
         status.Fail(
             "its dtype is not supported; use little-endian bool, uint8, int8 "
             "to "
             "int64 or float16 to float64");
}

bool FailCutOff(const NpyHeader& header, core::Status& status) {
  return status.Fail("the file is cut off: it is too short for shape {}",
                     header.shape);
}

bool WriteNpy(DType dtype, const Dims& shape, const void* elements,
              std::FILE* file) {
  WriteHeader(dtype, shape, file);
  const auto* const bytes = static_cast<const char*>(elements);
  const auto count = static_cast<size_t>(shape.Product());
  if (dtype != DType::kBFloat16)
    return std::fwrite(bytes, ElementSize(dtype), count, file) == count;
  for (size_t i = 0; i < count; ++i) {
    const char widened[4] = {0, 0, bytes[2 * i], bytes[2 * i + 1]};
    if (std::fwrite(widened, 4, 1, file) != 1) return false;
  }
  return true;
}

}  // namespace whittle::runner
