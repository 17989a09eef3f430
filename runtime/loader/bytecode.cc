#include "runtime/loader/bytecode.h"

#include <cstdio>
#include <cstring>

#include "runtime/loader/opcode_names.h"
#include "runtime/loader/other_formats.h"
#include "runtime/loader/words.h"

namespace whittle::loader {
namespace {

using core::Function;
using core::Instruction;
using core::Opcode;
using core::RunContext;
using core::Value;

// The names in kOpcodeNames that follow those of core::Opcode.
enum Rewritten {
  kVariadic = static_cast<int>(Opcode::kWarn) + 1,
  kStoreOne,
  kNamedTuple,
  kFormat,
  kToList,
  kNumToTensor,
};

// The operators that bytecode 8 made instructions, from Opcode::kTupleIndex on.
// "-" marks one that never was an operator.
constexpr char kPromotedOperators[] =
    "prim::TupleIndex prim::RaiseException - prim::unchecked_cast aten::__is__ "
    "aten::__isnot__ prim::Uninitialized "
    "prim::device prim::dtype aten::dim aten::__not__ prim::is_cuda "
    "aten::warn ";
constexpr char kTupleUnpack[] = "prim::TupleUnpack";

// The value in a tuple of (key, value) pairs, or None.
const Value& Field(const Value& table, const char* key) {
  for (int64_t i = 0; i < table.size(); ++i) {
    if (std::strcmp(table[i][0].text(), key) == 0) return table[i][1];
  }
  return Value::None();
}

// Leaves what is out of range for the verifier to refuse.
int32_t Operand(const Value& number) {
  const int64_t value = number.integer();
  return value == static_cast<int32_t>(value) ? static_cast<int32_t>(value)
                                              : INT32_MIN;
}

class FunctionParser {
 public:
  FunctionParser(Function& function, RunContext& context)
      : function_(function), context_(context) {}

  void Parse(const Value& method) {
    const Value& code = method[1];
    function_.name = method[0];
    function_.constants = Field(code, "constants");
    function_.types = Field(code, "types");
    function_.register_count = Operand(Field(code, "register_size"));
    operators_ = Field(code, "operators");
    const Value& instructions = Field(code, "instructions");
    if (function_.code.Extend(instructions.size()) == nullptr)
      context_.status.OutOfMemory();
    // Backwards, so that an instruction can look at the one after it.
    for (int64_t i = instructions.size() - 1; i >= 0 && context_.ok(); --i) {
      ParseInstruction(instructions[i], function_.code[i]);
    }
    if (context_.ok()) ParseSchema(method[2]);
  }

 private:
  void ParseSchema(const Value& schema) {
    const Value& arguments = Field(schema, "arguments");
    function_.return_type = Field(Field(schema, "returns")[0], "type");
    // Without a schema, the first instruction tells the count: it stores them
    // all.
    int64_t count = arguments.size();
    if (count == 0 && !function_.code.empty()) count = function_.code[0].n;
    if (count < 0 || count > UINT16_MAX) count = 0;
    if (function_.parameters.Extend(count) == nullptr)
      context_.status.OutOfMemory();
    for (int64_t i = 0; i < function_.parameters.size(); ++i) {
      core::Parameter& parameter = function_.parameters[i];
      parameter.name = Field(arguments[i], "name");
      parameter.type = Field(arguments[i], "type");
      parameter.default_value = Field(arguments[i], "default_value");
    }
  }

  void ParseInstruction(const Value& source, Instruction& instruction) {
    const int index = IndexOf(source[0].text(), kOpcodeNames);
    const int32_t x = Operand(source[1]);
    const int32_t n = Operand(source[2]);
    instruction = {static_cast<Opcode>(index), x, n};
    switch (index) {
      case static_cast<int>(Opcode::kOperator):
      case kVariadic:
        return ParseOperator(operators_[x], index == kVariadic, instruction);
      case static_cast<int>(Opcode::kUnpack):
      case static_cast<int>(Opcode::kMakeTuple):
        instruction.n = x;
        return;
      case static_cast<int>(Opcode::kRaise):
        instruction.n = 2;
        return;
      case kStoreOne:
        instruction = {Opcode::kStore, x, 1};
        return;
      case kNamedTuple:
        instruction.opcode = Opcode::kMakeTuple;
        return;
      // These three become operators, so that a runtime can do without them.
      case kFormat:
        return CallOperator("aten::format", "", x, instruction);
      case kToList:
        return CallOperator("prim::tolist", "", 3, instruction);
      case kNumToTensor:
        return CallOperator("prim::NumToTensor", "Scalar", 1, instruction);
      case -1:
        context_.Fail<ErrorCode::kUnsupported>(
            "the lite interpreter has no instruction {}", source[0].text());
        return;
      default:
        return;
    }
  }

