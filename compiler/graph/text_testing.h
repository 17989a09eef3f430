// For tests that state graphs as text.

#ifndef WHITTLE_COMPILER_GRAPH_TEXT_TESTING_H_
#define WHITTLE_COMPILER_GRAPH_TEXT_TESTING_H_

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "compiler/graph/parse.h"

namespace whittle::graph {

// A mistake in the text throws, which fails the test with the parser's message.
inline Module Parsed(std::string_view text) {
  absl::StatusOr<Module> module = ParseModule(text);
  if (!module.ok()) throw std::invalid_argument(module.status().ToString());
  return *std::move(module);
}

// A raw string literal as the printer would give it: without its first line
// break and its indentation.
inline std::string Unindented(std::string_view text) {
  text = absl::StripTrailingAsciiWhitespace(text.substr(1));
  const size_t indent = text.find_first_not_of(' ');
  std::string result;
  for (const std::string_view line : absl::StrSplit(text, '\n'))
    absl::StrAppend(&result, line.substr(std::min(indent, line.size())), "\n");
  return result;
}

}  // namespace whittle::graph

#endif  // WHITTLE_COMPILER_GRAPH_TEXT_TESTING_H_
