#include "compiler/import/torchscript/parser.h"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "compiler/graph/constants.h"
#include "compiler/import/torchscript/error.h"
#include "compiler/import/torchscript/lexer.h"

namespace whittle::compiler::torchscript {
namespace {

using enum Expression::Kind;

enum Precedence : uint8_t {
  kLoosest,
  kOr,
  kAnd,
  kNot,
  kComparison,
  kBitOr,
  kBitXor,
  kBitAnd,
  kShift,
  kSum,
  kProduct,
  kSign,
  kPower,
};

struct Infix {
  std::string_view text;
  Precedence precedence;
  const char* name;
};

constexpr Infix kInfixes[] = {{"or", kOr, ""},
                              {"and", kAnd, ""},
                              {"is", kComparison, "aten::__is__"},
                              {"in", kComparison, "aten::__contains__"},
                              {"not", kComparison, "aten::__contains__"},
                              {"==", kComparison, "aten::eq"},
                              {"!=", kComparison, "aten::ne"},
                              {"<", kComparison, "aten::lt"},
                              {">", kComparison, "aten::gt"},
                              {"<=", kComparison, "aten::le"},
                              {">=", kComparison, "aten::ge"},
                              {"|", kBitOr, "aten::__or__"},
                              {"^", kBitXor, "aten::__xor__"},
                              {"&", kBitAnd, "aten::__and__"},
                              {"<<", kShift, "aten::__lshift__"},
                              {">>", kShift, "aten::__rshift__"},
                              {"+", kSum, "aten::add"},
                              {"-", kSum, "aten::sub"},
                              {"*", kProduct, "aten::mul"},
                              {"/", kProduct, "aten::div"},
                              {"//", kProduct, "aten::floordiv"},
                              {"%", kProduct, "aten::remainder"},
                              {"@", kProduct, "aten::matmul"},
                              {"**", kPower, "aten::pow"}};

Expression Literal(core::Value value) {
  return {.kind = kLiteral, .value = std::move(value)};
}

Expression Imaginary(double real, double imaginary) {
  return {.kind = kComplex, .items = {Literal(real), Literal(imaginary)}};
}

void AddItem(Expression& parent, Expression item) {
  parent.height = std::max(parent.height, item.height + 1);
  if (parent.height > kMaxNesting)
    OverLimit("expressions nest more than ", kMaxNesting, " deep");
  parent.items.push_back(std::move(item));
}

template <typename... Items>
Expression Combine(Expression::Kind kind, std::string_view name,
                   Items... items) {
  Expression whole = {.kind = kind, .name = std::string(name)};
  (AddItem(whole, std::move(items)), ...);
  return whole;
}

std::unique_ptr<Expression> Boxed(Expression expression) {
  return std::make_unique<Expression>(std::move(expression));
}

Expression Negated(Expression operand) {
  const core::Value& number = operand.value;
  if (number.is(core::Kind::kDouble)) return Literal(-number.real());
  if (number.is(core::Kind::kInt)) {
    return Literal(
        static_cast<int64_t>(0 - static_cast<uint64_t>(number.integer())));
  }
  return Combine(kOperator, "aten::neg", std::move(operand));
}

Expression Applied(const Infix& infix, Expression left, Expression right) {
  if (infix.precedence == kOr) {
    return Combine(kConditional, "", std::move(left), Literal(true),
                   std::move(right));
  }
  if (infix.precedence == kAnd) {
    return Combine(kConditional, "", std::move(left), std::move(right),
                   Literal(false));
  }
  // A complex constant is printed as a sum, such as 2.-3.j.
  if (infix.precedence == kSum && left.value.is_number() &&
      right.kind == kComplex) {
    const double sign = infix.text == "-" ? -1 : 1;
    return Imaginary(left.value.real() + sign * right.items[0].value.real(),
                     sign * right.items[1].value.real());
  }
  if (infix.text == "in" || infix.text == "not") std::swap(left, right);
  return Combine(kOperator, infix.name, std::move(left), std::move(right));
}

class Parser {
 public:
  Parser(std::string_view source, std::string_view file, int64_t& tokens_left)
      : tokens_(Tokenize(source, file, tokens_left)), file_(file) {}

