#include "catalog/schema.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "util/status_macros.h"

namespace whittle::catalog {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

// The first `wanted` character that is outside all brackets and quotes.
size_t FindOutside(std::string_view text, char wanted) {
  int depth = 0;
  char quote = '\0';
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote != '\0') {
      if (c == quote) quote = '\0';
      continue;
    }
    if (depth == 0 && c == wanted) return i;
    if (c == '"' || c == '\'') quote = c;
    depth += static_cast<int>(c == '(' || c == '[') -
             static_cast<int>(c == ')' || c == ']');
  }
  return kNotFound;
}

std::vector<std::string_view> SplitList(std::string_view text) {
  std::vector<std::string_view> items;
  for (text = absl::StripAsciiWhitespace(text); !text.empty();) {
    const size_t comma = FindOutside(text, ',');
    items.push_back(absl::StripAsciiWhitespace(text.substr(0, comma)));
    text = comma == kNotFound ? "" : text.substr(comma + 1);
  }
  return items;
}

// Adds an annotation without its brackets, such as "a|b! -> *".
void AddAnnotation(std::string_view text, Alias& alias) {
  alias.written |= absl::StrContains(text, '!');
  const std::pair<std::string_view, std::string_view> sides =
      absl::StrSplit(text, "->");
  const auto add = [](std::string_view side, std::vector<std::string>& sets) {
    for (const std::string_view set :
         absl::StrSplit(side, absl::ByAnyChar("|! "), absl::SkipEmpty()))
      sets.emplace_back(set);
  };
  add(sides.first, alias.sets);
  add(sides.second, alias.sets_after);
}

// Moves the annotations out of a type such as "Tensor(a)[]" or "t[](a!)". The
// brackets of Dict(str, t) and of tuples stay.
void TakeAliases(Argument& argument) {
  std::string& type = argument.type;
  for (size_t open = type.find('(', 1); open != kNotFound;
       open = type.find('(', open + 1)) {
    const size_t close = type.find(')', open);
    if (close == kNotFound) return;
    if (type[open - 1] == '(' || type[open - 1] == ' ' ||
        absl::EndsWith(type.substr(0, open), "Dict"))
      continue;
    const bool outermost = type.find_first_not_of('?', close + 1) == kNotFound;
    AddAnnotation(type.substr(open + 1, close - open - 1),
                  outermost ? argument.alias : argument.item_alias);
    type.erase(open, close - open + 1);
    --open;
  }
}

Argument ParseArgument(std::string_view text) {
  Argument argument;
  if (const size_t equals = FindOutside(text, '='); equals != kNotFound) {
    argument.default_value = text.substr(equals + 1);
    text = text.substr(0, equals);
  }
  const size_t space = FindOutside(text, ' ');
  argument.type = text.substr(0, space);
  if (space != kNotFound) argument.name = text.substr(space + 1);
  TakeAliases(argument);
  return argument;
}

std::string AliasToString(const Alias& alias) {
  if (alias.empty()) return "";
  return absl::StrCat("(", absl::StrJoin(alias.sets, "|"),
                      alias.written ? "!" : "",
                      alias.sets_after.empty() ? "" : " -> ",
                      absl::StrJoin(alias.sets_after, "|"), ")");
}

std::string ArgumentToString(const Argument& argument) {
  std::string text = argument.type;
  text.insert(text.size() - (absl::EndsWith(text, "?") ? 1 : 0),
              AliasToString(argument.alias));
  if (!argument.item_alias.empty()) {
    text.insert(std::min(text.find_first_of("?[)"), text.size()),
                AliasToString(argument.item_alias));
  }
  if (!argument.name.empty()) absl::StrAppend(&text, " ", argument.name);
  if (argument.default_value)
    absl::StrAppend(&text, "=", *argument.default_value);
  return text;
}

