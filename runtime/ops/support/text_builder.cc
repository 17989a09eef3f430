#include "runtime/ops/support/text_builder.h"

#include <cinttypes>
#include <cstdio>
#include <cstring>

namespace whittle::ops {
namespace {

// A list may contain itself.
constexpr int kMaxPrintDepth = 8;

}  // namespace

void TextBuilder::Put(const char* data, int64_t size) {
  if (size == 0 || !call_.context().Spend(size)) return;
  if (void* const end = text_.Grow(size, 1, nullptr)) {
    std::memcpy(end, data, size);
  } else {
    call_.status().OutOfMemory();
  }
}

void TextBuilder::Put(const char* text) { Put(text, std::strlen(text)); }

void TextBuilder::PutString(const Value& string) {
  Put(string.text(), string.string()->size);
}

void TextBuilder::PutInteger(int64_t number) {
  char digits[24];
  Put(digits, std::snprintf(digits, sizeof(digits), "%" PRId64, number));
}

void TextBuilder::PutReal(const char* format, double number) {
  char digits[328];  // Enough for the largest double in %f.
  std::snprintf(digits, sizeof(digits), format, number);
  // The app's locale may have a decimal comma.
  if (char* const comma = std::strchr(digits, ',')) *comma = '.';
  Put(digits);
}

void TextBuilder::PutValue(const Value& value, int depth) {
  const Kind kind = value.kind();
  if (kind == Kind::kString) {
    PutString(value);
  } else if (kind == Kind::kBool) {
    Put(value.flag() ? "True" : "False");
  } else if (value.is_number()) {
    const int64_t whole = value.integer();
    if (static_cast<double>(whole) != value.real())
      return PutReal("%.17g", value.real());
    PutInteger(whole);
    if (kind == Kind::kDouble) Put(".");
  } else if (const Tensor* const tensor = value.tensor()) {
    Put(DTypeName(tensor->dtype));
    PutValue(call_.NewIntList(tensor->sizes));
  } else if (kind >= Kind::kList && kind <= Kind::kDict &&
             depth < kMaxPrintDepth) {
    const char* const brackets =
        &"[](){}"[2 * (static_cast<int>(kind) - static_cast<int>(Kind::kList))];
    const int64_t size = value.size();
    Put(brackets, 1);
    for (int64_t i = 0; i < size && call_.ok(); ++i) {
      if (i > 0) Put(kind == Kind::kDict && i % 2 != 0 ? ": " : ", ");
      PutValue(value[i], depth + 1);
    }
    if (kind == Kind::kTuple && size == 1) Put(",");
    Put(brackets + 1, 1);
  } else {
    Put(kind == Kind::kDevice ? "cpu" : core::KindName(kind));
  }
}

Value Joined(OperatorCall& call, const Value& parts, const Value& separator) {
  TextBuilder text(call);
  for (int64_t i = 0; i < parts.size(); ++i) {
    if (i > 0) text.PutString(separator);
    text.PutString(parts[i]);
  }
  return text.Finish();
}

}  // namespace whittle::ops
