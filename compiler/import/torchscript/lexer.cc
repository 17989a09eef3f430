#include "compiler/import/torchscript/lexer.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "compiler/import/torchscript/error.h"

namespace whittle::compiler::torchscript {
namespace {

using enum Token::Kind;

constexpr size_t kMaxNameLength = 1024;

bool IsNameCharacter(char c) {
  return absl::ascii_isalnum(c) || c == '_' || !absl::ascii_isascii(c);
}

class Lexer {
 public:
  Lexer(std::string_view source, std::string_view file, int64_t& tokens_left)
      : rest_(source), file_(file), tokens_left_(tokens_left) {}

  std::vector<Token> Run() {
    while (!rest_.empty()) ReadLine();
    SetIndent(0);
    Add(kEnd, 0);
    return std::move(tokens_);
  }

 private:
  [[noreturn]] void Fail(std::string_view cause) const {
    Damaged(file_, ":", line_, ": ", cause);
  }

  char At(size_t index) const {
    return index < rest_.size() ? rest_[index] : '\0';
  }

  void Add(Token::Kind kind, size_t length) {
    if (--tokens_left_ < 0)
      OverLimit("the source has more than ", kMaxTokens, " tokens");
    tokens_.push_back({kind, line_, rest_.substr(0, length)});
    rest_.remove_prefix(length);
  }

  void SkipTo(size_t position) {
    rest_.remove_prefix(std::min(position, rest_.size()));
  }

  // Spaces and a comment. Returns how many characters that was.
  size_t SkipBlanks() {
    const size_t before = rest_.size();
    SkipTo(rest_.find_first_not_of(" \t\r"));
    if (At(0) == '#') SkipTo(rest_.find('\n'));
    return before - rest_.size();
  }

  bool SkipLineBreak() {
    if (At(0) != '\n') return false;
    SkipTo(1);
    ++line_;
    return true;
  }

  void SetIndent(size_t width) {
    if (width > indents_.back()) {
      indents_.push_back(width);
      Add(kIndent, 0);
    }
    for (; width < indents_.back(); indents_.pop_back()) Add(kDedent, 0);
    if (width != indents_.back()) Fail("the indentation matches no outer line");
  }

  // A line goes on for as long as a bracket is open.
  void ReadLine() {
    const size_t width = SkipBlanks();
    if (rest_.empty() || SkipLineBreak()) return;
    SetIndent(width);
    int64_t open_brackets = 0;
    for (; !rest_.empty() && (At(0) != '\n' || open_brackets > 0);
         SkipBlanks()) {
      if (SkipLineBreak()) continue;
      const char first = At(0);
      if (absl::StrContains("([{", first)) ++open_brackets;
      if (absl::StrContains(")]}", first)) --open_brackets;
      ReadToken(first);
    }
    Add(kNewline, 0);
  }

  void ReadToken(char first) {
    if (absl::ascii_isdigit(first)) return Add(kNumber, NumberLength());
    if (first == '"' || first == '\'') return Add(kString, StringLength());
    if (IsNameCharacter(first)) {
      const size_t length =
          std::ranges::find_if_not(rest_, IsNameCharacter) - rest_.begin();
      if (length > kMaxNameLength)
        OverLimit("a name has more than ", kMaxNameLength, " characters");
      return Add(kName, length);
    }
    for (const char* pair :
         {"->", "==", "!=", "<=", ">=", "//", "**", "<<", ">>"}) {
      if (first == pair[0] && At(1) == pair[1]) return Add(kSymbol, 2);
    }
    Add(kSymbol, 1);
  }

  size_t NumberLength() const {
    size_t length = 1;
    while (absl::ascii_isalnum(At(length)) || At(length) == '.' ||
           (absl::ascii_tolower(At(length - 1)) == 'e' &&
            (At(length) == '+' || At(length) == '-')))
      ++length;
    return length;
  }

  size_t StringLength() const {
    for (size_t i = 1; i < rest_.size() && rest_[i] != '\n'; ++i) {
      if (rest_[i] == rest_[0]) return i + 1;
      if (rest_[i] == '\\') ++i;
    }
    Fail("a string does not end");
  }

  std::string_view rest_;
  const std::string_view file_;
  int64_t& tokens_left_;
  int line_ = 1;
  std::vector<size_t> indents_ = {0};
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> Tokenize(std::string_view source, std::string_view file,
                            int64_t& tokens_left) {
  return Lexer(source, file, tokens_left).Run();
}

}  // namespace whittle::compiler::torchscript
