#include "compiler/emit/bytecode.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "compiler/graph/constants.h"
#include "model/format.h"
#include "runtime/core/signature.h"
#include "runtime/loader/opcode_names.h"

namespace whittle::compiler {
namespace {

using core::Opcode;
using core::Value;
using graph::StringOf;

Value Tuple(std::vector<Value> items) {
  return graph::SequenceOf(core::Kind::kTuple, std::move(items));
}

Value Field(std::string_view name, Value value) {
  return Tuple({StringOf(name), std::move(value)});
}

Value Spelled(std::string_view name, int x = 0, int n = 0) {
  return Tuple({StringOf(name), x, n});
}

std::string_view NameOf(Opcode opcode) {
  static const auto& names = *new std::vector<std::string_view>(
      absl::StrSplit(loader::kOpcodeNames, ' '));
  return names[static_cast<int>(opcode)];
}

// Spells a function's instructions as PyTorch's lite interpreter does.
class CodeWriter {
 public:
  explicit CodeWriter(const core::Function& function) : function_(function) {}

  Value Run() {
    std::vector<Value> instructions;
    for (const core::Instruction& instruction : function_.code)
      instructions.push_back(Spell(instruction));
    return Tuple({Field("instructions", Tuple(std::move(instructions))),
                  Field("operators", Tuple(operators_)),
                  Field("constants", function_.constants),
                  Field("types", function_.types),
                  Field("register_size", function_.register_count)});
  }

 private:
  Value SpellCall(std::string_view name, int count, bool variadic) {
    // These are instructions in a file, and operators in a program.
    if (name == "aten::format") return Spelled("FORMAT", count);
    if (name == "prim::tolist") return Spelled("TO_LIST");
    const int given = variadic ? -1 : count;
    const auto [entry, added] =
        indices_.emplace(std::pair(name, given), operators_.size());
    if (added) {
      const size_t dot = std::min(name.find('.'), name.size());
      operators_.push_back(Tuple(
          {StringOf(name.substr(0, dot)),
           StringOf(name.substr(std::min(dot + 1, name.size()))), given}));
    }
    return variadic ? Spelled("OPN", entry->second, count)
                    : Spelled("OP", entry->second);
  }

  Value Spell(const core::Instruction& instruction) {
    const auto [opcode, x, n] = instruction;
    switch (opcode) {
      case Opcode::kOperator: {
        const core::OperatorUse& use = function_.operators[x];
        return SpellCall(
            use.name.text(), n,
            use.runnable() && core::ArgumentCount(use.entry->signature()) < 0);
      }
      case Opcode::kStore:
        return n == 1 ? Spelled("STORE", x) : Spelled("STOREN", x, n);
      case Opcode::kUnpack:
        return x == n ? Spelled("LIST_UNPACK", n)
                      : SpellCall("prim::TupleUnpack", 1, false);
      case Opcode::kMakeTuple:
        return Spelled("TUPLE_CONSTRUCT", n);
      case Opcode::kRaise:
        return Spelled("RAISE_EXCEPTION");
      default:
        return Spelled(NameOf(opcode), x, n);
    }
  }

  const core::Function& function_;
  std::vector<Value> operators_;
  std::map<std::pair<std::string_view, int>, int> indices_;
};

Value Argument(const core::Parameter& parameter) {
  return Tuple({Field("name", parameter.name), Field("type", parameter.type),
                Field("default_value", parameter.default_value)});
}

Value SchemaOf(const core::Function& function) {
  std::vector<Value> arguments;
  for (const core::Parameter& parameter : function.parameters)
    arguments.push_back(Argument(parameter));
  return Tuple(
      {Field("arguments", Tuple(std::move(arguments))),
       Field("returns",
             Tuple({Argument({StringOf(""), function.return_type})}))});
}

}  // namespace

Value BytecodeOf(const core::Program& program) {
  std::vector<Value> entries = {model::kBytecodeVersion};
  for (const core::Function& function : program.functions) {
    entries.push_back(
        Tuple({function.name, CodeWriter(function).Run(), SchemaOf(function)}));
  }
  return Tuple(std::move(entries));
}

}  // namespace whittle::compiler