  // `source` is (name, overload), and from bytecode 6 on the number of
  // arguments.
  void ParseOperator(const Value& source, bool variadic,
                     Instruction& instruction) {
    const char* const name = source[0].text();
    const char* const overload = source[1].text();
    int32_t count = source[2].is_none() ? kAllArguments : Operand(source[2]);
    if (variadic) count = instruction.n;
    const int promoted =
        *overload == '\0' ? IndexOf(name, kPromotedOperators) : -1;
    if (promoted >= 0) {
      instruction = {
          static_cast<Opcode>(static_cast<int>(Opcode::kTupleIndex) + promoted),
          0, count};
      if (instruction.opcode == Opcode::kRaise && count < 1)
        instruction.n = RaisesWithClass() ? 2 : 1;
    } else if (std::strcmp(name, kTupleUnpack) == 0) {
      // The file does not give the count, but several results are always stored
      // at once.
      const Instruction* const next = &instruction + 1;
      const bool stored =
          next != function_.code.end() && next->opcode == Opcode::kStore;
      instruction = {Opcode::kUnpack, 0, stored ? next->n : 1};
    } else {
      CallOperator(name, overload, count, instruction);
    }
  }

  // PyTorch 1.11 gave prim::RaiseException a second argument, and files that
  // were converted to older bytecode keep it. The class names then are
  // constants.
  bool RaisesWithClass() const {
    for (int64_t i = 0; i < function_.constants.size(); ++i) {
      if (std::strncmp(function_.constants[i].text(), "builtins.", 9) == 0)
        return true;
    }
    return false;
  }

  // Each name has one OperatorUse for each number of arguments it is given.
  void CallOperator(const char* name, const char* overload, int32_t count,
                    Instruction& instruction) {
    char qualified[128];
    const int length =
        std::snprintf(qualified, sizeof(qualified),
                      *overload == '\0' ? "%s" : "%s.%s", name, overload);
    if (length == 0 || length >= static_cast<int>(sizeof(qualified))) {
      FailDamaged("an operator has no valid name", context_.status);
      return;
    }
    int32_t index = 0;
    while (
        index < function_.operators.size() &&
        (counts_[index] != count ||
         std::strcmp(function_.operators[index].name.text(), qualified) != 0)) {
      ++index;
    }
    instruction = {Opcode::kOperator, index, count};
    if (index < function_.operators.size()) return;
    if (function_.operators.Extend() == nullptr ||
        counts_.Extend() == nullptr) {
      context_.status.OutOfMemory();
      return;
    }
    function_.operators.back().name =
        core::NewString(qualified, length, context_);
    counts_.back() = count;
  }

  Function& function_;
  RunContext& context_;
  Value operators_;
  core::Vector<int64_t> counts_;
};

}  // namespace

bool IsInstruction(const char* operator_name) {
  return IndexOf(operator_name, kPromotedOperators) >= 0 ||
         std::strcmp(operator_name, kTupleUnpack) == 0;
}

bool ParseBytecode(const Value& bytecode, core::Program& program,
                   RunContext& context) {
  // Version 3 did not record its number.
  const int64_t version =
      bytecode[0].is(core::Kind::kInt) ? bytecode[0].integer() : 3;
  if (version < kOldestBytecode || version > kNewestBytecode) {
    return context.Fail<ErrorCode::kUnsupported>(
        "the model has bytecode version {}, and this runtime reads {} to {}; "
        "export the model with torch.export",
        version, kOldestBytecode, kNewestBytecode);
  }
  program.bytecode_version = static_cast<int>(version);
  if (program.functions.Extend(bytecode.size() - 1) == nullptr)
    return context.status.OutOfMemory();
  for (int64_t i = 1; i < bytecode.size() && context.ok(); ++i) {
    FunctionParser(program.functions[i - 1], context).Parse(bytecode[i]);
  }
  return context.ok();
}

}  // namespace whittle::loader
