// Strings as sequences of characters. As in TorchScript, a character is a byte,
// and only ASCII letters have a case.

#include <cstdint>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/concatenation.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/sequences.h"
#include "runtime/ops/support/text_builder.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf);

int64_t LengthOf(const OperatorCall& call, ArgumentIndex argument) {
  return call.arg(argument).string()->size;
}

Ordering OrderOfArguments(const OperatorCall& call) {
  WHITTLE_ARGUMENTS(kA, kB);
  return OrderOfStrings(call.arg(kA), call.arg(kB));
}

// Those of <cctype> depend on the app's locale.
bool IsLower(char c) { return c >= 'a' && c <= 'z'; }
bool IsUpper(char c) { return c >= 'A' && c <= 'Z'; }
bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsLetter(char c) { return IsLower(c) || IsUpper(c); }
bool IsLetterOrDigit(char c) { return IsLetter(c) || IsDigit(c); }
bool IsSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

int64_t CountCharacters(const OperatorCall& call, bool (*test)(char)) {
  int64_t count = 0;
  for (int64_t i = 0; i < LengthOf(call, kSelf); ++i) {
    if (test(call.text(kSelf)[i])) ++count;
  }
  return count;
}

void ReturnWhetherAll(OperatorCall& call, bool (*test)(char)) {
  const int64_t count = CountCharacters(call, test);
  call.Return(count > 0 && count == LengthOf(call, kSelf));
}

// Swaps the case of each letter that `wrong` picks, given the text and a place.
void ReturnRecased(OperatorCall& call, bool (*wrong)(const char*, int64_t)) {
  const Value copy = call.NewString(call.text(kSelf), LengthOf(call, kSelf));
  for (int64_t i = 0; call.ok() && i < LengthOf(call, kSelf); ++i) {
    if (wrong(call.text(kSelf), i)) copy.string()->data()[i] ^= 'a' - 'A';
  }
  call.Return(copy);
}

// `halves_before` is how much of the padding comes first: 0, 1 or 2 halves.
void ReturnPadded(OperatorCall& call, int halves_before) {
  WHITTLE_ARGUMENTS(kSelf, kWidth, kFillchar);
  const int64_t width = call.integer(kWidth);
  if (!call.Check(LengthOf(call, kFillchar) == 1,
                  "the fill must be one character") ||
      !call.Check(width <= kMaxRepeatedSize, "cannot pad to {}", width)) {
    return;
  }
  const int64_t padding =
      width > LengthOf(call, kSelf) ? width - LengthOf(call, kSelf) : 0;
  const int64_t before = (padding * halves_before + (width & 1)) / 2;
  TextBuilder text(call);
  for (int64_t i = 0; i <= padding && call.ok(); ++i)
    text.PutString(call.arg(i == before ? kSelf : kFillchar));
  call.Return(text.Finish());
}

}  // namespace

void StringLength(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kS);
  call.Return(LengthOf(call, kS));
}

void StringGetItem(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kS, kIndex);
  int64_t index = call.integer(kIndex);
  if (WrapItemIndex(call, index, LengthOf(call, kS)))
    call.Return(call.NewString(call.text(kS) + index, 1));
}

void StringSlice(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kString);
  const ItemSlice slice = SliceOfArguments(call, LengthOf(call, kString));
  if (slice.step == 1)
    return call.Return(
        call.NewString(call.text(kString) + slice.start, slice.count));
  const Value part = call.NewString(nullptr, slice.count);
  for (int64_t i = 0; call.ok() && i < slice.count; ++i)
    part.string()->data()[i] = call.text(kString)[slice.start + i * slice.step];
  call.Return(part);
}

void StringCharacters(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kT);
  const Value list = call.NewList();
  for (int64_t i = 0; i < LengthOf(call, kT); ++i)
    call.Append(list, call.NewString(call.text(kT) + i, 1));
  call.Return(list);
}

void StringConcatenate(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kA, kB);
  call.Return(Concatenated(call, call.arg(kA), call.arg(kB)));
}

void StringJoin(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kValues);
  call.Return(Joined(call, call.arg(kValues), call.arg(kSelf)));
}

