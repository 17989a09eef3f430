// Between values and text.

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/text_builder.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kA);

// No signature checks the arguments of a variadic operator.
core::String* FormatString(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf);
  core::String* const format = call.arg(kSelf).string();
  call.Check(format != nullptr, "needs a str");
  return format;
}

const Value& NextArgument(OperatorCall& call, int& used) {
  call.Check(++used < call.arg_count(), "too few arguments");
  return call.arg(ArgumentIndex(used));
}

void PutConversion(OperatorCall& call, TextBuilder& text, char key,
                   const Value& value) {
  const char format[] = {'%', key, '\0'};
  if (key == 's' || (key == 'c' && value.is(Kind::kString))) {
    text.PutValue(value);
  } else if (!value.is_number() || key == '\0' ||
             std::strchr("cdieEfF", key) == nullptr) {
    call.Fail("cannot format this {} with {}", core::KindName(value.kind()),
              format);
  } else if (key == 'c') {
    const auto letter = static_cast<char>(value.integer());
    text.Put(&letter, 1);
  } else if (key == 'd' || key == 'i') {
    text.PutInteger(value.integer());
  } else {
    text.PutReal(format, value.real());
  }
}

void ReturnParsed(OperatorCall& call, const Value& number, bool whole_text) {
  call.Check(whole_text && *call.text(kA) != '\0', "'{}' is not a valid {}",
             call.text(kA), core::KindName(number.kind()));
  call.Return(number);
}

void ReturnInBase(OperatorCall& call, const char* prefix, int bits_per_digit) {
  WHITTLE_ARGUMENTS(kI);
  const int64_t number = call.integer(kI);
  auto rest = static_cast<uint64_t>(number < 0 ? -number : number);
  char digits[64];
  int first = sizeof(digits);
  do {
    digits[--first] = "0123456789abcdef"[rest & ((1U << bits_per_digit) - 1)];
    rest >>= bits_per_digit;
  } while (rest != 0);
  TextBuilder text(call);
  if (number < 0) text.Put("-");
  text.Put(prefix);
  text.Put(digits + first, sizeof(digits) - first);
  call.Return(text.Finish());
}

}  // namespace

void FormatBraces(OperatorCall& call) {
  core::String* const format = FormatString(call);
  if (format == nullptr) return;
  TextBuilder text(call);
  int used = 0;
  for (int64_t i = 0; i < format->size; ++i) {
    const char* const at = format->data() + i;
    if (at[0] == '{' && at[1] == '}') {
      text.PutValue(NextArgument(call, used));
      ++i;
    } else {
      text.Put(at, 1);
    }
  }
  call.Return(text.Finish());
}

void FormatPercents(OperatorCall& call) {
  core::String* const format = FormatString(call);
  if (format == nullptr) return;
  TextBuilder text(call);
  int used = 0;
  for (int64_t i = 0; i < format->size; ++i) {
    const char* const at = format->data() + i;
    if (at[0] == '%') ++i;
    if (at[0] == '%' && at[1] != '%') {
      PutConversion(call, text, at[1], NextArgument(call, used));
    } else {
      text.Put(at, 1);
    }
  }
  call.Check(used + 1 == call.arg_count(), "too many arguments");
  call.Return(text.Finish());
}

// To standard error, which leaves standard output to the program's results.
void PrintValues(OperatorCall& call) {
  TextBuilder text(call);
  for (int i = 0; i < call.arg_count(); ++i) {
    if (i > 0) text.Put(" ");
    text.PutValue(call.arg(ArgumentIndex(i)));
  }
  const Value line = text.Finish();
  if (call.ok()) std::fprintf(stderr, "%s\n", line.text());
}

void StringToInt(OperatorCall& call) {
  char* end = nullptr;
  errno = 0;
  const int64_t number = std::strtoll(call.text(kA), &end, 10);
  ReturnParsed(call, number, *end == '\0' && errno == 0);
}

void StringToFloat(OperatorCall& call) {
  char* end = nullptr;
  const double number = std::strtod(call.text(kA), &end);
  ReturnParsed(call, number, *end == '\0');
}

void IntToBinary(OperatorCall& call) { ReturnInBase(call, "0b", 1); }
void IntToOctal(OperatorCall& call) { ReturnInBase(call, "0o", 3); }
void IntToHex(OperatorCall& call) { ReturnInBase(call, "0x", 4); }

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(FormatBraces),
     DTypeRule::kNone,
     {},
     "aten::format(str self, ...) -> str",
     kPure},
    {WHITTLE_FUNCTION(FormatPercents),
     DTypeRule::kNone,
     {},
     "aten::percentFormat(str self, ...) -> str",
     kPure},
    {WHITTLE_FUNCTION(PrintValues),
     DTypeRule::kNone,
     {},
     "prim::Print(...) -> ();"
     "aten::_print(str s) -> ()",
     kEffectful},
    {WHITTLE_FUNCTION(StringToInt),
     DTypeRule::kNone,
     {},
     "aten::Int.str(str a) -> int",
     kPure},
    {WHITTLE_FUNCTION(StringToFloat),
     DTypeRule::kNone,
     {},
     "aten::Float.str(str a) -> float",
     kPure},
    {WHITTLE_FUNCTION(IntToBinary),
     DTypeRule::kNone,
     {},
     "aten::bin(int i) -> str",
     kPure},
    {WHITTLE_FUNCTION(IntToOctal),
     DTypeRule::kNone,
     {},
     "aten::oct(int i) -> str",
     kPure},
    {WHITTLE_FUNCTION(IntToHex),
     DTypeRule::kNone,
     {},
     "aten::hex(int i) -> str",
     kPure},
};
WHITTLE_OPERATOR_FAMILY(formatting, kOperators);

}  // namespace whittle::ops