  std::vector<Statement> WholeFile() {
    std::vector<Statement> statements;
    while (!Sees(Token::Kind::kEnd)) ReadStatement(statements);
    return statements;
  }

  Expression WholeExpression() {
    Expression expression = ReadExpression();
    Take(Token::Kind::kNewline);
    return expression;
  }

 private:
  const Token& Next() const { return tokens_[position_]; }
  bool Sees(Token::Kind kind) const { return Next().kind == kind; }
  bool Sees(std::string_view text) const { return Next().text == text; }

  template <typename KindOrText>
  bool Skip(KindOrText wanted) {
    if (!Sees(wanted)) return false;
    ++position_;
    return true;
  }

  template <typename KindOrText>
  std::string_view Take(KindOrText wanted) {
    if (!Sees(wanted)) Unexpected();
    return tokens_[position_++].text;
  }

  [[noreturn]] void Unexpected() const {
    const std::string_view text = Next().text.substr(0, 40);
    Damaged(file_, ":", Next().line, ": unexpected ",
            text.empty() ? "line break or indentation"
                         : absl::StrCat("'", absl::CHexEscape(text), "'"));
  }

  // Items with commas between them, and perhaps after the last.
  template <typename ReadItem>
  void ReadUntil(std::string_view end, const ReadItem& read_item) {
    while (!Skip(end)) {
      read_item();
      if (!Sees(end)) Take(",");
    }
  }

  std::vector<Statement> ReadBlock() {
    const NestingLevel level(block_depth_, kMaxNesting, "blocks");
    Take(":");
    std::vector<Statement> statements;
    if (!Skip(Token::Kind::kNewline)) {
      ReadStatement(statements);
      return statements;
    }
    Take(Token::Kind::kIndent);
    while (!Skip(Token::Kind::kDedent)) ReadStatement(statements);
    return statements;
  }

  void ReadStatement(std::vector<Statement>& statements) {
    if (Skip("pass") || SkipImport()) {
      Take(Token::Kind::kNewline);
      return;
    }
    Statement& statement = statements.emplace_back();
    statement.line = Next().line;
    if (ReadCompound(statement)) return;
    ReadSimple(statement);
    Take(Token::Kind::kNewline);
  }

  // Names are qualified wherever they are used, so imports say nothing.
  bool SkipImport() {
    if (!Skip("import")) return false;
    ReadExpression();
    return true;
  }

  bool ReadCompound(Statement& statement) {
    using enum Statement::Kind;
    if (Skip("if")) {
      ReadIf(statement);
      return true;
    }
    if (Skip("while")) {
      statement.kind = kWhile;
      statement.value = Boxed(ReadExpression());
    } else if (Skip("for")) {
      statement.kind = kFor;
      statement.target = Boxed(ReadTuple(kComparison));
      Take("in");
      statement.value = Boxed(ReadExpression());
    } else if (Skip("with")) {
      statement.kind = kWith;
      statement.value = Boxed(ReadExpression());
      if (Skip("as")) statement.target = Boxed(ReadExpression());
    } else if (Skip("def")) {
      statement.kind = kFunction;
      statement.name = Take(Token::Kind::kName);
      Take("(");
      ReadUntil(")", [&] { ReadParameter(statement.parameters); });
      if (Skip("->")) statement.type = Boxed(ReadExpression());
    } else if (Skip("class")) {
      statement.kind = kClass;
      statement.name = Take(Token::Kind::kName);
      if (Sees("(")) statement.type = Boxed(ReadAtom());
    } else {
      return false;
    }
    statement.body = ReadBlock();
    return true;
  }

  void ReadIf(Statement& statement) {
    statement.kind = Statement::Kind::kIf;
    statement.value = Boxed(ReadExpression());
    statement.body = ReadBlock();
    if (Skip("else")) {
      statement.otherwise = ReadBlock();
    } else if (Skip("elif")) {
      const NestingLevel level(block_depth_, kMaxNesting, "blocks");
      statement.otherwise.push_back({.line = Next().line});
      ReadIf(statement.otherwise[0]);
    }
  }