// The letters for one value of a type and for a list of them.
std::string_view LettersOf(std::string_view type) {
  static const auto& letters =
      *new std::map<std::string_view, std::string_view>{
          {"Tensor", "tu"},  {"Tensor?", "Tv"},      {"int", "ij"},
          {"SymInt", "ij"},  {"ScalarType", "ij"},   {"Layout", "ij"},
          {"float", "fg"},   {"MemoryFormat", "ij"}, {"bool", "bc"},
          {"SymBool", "bc"}, {"Scalar", "no"},       {"str", "sw"}};
  if (const auto found = letters.find(type); found != letters.end())
    return found->second;
  return absl::StartsWith(type, "Dict(") ? "dl" : "al";
}

char LetterOf(const Argument& argument) {
  std::string_view type = argument.type;
  const bool optional = absl::ConsumeSuffix(&type, "?");
  const bool list = absl::EndsWith(type, "]");
  const char letter =
      LettersOf(list ? type.substr(0, type.rfind('[')) : type)[list ? 1 : 0];
  return optional ? absl::ascii_toupper(letter) : letter;
}

std::string EncodeFloat(double value) {
  char buffer[32];
  std::string text(buffer, std::to_chars(buffer, buffer + sizeof(buffer), value,
                                         std::chars_format::scientific)
                               .ptr);
  const size_t point = text.find('.');
  if (point == kNotFound) return absl::StrCat("f", text, ",");
  const size_t e = text.find('e');
  const int exponent =
      std::stoi(text.substr(e + 1)) - static_cast<int>(e - point - 1);
  return absl::StrCat("f", text.substr(0, e).erase(point, 1), "e", exponent,
                      ",");
}

absl::StatusOr<std::string> EncodeValue(std::string_view text, bool is_float) {
  static const auto& named = *new std::map<std::string_view, std::string_view>{
      {"None", "n,"},   {"True", "b1,"},
      {"False", "b0,"}, {"contiguous_format", "i0,"},
      {"long", "i4,"},  {"Mean", "i1,"}};
  if (const auto found = named.find(text); found != named.end())
    return std::string(found->second);
  int64_t integer = 0;
  double real = 0;
  if (!is_float && absl::SimpleAtoi(text, &integer))
    return absl::StrCat("i", integer, ",");
  if (absl::SimpleAtod(text, &real)) return EncodeFloat(real);
  std::string unescaped;
  if (text.size() >= 2 && (text[0] == '"' || text[0] == '\'') &&
      absl::CUnescape(text.substr(1, text.size() - 2), &unescaped) &&
      !absl::StrContains(unescaped, ',')) {
    return absl::StrCat("s", unescaped, ",");
  }
  return absl::InvalidArgumentError(
      absl::StrCat("cannot encode the default ", text));
}

absl::StatusOr<std::string> EncodeDefault(const Argument& argument) {
  std::string_view text = *argument.default_value;
  const bool is_float = argument.element_type() == "float";
  const size_t bracket = argument.type.find('[');
  if (bracket == kNotFound || text == "None")
    return EncodeValue(text, is_float);
  // "int[2] stride=1" means [1, 1].
  const std::vector<std::string_view> items =
      absl::ConsumePrefix(&text, "[")
          ? SplitList(absl::StripSuffix(text, "]"))
          : std::vector(std::max(argument.type[bracket + 1] - '0', 0), text);
  std::string encoded = absl::StrCat("l", items.size(), ",");
  for (std::string_view item : items) {
    WHITTLE_ASSIGN_OR_RETURN(const std::string value,
                             EncodeValue(item, is_float));
    encoded += value;
  }
  return encoded;
}

}  // namespace

bool IsPlainType(std::string_view type) {
  static constexpr std::string_view kPlain[] = {
      "int",    "float",  "bool",       "str",          "Scalar",   "SymInt",
      "Device", "Layout", "ScalarType", "MemoryFormat", "Generator"};
  return std::ranges::find(kPlain, type) != std::end(kPlain);
}

