// Strings as sequences of characters. As in TorchScript, a character is a byte,
// and only ASCII letters have a case.

#include <cstdint>

#include "runtime/ops/support/concatenation.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/sequences.h"
#include "runtime/ops/support/text_builder.h"

namespace whittle::ops {
namespace {

int64_t LengthOf(const OperatorCall& call, int argument) {
  return call.arg(argument).string()->size;
}

Ordering OrderOfArguments(const OperatorCall& call) {
  return OrderOfStrings(call.arg(0), call.arg(1));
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
  for (int64_t i = 0; i < LengthOf(call, 0); ++i) {
    if (test(call.text(0)[i])) ++count;
  }
  return count;
}

void ReturnWhetherAll(OperatorCall& call, bool (*test)(char)) {
  const int64_t count = CountCharacters(call, test);
  call.Return(count > 0 && count == LengthOf(call, 0));
}

// Swaps the case of each letter that `wrong` picks, given the text and a place.
void ReturnRecased(OperatorCall& call, bool (*wrong)(const char*, int64_t)) {
  const Value copy = call.NewString(call.text(0), LengthOf(call, 0));
  for (int64_t i = 0; call.ok() && i < LengthOf(call, 0); ++i) {
    if (wrong(call.text(0), i)) copy.string()->data()[i] ^= 'a' - 'A';
  }
  call.Return(copy);
}

// `halves_before` is how much of the padding comes first: 0, 1 or 2 halves.
void ReturnPadded(OperatorCall& call, int halves_before) {
  const int64_t width = call.integer(1);
  if (!call.Check(LengthOf(call, 2) == 1, "the fill must be one character") ||
      !call.Check(width <= kMaxRepeatedSize, "cannot pad to {}", width)) {
    return;
  }
  const int64_t padding =
      width > LengthOf(call, 0) ? width - LengthOf(call, 0) : 0;
  const int64_t before = (padding * halves_before + (width & 1)) / 2;
  TextBuilder text(call);
  for (int64_t i = 0; i <= padding && call.ok(); ++i)
    text.PutString(call.arg(i == before ? 0 : 2));
  call.Return(text.Finish());
}

}  // namespace

void StringLength(OperatorCall& call) { call.Return(LengthOf(call, 0)); }

void StringGetItem(OperatorCall& call) {
  int64_t index = call.integer(1);
  if (WrapItemIndex(call, index, LengthOf(call, 0)))
    call.Return(call.NewString(call.text(0) + index, 1));
}

void StringSlice(OperatorCall& call) {
  const ItemSlice slice = SliceOfArguments(call, LengthOf(call, 0));
  if (slice.step == 1)
    return call.Return(call.NewString(call.text(0) + slice.start, slice.count));
  const Value part = call.NewString(nullptr, slice.count);
  for (int64_t i = 0; call.ok() && i < slice.count; ++i)
    part.string()->data()[i] = call.text(0)[slice.start + i * slice.step];
  call.Return(part);
}

void StringCharacters(OperatorCall& call) {
  const Value list = call.NewList();
  for (int64_t i = 0; i < LengthOf(call, 0); ++i)
    call.Append(list, call.NewString(call.text(0) + i, 1));
  call.Return(list);
}

void StringConcatenate(OperatorCall& call) {
  call.Return(Concatenated(call, call.arg(0), call.arg(1)));
}

void StringJoin(OperatorCall& call) {
  call.Return(Joined(call, call.arg(1), call.arg(0)));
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
  call.Check(LengthOf(call, 0) == 1, "needs one character, not {}",
             LengthOf(call, 0));
  call.Return(static_cast<uint8_t>(*call.text(0)));
}

void CharacterOfCode(OperatorCall& call) {
  const int64_t code = call.integer(0);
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
