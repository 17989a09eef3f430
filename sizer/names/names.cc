#include "sizer/names/names.h"

#include <cstdint>
#include <utility>

#include "re2/re2.h"

namespace whittle::sizer {
namespace {

bool IsPrintableAscii(std::string_view text) {
  // With no early exit the loop is vectorised, and it sees every name.
  uint8_t other = 0;
  for (const char c : text) other |= static_cast<uint8_t>(c - ' ') > '~' - ' ';
  return other == 0;
}

// The length of the printable character that starts `text`, or 0.
size_t PrintableLength(std::string_view text) {
  const auto first = static_cast<uint8_t>(text[0]);
  if (first < 0x80) return first >= ' ' && first <= '~' ? 1 : 0;
  const size_t length = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : 2;
  if (first < 0xC0 || first > 0xF4 || text.size() < length) return 0;
  uint32_t point = first & (0x7F >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xC0) != 0x80) return 0;
    point = point << 6 | (text[i] & 0x3F);
  }
  constexpr uint32_t kLeast[] = {0, 0, 0xA0, 0x800, 0x10000};
  const bool surrogate = point >= 0xD800 && point <= 0xDFFF;
  const bool steers = (point >= 0x2028 && point <= 0x202E) ||
                      (point >= 0x2066 && point <= 0x2069);
  const bool valid = point >= kLeast[length] && point <= 0x10FFFF;
  return valid && !surrogate && !steers ? length : 0;
}

}  // namespace

void AppendPrintable(std::string_view name, std::string& text) {
  if (IsPrintableAscii(name)) {
    text += name;
    return;
  }
  constexpr char kHex[] = "0123456789abcdef";
  while (!name.empty()) {
    const size_t length = PrintableLength(name);
    if (length == 0) {
      text += {'\\', 'x', kHex[(name[0] >> 4) & 15], kHex[name[0] & 15]};
    }
    text += name.substr(0, length);
    name.remove_prefix(length == 0 ? 1 : length);
  }
}

std::string Printable(std::string name) {
  if (IsPrintableAscii(name)) return name;
  std::string text;
  AppendPrintable(name, text);
  return text;
}

bool IsOwnRow(std::string_view name) {
  static constexpr LazyRE2 kPattern = {kOwnRows};
  return name.starts_with('[') && RE2::FullMatch(name, *kPattern);
}

std::string UserRow(std::string name) {
  name = Printable(std::move(name));
  if (IsOwnRow(name)) name = '"' + name + '"';
  return name;
}

std::string StableName(std::string_view name) {
  static constexpr LazyRE2 kSuffix = {
      R"((?: \(\.[\w.]+\)|::h[0-9a-f]{16}|\.(?:\d+|cold|constprop|isra|llvm|)"
      R"(localalias|lto_priv|part|specialized|__uniq))+$)"};
  static constexpr LazyRE2 kCounter = {
      R"((\$_|^GCC_except_table|^OUTLINED_FUNCTION_|^__unnamed_)\d+)"};
  std::string stable(name);
  if (IsOwnRow(name)) return stable;
  RE2::Replace(&stable, *kSuffix, "");
  RE2::GlobalReplace(&stable, *kCounter, R"(\1)");
  return stable.empty() ? std::string(name) : UserRow(std::move(stable));
}

}  // namespace whittle::sizer
