// The syntax tree of an archive's source.

#ifndef WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_SYNTAX_H_
#define WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_SYNTAX_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "runtime/core/value.h"

namespace whittle::compiler::torchscript {

// Types are written as expressions too. "a b" gives each kind's items.
struct Expression {
  enum class Kind : uint8_t {
    kName,         // `name`
    kLiteral,      // `value`
    kComplex,      // real imaginary, which are literals
    kAttribute,    // object; its attribute `name`
    kCall,         // callee arguments...
    kOperator,     // operands... of the operator `name`, such as "aten::add"
    kSubscript,    // container index
    kSlice,        // start end step; only as an index
    kTuple,        // items...
    kList,         // items...
    kDict,         // key value...
    kConditional,  // condition if_true if_false; also for `and` and `or`
  };

  Kind kind;
  std::string name;
  core::Value value;
  std::vector<Expression> items;
  std::string keyword;  // Only for an argument that is given by name.
  int height = 1;

  // Such as "ops.prim.dtype", or "" if it is more than names and dots.
  std::string DottedName() const {
    if (kind == Kind::kName) return name;
    if (kind != Kind::kAttribute) return "";
    std::string text = items[0].DottedName();
    if (!text.empty()) text.append(".").append(name);
    return text;
  }
};

struct Parameter {
  std::string name;
  std::unique_ptr<Expression> type;  // Each may be null.
  std::unique_ptr<Expression> default_value;
};

struct Statement {
  enum class Kind : uint8_t {
    kExpression,  // value
    kAssign,      // target: type = value; type or value may be null
    kIf,          // if value: body else: otherwise
    kWhile,       // while value: body
    kFor,         // for target in value: body
    kWith,        // with value as target: body; target may be null
    kReturn,      // return value
    kBreak,
    kContinue,
    kFunction,  // def name(parameters) -> type: body; type may be null
    kClass,     // class name(type): body; type may be null
  };

  Kind kind;
  int line;
  std::string name;
  std::unique_ptr<Expression> target;
  std::unique_ptr<Expression> type;
  std::unique_ptr<Expression> value;
  std::vector<Parameter> parameters;
  std::vector<Statement> body;
  std::vector<Statement> otherwise;
};

// Visits each statement, and then those within it if `visit` returns true.
template <typename Visit>
void ForEachStatement(const std::vector<Statement>& statements,
                      const Visit& visit) {
  for (const Statement& statement : statements) {
    if (!visit(statement)) continue;
    ForEachStatement(statement.body, visit);
    ForEachStatement(statement.otherwise, visit);
  }
}

// Visits each name, attribute and subscript that a target assigns to.
template <typename Visit>
void ForEachTarget(const Expression& target, const Visit& visit) {
  if (target.kind != Expression::Kind::kTuple) return visit(target);
  for (const Expression& item : target.items) ForEachTarget(item, visit);
}

}  // namespace whittle::compiler::torchscript

#endif  // WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_SYNTAX_H_