void StringEq(OperatorCall& call) {
  call.Return(OrderOfArguments(call) == Ordering::kEqual);
}
void StringNe(OperatorCall& call) {
  call.Return(OrderOfArguments(call) != Ordering::kEqual);
}
void StringLt(OperatorCall& call) {
  call.Return(OrderOfArguments(call) == Ordering::kLess);
}
void StringGt(OperatorCall& call) {
  call.Return(OrderOfArguments(call) == Ordering::kGreater);
}
void StringLe(OperatorCall& call) {
  call.Return(OrderOfArguments(call) != Ordering::kGreater);
}
void StringGe(OperatorCall& call) {
  call.Return(OrderOfArguments(call) != Ordering::kLess);
}

void CharacterCode(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kString);
  call.Check(LengthOf(call, kString) == 1, "needs one character, not {}",
             LengthOf(call, kString));
  call.Return(static_cast<uint8_t>(*call.text(kString)));
}

void CharacterOfCode(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kI);
  const int64_t code = call.integer(kI);
  call.Check(code >= 0 && code < 0x110000, "{} is not a character", code);
  const auto character = static_cast<char>(code);
  call.Return(call.NewString(&character, 1));
}

void StringLower(OperatorCall& call) {
  ReturnRecased(call, [](const char* s, int64_t i) { return IsUpper(s[i]); });
}
void StringUpper(OperatorCall& call) {
  ReturnRecased(call, [](const char* s, int64_t i) { return IsLower(s[i]); });
}
void StringSwapCase(OperatorCall& call) {
  ReturnRecased(call, [](const char* s, int64_t i) { return IsLetter(s[i]); });
}
void StringCapitalize(OperatorCall& call) {
  ReturnRecased(call, [](const char* s, int64_t i) {
    return i > 0 ? IsUpper(s[i]) : IsLower(s[i]);
  });
}
void StringTitle(OperatorCall& call) {
  ReturnRecased(call, [](const char* s, int64_t i) {
    return i > 0 && IsLetter(s[i - 1]) ? IsUpper(s[i]) : IsLower(s[i]);
  });
}

void StringIsDigit(OperatorCall& call) { ReturnWhetherAll(call, IsDigit); }
void StringIsAlpha(OperatorCall& call) { ReturnWhetherAll(call, IsLetter); }
void StringIsSpace(OperatorCall& call) { ReturnWhetherAll(call, IsSpace); }
void StringIsAlnum(OperatorCall& call) {
  ReturnWhetherAll(call, IsLetterOrDigit);
}
void StringIsLower(OperatorCall& call) {
  call.Return(CountCharacters(call, IsLower) > 0 &&
              CountCharacters(call, IsUpper) == 0);
}
void StringIsUpper(OperatorCall& call) {
  call.Return(CountCharacters(call, IsUpper) > 0 &&
              CountCharacters(call, IsLower) == 0);
}

