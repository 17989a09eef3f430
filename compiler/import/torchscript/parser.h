// Parses what PyTorch's serializer prints. Since people edit archives, it also
// takes operators, `elif`, `assert`, `raise` and early exits, which the
// serializer spells in other ways.

#ifndef WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_PARSER_H_
#define WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_PARSER_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "compiler/import/torchscript/syntax.h"

namespace whittle::compiler::torchscript {

// Of blocks, and of expressions.
inline constexpr int kMaxNesting = 400;

// The arguments are those of Tokenize.
std::vector<Statement> ParseSource(std::string_view source,
                                   std::string_view file, int64_t& tokens_left);
Expression ParseExpression(std::string_view source, std::string_view file,
                           int64_t& tokens_left);

}  // namespace whittle::compiler::torchscript

#endif  // WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_PARSER_H_