bool Alias::is_wildcard() const {
  return std::ranges::find(sets, "*") != sets.end();
}

bool Alias::Overlaps(const Alias& other) const {
  const auto is_shared = [&](const std::string& set) {
    return set != "*" && (std::ranges::count(other.sets, set) > 0 ||
                          std::ranges::count(other.sets_after, set) > 0);
  };
  return std::ranges::any_of(sets, is_shared) ||
         std::ranges::any_of(sets_after, is_shared);
}

bool Argument::is_container() const {
  return type.starts_with("Dict(") || type.ends_with("]") ||
         type.ends_with("]?");
}

std::string_view Argument::element_type() const {
  return std::string_view(type).substr(
      0, std::min(FindOutside(type, '['), FindOutside(type, '?')));
}

std::string_view Schema::name_without_overload() const {
  return std::string_view(name).substr(0, name.find('.'));
}

std::optional<int> Schema::IndexOf(std::string_view argument) const {
  const auto found = std::ranges::find(arguments, argument, &Argument::name);
  if (found == arguments.end()) return std::nullopt;
  return static_cast<int>(found - arguments.begin());
}

std::string Schema::ToString() const {
  std::vector<std::string> inputs;
  bool in_keywords = false;
  for (const Argument& argument : arguments) {
    if (argument.keyword_only && !std::exchange(in_keywords, true))
      inputs.emplace_back("*");
    inputs.push_back(ArgumentToString(argument));
  }
  if (variadic) inputs.emplace_back("...");
  const std::string outputs = absl::StrJoin(
      results, ", ", [](std::string* out, const Argument& result) {
        *out += ArgumentToString(result);
      });
  const bool bare = results.size() == 1 && outputs[0] != '(';
  return absl::StrCat(name, "(", absl::StrJoin(inputs, ", "), ") -> ",
                      bare ? outputs : "(" + outputs + ")");
}

absl::StatusOr<Schema> ParseSchema(std::string_view text) {
  const size_t open = text.find('(');
  const size_t arrow = FindOutside(text, '-');
  if (open == kNotFound || arrow == kNotFound || arrow < open + 3 ||
      text.substr(arrow - 2, 5) != ") -> ") {
    return absl::InvalidArgumentError(
        absl::StrCat("expected NAME(ARGUMENTS) -> RESULTS, not: ", text));
  }
  Schema schema;
  schema.name = text.substr(0, open);
  bool keyword_only = false;
  for (std::string_view item :
       SplitList(text.substr(open + 1, arrow - open - 3))) {
    if (item == "*") {
      keyword_only = true;
    } else if (item == "...") {
      schema.variadic = true;
    } else {
      schema.arguments.push_back(ParseArgument(item));
      schema.arguments.back().keyword_only = keyword_only;
    }
  }
  std::string_view results = text.substr(arrow + 3);
  if (absl::StartsWith(results, "(") && absl::EndsWith(results, ")"))
    results = results.substr(1, results.size() - 2);
  for (std::string_view item : SplitList(results))
    schema.results.push_back(ParseArgument(item));
  return schema;
}

absl::StatusOr<std::string> SignatureOf(const Schema& schema) {
  if (schema.variadic) return "*";
  std::string letters;
  std::string defaults;
  for (const Argument& argument : schema.arguments) {
    letters += LetterOf(argument);
    if (argument.is_out()) continue;
    if (!argument.default_value) {
      defaults.clear();  // Only the last arguments can be left out.
      continue;
    }
    WHITTLE_ASSIGN_OR_RETURN(const std::string encoded,
                             EncodeDefault(argument));
    defaults += encoded;
  }
  // A search of a list may end at the first item, so it checks them as it goes.
  if (letters == "ji" || letters == "gf" || letters == "cb" || letters == "ws")
    letters[0] = 'l';
  return defaults.empty() ? letters : absl::StrCat(letters, ":", defaults);
}

}  // namespace whittle::catalog