  void ReadParameter(std::vector<Parameter>& parameters) {
    if (Skip("*")) return;
    Parameter& parameter = parameters.emplace_back();
    parameter.name = Take(Token::Kind::kName);
    if (Skip(":")) parameter.type = Boxed(ReadExpression());
    if (Skip("=")) parameter.default_value = Boxed(ReadExpression());
  }

  void ReadSimple(Statement& statement) {
    using enum Statement::Kind;
    if (Sees("break") || Sees("continue")) {
      statement.kind = Take(Token::Kind::kName) == "break" ? kBreak : kContinue;
    } else if (Skip("return")) {
      statement.kind = kReturn;
      statement.value =
          Boxed(Sees(Token::Kind::kNewline) ? Literal({}) : ReadTuple());
    } else if (Skip("raise")) {
      statement.value = Boxed(ReadRaise());
    } else if (Skip("assert")) {
      Expression condition = ReadExpression();
      statement.value =
          Boxed(Combine(kConditional, "", std::move(condition), Literal({}),
                        Raise("AssertionError", Skip(","))));
    } else {
      statement.value = Boxed(ReadTarget());
      if (!Sees(":") && !Sees("=")) return;
      statement.kind = kAssign;
      statement.target = std::exchange(statement.value, nullptr);
      if (Skip(":")) statement.type = Boxed(ReadExpression());
      if (Skip("=")) statement.value = Boxed(ReadTuple());
    }
  }

  // A field may have the name of a number, such as `inf`.
  Expression ReadTarget() {
    if (!Sees(Token::Kind::kName) || (tokens_[position_ + 1].text != ":" &&
                                      tokens_[position_ + 1].text != "="))
      return ReadTuple();
    return {.kind = kName, .name = std::string(Take(Token::Kind::kName))};
  }

  Expression ReadRaise() {
    const std::string_view name = Take(Token::Kind::kName);
    const bool is_called = Skip("(");
    Expression raise = Raise(name, is_called && !Sees(")"));
    if (is_called) Take(")");
    return raise;
  }

  Expression Raise(std::string_view class_name, bool message_follows) {
    return Combine(
        kOperator, "prim::RaiseException",
        message_follows ? ReadExpression() : Literal(graph::StringOf("")),
        Literal(graph::StringOf(absl::StrCat("builtins.", class_name))));
  }

  // One expression, or a tuple without brackets.
  Expression ReadTuple(Precedence above = kLoosest) {
    Expression first = ReadExpression(above);
    if (!Sees(",")) return first;
    Expression tuple = Combine(kTuple, "", std::move(first));
    while (Skip(",") && !Sees("=") && !Sees(")") && !Sees("]") &&
           !Sees(Token::Kind::kNewline))
      AddItem(tuple, ReadExpression(above));
    return tuple;
  }

  // Takes the operators that bind more tightly than `above`.
  Expression ReadExpression(int above = kLoosest) {
    const NestingLevel level(expression_depth_, kMaxNesting, "expressions");
    Expression left = ReadOperand();
    for (const Infix* infix; (infix = NextInfix(above)) != nullptr;) {
      ++position_;
      const bool is_negated =
          infix->text == "not" || (infix->text == "is" && Skip("not"));
      if (infix->text == "not") Take("in");
      left = Applied(*infix, std::move(left),
                     ReadExpression(std::min(infix->precedence, kSign)));
      if (is_negated)
        left = Combine(kOperator, "aten::__not__", std::move(left));
    }
    if (above != kLoosest || !Skip("if")) return left;
    Expression condition = ReadExpression();
    Take("else");
    return Combine(kConditional, "", std::move(condition), std::move(left),
                   ReadExpression());
  }

  const Infix* NextInfix(int above) const {
    if (Sees(",") || Sees(")") || Next().text.empty()) return nullptr;
    const Infix* const infix =
        std::ranges::find(kInfixes, Next().text, &Infix::text);
    return infix != std::end(kInfixes) && infix->precedence > above ? infix
                                                                    : nullptr;
  }