void StringAlignLeft(OperatorCall& call) { ReturnPadded(call, 0); }
void StringCenter(OperatorCall& call) { ReturnPadded(call, 1); }
void StringAlignRight(OperatorCall& call) { ReturnPadded(call, 2); }

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(StringLength),
     DTypeRule::kNone,
     {},
     "aten::len.str(str s) -> int",
     kPure},
    {WHITTLE_FUNCTION(StringGetItem),
     DTypeRule::kNone,
     {},
     "aten::__getitem__.str(str s, int index) -> str;"
     "prim::StringIndex(str string, int index) -> str",
     kPure},
    {WHITTLE_FUNCTION(StringSlice),
     DTypeRule::kNone,
     {},
     "aten::slice.str(str string, int? start=None, int? end=None, int step=1) "
     "-> str",
     kPure},
    {WHITTLE_FUNCTION(StringCharacters),
     DTypeRule::kNone,
     {},
     "aten::list(str t) -> str[]",
     kPure},
    {WHITTLE_FUNCTION(StringConcatenate),
     DTypeRule::kNone,
     {},
     "aten::add.str(str a, str b) -> str",
     kPure},
    {WHITTLE_FUNCTION(StringJoin),
     DTypeRule::kNone,
     {},
     "aten::join(str self, str[] values) -> str",
     kPure},
    {WHITTLE_FUNCTION(StringEq),
     DTypeRule::kNone,
     {},
     "aten::eq.str(str a, str b) -> bool",
     kPure},
    {WHITTLE_FUNCTION(StringNe),
     DTypeRule::kNone,
     {},
     "aten::ne.str(str a, str b) -> bool",
     kPure},
    {WHITTLE_FUNCTION(StringLt),
     DTypeRule::kNone,
     {},
     "aten::lt.str(str a, str b) -> bool",
     kPure},
    {WHITTLE_FUNCTION(StringGt),
     DTypeRule::kNone,
     {},
     "aten::gt.str(str a, str b) -> bool",
     kPure},
    {WHITTLE_FUNCTION(StringLe),
     DTypeRule::kNone,
     {},
     "aten::le.str(str a, str b) -> bool",
     kPure},
    {WHITTLE_FUNCTION(StringGe),
     DTypeRule::kNone,
     {},
     "aten::ge.str(str a, str b) -> bool",
     kPure},
    {WHITTLE_FUNCTION(CharacterCode),
     DTypeRule::kNone,
     {},
     "aten::ord(str string) -> int",
     kPure},
    {WHITTLE_FUNCTION(CharacterOfCode),
     DTypeRule::kNone,
     {},
     "aten::chr(int i) -> str",
     kPure},
    {WHITTLE_FUNCTION(StringLower),
     DTypeRule::kNone,
     {},
     "aten::lower(str self) -> str",
     kPure},
    {WHITTLE_FUNCTION(StringUpper),
     DTypeRule::kNone,
     {},
     "aten::upper(str self) -> str",
     kPure},
    {WHITTLE_FUNCTION(StringSwapCase),
     DTypeRule::kNone,
     {},
     "aten::swapcase(str self) -> str",
     kPure},
    {WHITTLE_FUNCTION(StringCapitalize),
     DTypeRule::kNone,
     {},
     "aten::capitalize(str self) -> str",
     kPure},
    {WHITTLE_FUNCTION(StringTitle),
     DTypeRule::kNone,
     {},
     "aten::title(str self) -> str",
     kPure},
    {WHITTLE_FUNCTION(StringIsDigit),
     DTypeRule::kNone,
     {},
     "aten::isdigit(str self) -> bool;"
     "aten::isdecimal(str self) -> bool;"
     "aten::isnumeric(str self) -> bool",
     kPure},
    {WHITTLE_FUNCTION(StringIsAlpha),
     DTypeRule::kNone,
     {},
     "aten::isalpha(str self) -> bool",
     kPure},
    {WHITTLE_FUNCTION(StringIsSpace),
     DTypeRule::kNone,
     {},
     "aten::isspace(str self) -> bool",
     kPure},
    {WHITTLE_FUNCTION(StringIsAlnum),
     DTypeRule::kNone,
     {},
     "aten::isalnum(str self) -> bool",
     kPure},
    {WHITTLE_FUNCTION(StringIsLower),
     DTypeRule::kNone,
     {},
     "aten::islower(str self) -> bool",
     kPure},
    {WHITTLE_FUNCTION(StringIsUpper),
     DTypeRule::kNone,
     {},
     "aten::isupper(str self) -> bool",
     kPure},
    {WHITTLE_FUNCTION(StringAlignLeft),
     DTypeRule::kNone,
     {},
     "aten::ljust(str self, int width, str fillchar=\" \") -> str",
     kPure},
    {WHITTLE_FUNCTION(StringCenter),
     DTypeRule::kNone,
     {},
     "aten::center(str self, int width, str fillchar=\" \") -> str",
     kPure},
    {WHITTLE_FUNCTION(StringAlignRight),
     DTypeRule::kNone,
     {},
     "aten::rjust(str self, int width, str fillchar=\" \") -> str",
     kPure},
};
WHITTLE_OPERATOR_FAMILY(strings, kOperators);

}  // namespace whittle::ops
