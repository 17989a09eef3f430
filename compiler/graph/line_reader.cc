#include "compiler/graph/line_reader.h"

#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "catalog/catalog.h"
#include "compiler/graph/constants.h"
#include "compiler/graph/print.h"
#include "re2/re2.h"

namespace whittle::graph {

using core::Kind;
using core::Value;

std::string_view LineReader::Peek() {
  return rest_ = absl::StripLeadingAsciiWhitespace(rest_);
}

void LineReader::Fail(std::string_view expected) {
  throw SyntaxError(
      absl::StrCat("expected ", expected, " before \"", rest_, "\""));
}

bool LineReader::Take(std::string_view text) {
  return Sees(text) && absl::ConsumePrefix(&rest_, text);
}

void LineReader::Expect(std::string_view text) {
  if (!Take(text)) Fail(text);
}

void LineReader::ExpectEnd() {
  if (!AtEnd()) Fail("the end of the line");
}

void LineReader::Items(std::string_view closing,
                       const std::function<void()>& item) {
  if (Take(closing)) return;
  do {
    item();
  } while (Take(","));
  Expect(closing);
}

std::string LineReader::Word() {
  static const LazyRE2 kWord = {R"(\s*((?:[\w.+-]|::)+))"};
  std::string word;
  if (!RE2::Consume(&rest_, *kWord, &word)) Fail("a name or a number");
  return word;
}

int LineReader::Integer() {
  static const LazyRE2 kInteger = {R"(\s*(\d+))"};
  int number = 0;
  if (!RE2::Consume(&rest_, *kInteger, &number)) Fail("a number");
  return number;
}

std::string LineReader::TypeName() {
  const std::string_view text = Peek();
  size_t end = 0;
  for (int depth = 0; end < text.size(); ++end) {
    if (depth == 0 &&
        std::string_view(",)]=").find(text[end]) != std::string_view::npos)
      break;
    depth += text[end] == '[' ? 1 : text[end] == ']' ? -1 : 0;
  }
  rest_.remove_prefix(end);
  return std::string(absl::StripTrailingAsciiWhitespace(text.substr(0, end)));
}

Value LineReader::Constant() {
  static const LazyRE2 kQuoted = {R"re(\s*"((?:[^"\\]|\\.)*)")re", RE2::Latin1};
  if (std::string quoted, text; RE2::Consume(&rest_, *kQuoted, &quoted)) {
    if (!absl::CUnescape(quoted, &text)) Fail("a string with C's escapes");
    return StringOf(text);
  }
  if (Take("[")) return Sequence(Kind::kList, "]");
  if (Take("(")) return Sequence(Kind::kTuple, ")");
  if (Take("{")) return Sequence(Kind::kDict, "}");
  const std::string word = Word();
  if (word == "None") return {};
  if (word == "True" || word == "False") return word == "True";
  if (word == core::KindName(Kind::kDevice)) return Value::Device();
  if (int64_t integer = 0; absl::SimpleAtoi(word, &integer)) return integer;
  if (double real = 0; absl::SimpleAtod(word, &real)) return real;
  const std::optional<DType> dtype = catalog::ParseDType(word);
  if (!dtype) throw SyntaxError(absl::StrCat(word, " is no constant"));
  return Tensor(*dtype);
}

Value LineReader::Sequence(Kind kind, std::string_view closing) {
  std::vector<Value> items;
  Items(closing, [&] {
    items.push_back(Constant());
    if (kind != Kind::kDict) return;
    Expect(":");
    items.push_back(Constant());
  });
  if (kind != Kind::kList) return SequenceOf(kind, items);
  const char* const item = items.empty() ? "int" : KindName(items[0].kind());
  return SequenceOf(kind, items, absl::StrCat("List[", item, "]"));
}

Value LineReader::Tensor(DType dtype) {
  constexpr int64_t kMostElements = 1 << 24;
  core::Dims sizes;
  Expect("[");
  Items("]", [&] {
    if (sizes.rank() == kMaxRank) Fail("fewer dimensions");
    sizes.Insert(sizes.rank(), Integer());
    if (sizes.Product() > kMostElements) Fail("a smaller tensor");
  });
  std::vector<double> elements;
  if (Take("{")) {
    Items("}", [&] { elements.push_back(Constant().real()); });
    if (std::ssize(elements) != sizes.Product()) Fail("all its elements");
  }
  while (std::ssize(elements) < sizes.Product())
    elements.push_back(1 + static_cast<double>(elements.size() % 7) / 4);
  return TensorOf(dtype, sizes, elements);
}

DTypeSet LineReader::DTypesNamed(const std::string& name) {
  if (name == "Tensor") return kAnyDType;
  if (name == "quantized") return catalog::kQuantizedDTypes;
  const std::optional<DType> dtype = catalog::ParseDType(name);
  if (!dtype) throw SyntaxError(absl::StrCat(name, " is no type"));
  return SetOf(*dtype);
}

void LineReader::ReadShape(Type& type) {
  type.ranks = kAnyRank;
  if (Take("<")) {
    type.ranks = 0;
    Items(">", [&] { type.ranks |= OnlyRank(Integer()); });
    type.sizes.resize(SoleRank(type.ranks).value_or(0));
  } else if (Take("[")) {
    Items("]", [&] {
      type.sizes.push_back(Take("?")   ? Size()
                           : Take("s") ? Size::Symbol(Integer())
                                       : Size::Number(Integer()));
    });
    type.ranks = OnlyRank(std::ssize(type.sizes));
  }
}

Type LineReader::ValueType() {
  if (Take("Any")) return Type::Any();
  Type type;
  if (Take("Never")) return type;
  do {
    if (Take("{")) {
      Items("}", [&] { type.dtypes |= DTypesNamed(Word()); });
    } else if (const std::string word = Word(); word == "None") {
      type.kinds |= OnlyKind(Kind::kNone);
      continue;
    } else if (const std::optional<Kind> kind = KindNamed(word)) {
      type.kinds |= OnlyKind(*kind);
      continue;
    } else {
      type.dtypes = DTypesNamed(word);
    }
    type.kinds |= OnlyKind(Kind::kTensor);
    ReadShape(type);
  } while (Take("|"));
  return type;
}

}  // namespace whittle::graph
