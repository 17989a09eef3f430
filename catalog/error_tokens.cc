#include "catalog/error_tokens.h"

#include <cstdint>
#include <map>
#include <optional>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "catalog/sources/sources.h"
#include "re2/re2.h"
#include "runtime/core/format.h"

namespace whittle::catalog {
namespace {

// No message of the runtime's holds others deeper than this.
constexpr int kMaxNesting = 8;

using Texts = std::map<uint32_t, std::string>;

// Every string literal of the runtime's source, which the tools carry anyway.
Texts ReadTexts() {
  static const LazyRE2 kNext = {
      R"re(//[^\n]*|/\*(?s:.*?)\*/|\w+'\w+|'(?:[^'\\\n]|\\.)+'|((?:"(?:[^"\\\n]|\\.)*"[\s\\]*)+))re"};
  static const LazyRE2 kPiece = {R"re("((?:[^"\\\n]|\\.)*)")re"};
  Texts texts;
  for (const SourceFile& file : RuntimeSources()) {
    if (!file.path.starts_with("runtime/")) continue;
    std::string_view source = file.text;
    for (std::string_view literals;
         RE2::FindAndConsume(&source, *kNext, &literals);) {
      std::string text;
      for (std::string piece;
           RE2::FindAndConsume(&literals, *kPiece, &piece);) {
        if (std::string plain; absl::CUnescape(piece, &plain)) text += plain;
      }
      texts.emplace(core::TokenOf(text.c_str()), text);
    }
  }
  return texts;
}

// Takes "{...}" from the front of `rest`, and gives what is between them.
std::optional<std::string_view> TakeArgument(std::string_view& rest) {
  if (!rest.starts_with('{')) return std::nullopt;
  size_t end = 0;
  for (int depth = 1; depth > 0 && ++end < rest.size();)
    depth +=
        static_cast<int>(rest[end] == '{') - static_cast<int>(rest[end] == '}');
  // A log may have cut the message off.
  const std::string_view argument = rest.substr(1, end - 1);
  rest.remove_prefix(end < rest.size() ? end + 1 : end);
  return argument;
}

class Explainer {
 public:
  std::string Expand(std::string_view rest, int nesting) {
    static const LazyRE2 kToken = {R"((?s)(.*?)(E(\d{1,10})))", RE2::Latin1};
    std::string text;
    std::string_view before;
    std::string_view token;
    for (uint64_t number = 0;
         nesting < kMaxNesting &&
         RE2::Consume(&rest, *kToken, &before, &token, &number);) {
      const auto format = number <= UINT32_MAX
                              ? texts_.find(static_cast<uint32_t>(number))
                              : texts_.end();
      absl::StrAppend(&text, before,
                      format == texts_.end()
                          ? std::string(token)
                          : Fill(format->second, rest, nesting));
    }
    return absl::StrCat(text, rest);
  }

  bool found_any() const { return found_any_; }

 private:
  std::string Fill(std::string_view format, std::string_view& rest,
                   int nesting) {
    found_any_ = true;
    std::string text;
    bool first = true;
    for (const std::string_view piece : absl::StrSplit(format, "{}")) {
      if (!first) text += Expand(TakeArgument(rest).value_or("?"), nesting + 1);
      first = false;
      text += piece;
    }
    return text;
  }

  const Texts texts_ = ReadTexts();
  bool found_any_ = false;
};

}  // namespace

absl::StatusOr<std::string> ExplainError(std::string_view message) {
  Explainer explainer;
  std::string text = explainer.Expand(message, 0);
  if (explainer.found_any()) return text;
  return absl::NotFoundError(
      "the message has no token that this Whittle knows, such as "
      "E123456789{3}; give the whole message, in quotes, to the release that "
      "built the runtime");
}

}  // namespace whittle::catalog
