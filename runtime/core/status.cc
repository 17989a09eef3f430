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

bool Status::FailWithText(Format format) {
  return Print(format, Describe<kCodeOfStage>());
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

void Status::PutArgument(uint32_t kind, int64_t word) {
  const auto* const address =
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      reinterpret_cast<const void*>(static_cast<intptr_t>(word));
  if (kind == kInteger) {
    PutInteger(word);
  } else if (kind == kText) {
    Put(static_cast<const char*>(address));
  } else if (kind == kDType) {
    Put(DTypeName(static_cast<DType>(word)));
  } else {
    const Dims& dims = *static_cast<const Dims*>(address);
    Put("[");
    for (int dim = 0; dim < dims.rank(); ++dim) {
      if (dim > 0) Put(", ");
      PutInteger(dims[dim]);
    }
    Put("]");
  }
}

bool Status::Print(Format format, uint32_t kinds, ...) {
  if (ok()) {
    code_ = static_cast<ErrorCode>((kinds & ~kAppend) >> kCodeShift);
    if (code_ == kCodeOfStage) code_ = stage_code_;
  } else if ((kinds & kAppend) == 0) {
    return false;
  }
  va_list args;
  va_start(args, kinds);
#if defined(WHITTLE_NO_ERROR_TEXT)
  Put("E");
  PutInteger(format.token);
  for (kinds &= (1U << kCodeShift) - 1; kinds > 1; kinds >>= 2) {
    Put("{");
    PutArgument(kinds & 3, va_arg(args, int64_t));
    Put("}");
  }
#else
  for (; *format != '\0'; ++format) {
    if (format[0] == '{' && format[1] == '}') {
      ++format;
      PutArgument(kinds & 3, va_arg(args, int64_t));
      kinds >>= 2;
    } else {
      const char letter[] = {*format, '\0'};
      Put(letter);
    }
  }
#endif
  va_end(args);
  return false;
}

}  // namespace whittle::core
