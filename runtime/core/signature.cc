#include "runtime/core/signature.h"

#include <cstdlib>
#include <cstring>

namespace whittle::core {
namespace {

bool Accepts(char letter, const Value& value) {
  if (letter < 'a') {
    if (value.is_none()) return true;
    letter += 'a' - 'A';
  }
  switch (letter) {
    case 'a':
      return true;
    case 't':
      return value.is(Kind::kTensor);
    case 'i':
    case 'b':
      return value.is(Kind::kInt) || value.is(Kind::kBool);
    case 'f':
    case 'n':
      return value.is_number();
    case 's':
      return value.is(Kind::kString);
    case 'd':
      return value.is(Kind::kDict);
    case 'l':
      return value.is(Kind::kList);
    default:
      break;
  }
  // Each list's letter is followed by that of its items.
  const char* list = "utjigfcbonwsvT";
  while (*list != letter) list += 2;
  const char item = list[1];
  for (int64_t i = 0; i < value.size(); ++i) {
    if (!Accepts(item, value[i])) return false;
  }
  return value.is(Kind::kList);
}

Value ParseDefault(const char*& cursor, RunContext& context) {
  const char kind = *cursor;
  const char* const text = cursor + 1;
  cursor = std::strchr(text, ',') + 1;
  if (kind == 'n') return {};
  if (kind == 's') return NewString(text, cursor - 1 - text, context);
  // Floats are written without a decimal point, which would depend on the
  // locale.
  if (kind == 'f') return std::strtod(text, nullptr);
  const int64_t number = std::strtoll(text, nullptr, 10);
  if (kind == 'b') return number != 0;
  if (kind == 'i') return number;
  Value list = NewSequence(Kind::kList, context);
  for (int64_t i = 0; i < number; ++i)
    Append(list, ParseDefault(cursor, context), context);
  return list;
}

}  // namespace

int ArgumentCount(const char* signature) {
  int count = 0;
  while (signature[count] >= 'A') ++count;
  return *signature == '*' ? -1 : count;
}

bool BindDefaults(OperatorUse& use, int specified, RunContext& context) {
  const char* const signature = use.entry->signature();
  const int count = ArgumentCount(signature);
  if (count < 0 || specified == count) return true;
  const Value all = NewSequence(Kind::kList, context);
  if (const char* cursor = std::strchr(signature, ':')) {
    for (++cursor; *cursor != '\0';)
      Append(all, ParseDefault(cursor, context), context);
  }
  const int missing = count - specified;
  if (missing < 0 || missing > all.size() || specified < use.entry->out_count) {
    return context.Fail<ErrorCode::kUnsupported>(
        "{} is called with {} arguments, but takes {}; was the model saved by "
        "a newer PyTorch?",
        use.name.text(), specified, count);
  }
  use.defaults = NewSequence(Kind::kList, all.sequence()->items.end() - missing,
                             missing, context);
  return context.ok();
}

bool CheckArguments(const char* signature, const Value* args, Status& status) {
  for (int i = 0; signature[i] >= 'A'; ++i) {
    if (!Accepts(signature[i], args[i])) {
      return status.Fail("argument {} cannot be this {}", i + 1,
                         KindName(args[i].kind()));
    }
  }
  return true;
}

}  // namespace whittle::core