  Expression ReadOperand() {
    if (Skip("not"))
      return Combine(kOperator, "aten::__not__", ReadExpression(kNot));
    if (Skip("-")) return Negated(ReadExpression(kSign));
    if (Skip("~"))
      return Combine(kOperator, "aten::bitwise_not", ReadExpression(kSign));
    Expression operand = ReadAtom();
    while (true) {
      if (Skip(".")) {
        operand =
            Combine(kAttribute, Take(Token::Kind::kName), std::move(operand));
      } else if (Skip("(")) {
        operand = Combine(kCall, "", std::move(operand));
        ReadUntil(")", [&] { AddItem(operand, ReadArgument()); });
      } else if (Skip("[")) {
        operand = Combine(kSubscript, "", std::move(operand), ReadIndex());
        Take("]");
      } else {
        return operand;
      }
    }
  }

  Expression ReadArgument() {
    std::string_view keyword;
    if (Sees(Token::Kind::kName) && tokens_[position_ + 1].text == "=") {
      keyword = Next().text;
      position_ += 2;
    }
    Expression argument = ReadExpression();
    argument.keyword = keyword;
    return argument;
  }

  Expression ReadIndex() {
    const auto read_or = [&](core::Value omitted) {
      return Sees(":") || Sees("]") ? Literal(std::move(omitted)) : ReadTuple();
    };
    Expression start = read_or({});
    if (!Skip(":")) return start;
    Expression end = read_or({});
    return Combine(kSlice, "", std::move(start), std::move(end),
                   Skip(":") ? read_or(1) : Literal(1));
  }

  Expression ReadAtom() {
    if (Sees(Token::Kind::kName)) return ReadName();
    if (Sees(Token::Kind::kNumber)) return ReadNumber();
    if (Sees(Token::Kind::kString)) return ReadString();
    Expression atom = {.kind = kTuple};
    if (Skip("[")) {
      atom.kind = kList;
      ReadUntil("]", [&] { AddItem(atom, ReadExpression()); });
    } else if (Skip("{")) {
      atom.kind = kDict;
      ReadUntil("}", [&] {
        AddItem(atom, ReadExpression());
        Take(":");
        AddItem(atom, ReadExpression());
      });
    } else {
      Take("(");
      if (!Sees(")")) atom = ReadTuple();
      Take(")");
    }
    return atom;
  }

  Expression ReadName() {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
    const std::string_view name = Take(Token::Kind::kName);
    if (name == "None") return Literal({});
    if (name == "True" || name == "False") return Literal(name == "True");
    if (name == "inf" || name == "nan")
      return Literal(name == "inf" ? kInfinity : kNan);
    if (name == "infj" || name == "nanj")
      return Imaginary(0, name == "infj" ? kInfinity : kNan);
    return {.kind = kName, .name = std::string(name)};
  }

  Expression ReadNumber() {
    std::string_view text = Next().text;
    const bool is_imaginary = absl::ConsumeSuffix(&text, "j");
    // The least integer is the negation of one that only this type holds.
    uint64_t integer = 0;
    double real = 0;
    const bool is_integer = !is_imaginary && absl::SimpleAtoi(text, &integer);
    if (!is_integer && !absl::SimpleAtod(text, &real)) Unexpected();
    ++position_;
    if (is_integer) return Literal(static_cast<int64_t>(integer));
    return is_imaginary ? Imaginary(0, real) : Literal(real);
  }

  Expression ReadString() {
    const std::string_view quoted = Next().text;
    std::string text;
    if (!absl::CUnescape(quoted.substr(1, quoted.size() - 2), &text))
      Unexpected();
    ++position_;
    return Literal(graph::StringOf(text));
  }

  const std::vector<Token> tokens_;
  const std::string_view file_;
  size_t position_ = 0;
  int block_depth_ = 0;
  int expression_depth_ = 0;
};

}  // namespace

std::vector<Statement> ParseSource(std::string_view source,
                                   std::string_view file,
                                   int64_t& tokens_left) {
  return Parser(source, file, tokens_left).WholeFile();
}

Expression ParseExpression(std::string_view source, std::string_view file,
                           int64_t& tokens_left) {
  return Parser(source, file, tokens_left).WholeExpression();
}

}  // namespace whittle::compiler::torchscript
