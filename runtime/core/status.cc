#include "runtime/core/status.h"

#include <cinttypes>
#include <cstdarg>
#include <cstdio>
#include <cstring>

namespace whittle::core {
namespace {
constexpr char kOutOfMemory[] = "out of memory";
}  // namespace

const char* Status::message() const {
  if (truncated_) return kOutOfMemory;
  return text_.empty() ? "" : text_.begin();
}

bool Status::OutOfMemory() {
  return Fail<ErrorCode::kOutOfMemory>(kOutOfMemory);
}

void Status::AddContext(const char* context) {
  Insert(0, ": ", 2);
  Insert(0, context, std::strlen(context));
}

void Status::Insert(int64_t position, const char* text, int64_t length) {
  if (truncated_ ||
      text_.Extend(text_.empty() ? length + 1 : length) == nullptr) {
    truncated_ = true;
    return;
  }
  char* const at = text_.begin() + position;
  std::memmove(at + length, at, text_.size() - length - position);
  std::memcpy(at, text, length);
}

void Status::Put(const char* text) {
  Insert(text_.empty() ? 0 : text_.size() - 1, text, std::strlen(text));
}

void Status::PutInteger(int64_t number) {
  char digits[24];
  std::snprintf(digits, sizeof(digits), "%" PRId64, number);
  Put(digits);
}

bool Status::Print(const char* format, uint32_t kinds, ...) {
  if (ok()) {
    code_ = static_cast<ErrorCode>((kinds & ~kAppend) >> kCodeShift);
    if (code_ == kCodeOfStage) code_ = stage_code_;
  } else if ((kinds & kAppend) == 0) {
    return false;
  }
  va_list args;
  va_start(args, kinds);
  for (; *format != '\0'; ++format) {
    if (format[0] != '{' || format[1] != '}') {
      const char letter[] = {*format, '\0'};
      Put(letter);
      continue;
    }
    ++format;
    const uint32_t kind = kinds & 3;
    kinds >>= 2;
    if (kind == kInteger) {
      PutInteger(va_arg(args, int64_t));
    } else if (kind == kText) {
      Put(va_arg(args, const char*));
    } else if (kind == kDType) {
      Put(DTypeName(static_cast<DType>(va_arg(args, int64_t))));
    } else {
      const Dims& dims = *va_arg(args, const Dims*);
      Put("[");
      for (int dim = 0; dim < dims.rank(); ++dim) {
        if (dim > 0) Put(", ");
        PutInteger(dims[dim]);
      }
      Put("]");
    }
  }
  va_end(args);
  return false;
}

}  // namespace whittle::core
