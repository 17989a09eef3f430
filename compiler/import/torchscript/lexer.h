// Splits source into tokens, with Python's rules for lines and indentation.

#ifndef WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_LEXER_H_
#define WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_LEXER_H_

#include <cstdint>
#include <string_view>
#include <vector>

namespace whittle::compiler::torchscript {

struct Token {
  enum class Kind : uint8_t {
    kName,  // Keywords too.
    kNumber,
    kString,  // With its quotes and escapes.
    kSymbol,
    kNewline,
    kIndent,
    kDedent,
    kEnd,
  };

  Kind kind;
  int line;
  std::string_view text;  // Part of the source.
};

// The last token is a kEnd. The tokens count against `tokens_left`. `file` is
// for messages.
std::vector<Token> Tokenize(std::string_view source, std::string_view file,
                            int64_t& tokens_left);

// For all of an archive's source.
inline constexpr int64_t kMaxTokens = 4'000'000;

}  // namespace whittle::compiler::torchscript

#endif  // WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_LEXER_H_
