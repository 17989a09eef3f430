#include "compiler/import/pt2/expression.h"

#include <cstdint>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"

namespace whittle::compiler::pt2 {
namespace {

using Form = Expression::Form;

// Bounds the depth of the tree, and so the recursion of all that walks it.
constexpr int kMaxTerms = 1000;

// Python's precedences, loosest first.
enum Level {
  kAny,
  kOr,
  kAnd,
  kNot,
  kCompare,
  kBitOr,
  kBitXor,
  kBitAnd,
  kSum,
  kProduct,
  kSign,
  kPower
};

// A token comes before those that it starts with.
constexpr struct {
  std::string_view token;
  const char* function;
  Level level;
} kBinary[] = {
    {"or", "or_", kOr},           {"and", "and_", kAnd},
    {"==", "eq", kCompare},       {"!=", "ne", kCompare},
    {"<=", "le", kCompare},       {">=", "ge", kCompare},
    {"<", "lt", kCompare},        {">", "gt", kCompare},
    {"+", "add", kSum},           {"-", "sub", kSum},
    {"**", "pow", kPower},        {"*", "mul", kProduct},
    {"//", "floordiv", kProduct}, {"/", "truediv", kProduct},
    {"%", "mod", kProduct},       {"|", "or_", kBitOr},
    {"^", "xor", kBitXor},        {"&", "and_", kBitAnd},
};

bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

template <typename... Operands>
Expression Make(Form form, std::string_view text, Operands... operands) {
  Expression expression = {.form = form, .text = std::string(text)};
  (expression.operands.push_back(std::move(operands)), ...);
  return expression;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  std::optional<Expression> ParseAll() {
    Expression expression = Conditional();
    SkipSpace();
    if (failed_ || !rest_.empty()) return std::nullopt;
    return expression;
  }

 private:
  void SkipSpace() { rest_ = absl::StripLeadingAsciiWhitespace(rest_); }

  bool Sees(std::string_view token) {
    SkipSpace();
    return !failed_ && rest_.starts_with(token) &&
           !(IsWordCharacter(token.back()) && rest_.size() > token.size() &&
             IsWordCharacter(rest_[token.size()]));
  }

  bool Take(std::string_view token) {
    if (!Sees(token)) return false;
    rest_.remove_prefix(token.size());
    failed_ = ++terms_ > kMaxTerms;
    return true;
  }

  void Expect(std::string_view token) { failed_ |= !Take(token); }

  std::string_view TakePrefix(size_t length) {
    const std::string_view prefix = rest_.substr(0, length);
    rest_.remove_prefix(prefix.size());
    return prefix;
  }

  std::string_view Word() {
    size_t length = 0;
    while (length < rest_.size() && IsWordCharacter(rest_[length])) ++length;
    failed_ |= length == 0;
    return TakePrefix(length);
  }

  Expression Conditional() {
    Expression value = Binary(kAny);
    if (!Take("if")) return value;
    Expression condition = Binary(kAny);
    Expect("else");
    return Make(Form::kOperator, "sym_ite", std::move(condition),
                std::move(value), Conditional());
  }

  // An expression whose operators all bind tighter than `floor`.
  Expression Binary(Level floor) {
    Expression left = Unary();
    std::optional<Expression> compared;  // The b of a < b, for a < b < c.
    while (true) {
      const auto* next = std::begin(kBinary);
      while (next != std::end(kBinary) && !Sees(next->token)) ++next;
      if (next == std::end(kBinary) || next->level <= floor) return left;
      Take(next->token);
      const int terms_before = terms_;
      Expression right = Binary(next->level == kPower ? kSign : next->level);
      // A chain of comparisons holds this operand twice.
      if (next->level == kCompare && !failed_) terms_ += terms_ - terms_before;
      if (next->level == kCompare && compared) {
        left = Make(Form::kOperator, "and_", std::move(left),
                    Make(Form::kOperator, next->function, *compared, right));
      } else {
        left = Make(Form::kOperator, next->function, std::move(left), right);
      }
      compared.reset();
      if (next->level == kCompare) compared = std::move(right);
    }
  }

  Expression Unary() {
    if (Take("not")) return Make(Form::kOperator, "sym_not", Binary(kNot));
    if (Take("-")) return Make(Form::kOperator, "neg", Binary(kSign));
    Expression value = Atom();
    while (true) {
      if (Take(".")) {
        value = Make(Form::kAttribute, Word(), std::move(value));
      } else if (Take("[")) {
        value = Make(Form::kIndex, "", std::move(value), Conditional());
        Expect("]");
      } else if (Take("(")) {
        value = Call(std::move(value));
      } else {
        return value;
      }
    }
  }

  Expression Call(Expression callee) {
    Expression call = Make(Form::kCall, "", std::move(callee));
    if (Take(")")) return call;
    do {
      Expression argument = Conditional();
      if (Take("=")) {
        Conditional();
      } else {
        call.operands.push_back(std::move(argument));
      }
    } while (Take(","));
    Expect(")");
    return call;
  }

  Expression Atom() {
    if (Take("(")) {
      Expression inner = Conditional();
      Expect(")");
      return inner;
    }
    for (const std::string_view quote : {"'", "\""}) {
      if (!Take(quote)) continue;
      Expression string = Make(Form::kString, TakePrefix(rest_.find(quote)));
      Expect(quote);
      return string;
    }
    if (Take("True")) return {.number = true};
    if (Take("False")) return {.number = false};
    if (!rest_.empty() && absl::ascii_isdigit(rest_[0])) return Number();
    return Make(Form::kName, Word());
  }

  Expression Number() {
    size_t length = 1;
    while (length < rest_.size() &&
           (absl::ascii_isdigit(rest_[length]) || rest_[length] == '.' ||
            rest_[length] == 'e' || rest_[length - 1] == 'e')) {
      ++length;
    }
    const std::string_view digits = TakePrefix(length);
    if (int64_t integer = 0; absl::SimpleAtoi(digits, &integer))
      return {.number = integer};
    double real = 0;
    failed_ |= !absl::SimpleAtod(digits, &real);
    return {.number = real};
  }

  std::string_view rest_;
  int terms_ = 0;
  bool failed_ = false;
};

}  // namespace

std::optional<Expression> ParseExpression(std::string_view text) {
  return Parser(text).ParseAll();
}

}  // namespace whittle::compiler::pt2
