// The Python expressions in a torch.export archive: guards, such as
// "L['x'].size()[0] % 4 == 0", and sympy's "Mul(Integer(2), Symbol('s0'))".

#ifndef WHITTLE_COMPILER_IMPORT_PT2_EXPRESSION_H_
#define WHITTLE_COMPILER_IMPORT_PT2_EXPRESSION_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/core/value.h"

namespace whittle::compiler::pt2 {

struct Expression {
  enum class Form {
    kNumber,     // `number`, which may be a bool
    kString,     // 'text'
    kName,       // text
    kAttribute,  // operands[0].text
    kIndex,      // operands[0][operands[1]]
    kCall,       // operands[0](the other operands), without keyword arguments
    kOperator,   // text names a function of Python's `operator` module, or is
                 // "sym_not" or "sym_ite"
  };

  Form form = Form::kNumber;
  std::string text;
  core::Value number;
  std::vector<Expression> operands;
};

// Gives nothing for what is beyond arithmetic, comparisons, logic and calls.
std::optional<Expression> ParseExpression(std::string_view text);

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_EXPRESSION_H_
