// Turns a method's source into its graph. Calls are inlined, unless only a run
// can tell the class of the object. Whatever is constant is folded on the way,
// so code that cannot run is never looked at.
//
// The class is defined in emitter.cc, statements.cc, expressions.cc, calls.cc
// and operators.cc, in the order of its parts here.

#ifndef WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_EMITTER_H_
#define WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_EMITTER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/graph/module.h"
#include "compiler/import/torchscript/definitions.h"
#include "compiler/import/torchscript/error.h"
#include "compiler/import/torchscript/flow.h"
#include "compiler/import/torchscript/overloads.h"
#include "compiler/import/torchscript/syntax.h"

namespace whittle::compiler::torchscript {

// What the methods of one file share.
struct Translation {
  Definitions definitions;
  int operator_version = 0;
  core::Value constants;  // The tuple behind CONSTANTS.c0 and so on.
  // How many objects of each class the file holds.
  ByName<int> instances;

  // The interfaces' methods that are called, as (interface, method).
  std::set<std::pair<std::string, std::string>> dynamic_calls;
  std::map<std::string, int> operator_uses;
  // The operators and classes that Whittle lacks, with the methods that they
  // are in.
  std::map<std::string, std::set<std::string>> lacking;

  ByName<std::vector<Overload>> overloads;  // A cache.
  int64_t steps = 0;

  // Counts work, and throws once there has been too much.
  void Step(int count = 1);
  void StepOverText(int64_t bytes) { Step(static_cast<int>(bytes / 256)); }
};

class Emitter {
 public:
  Emitter(Translation& translation, graph::Method& method)
      : translation_(translation),
        definitions_(translation.definitions),
        method_(method),
        flow_(method.graph.body()) {}

  // Fills the method, which has only its names so far. `self` is the one object
  // that it can be called on, in its final state; or None.
  void Run(Class& owner, const core::Value& self);

  bool is_blocked() const { return flow_.is_blocked(); }

 private:
  using Arguments = std::vector<Argument>;

  // Values, and the method as a whole.
  template <typename... Parts>
  [[noreturn]] void Fail(const Parts&... cause) const;
  void Step(int count = 1) { translation_.Step(count); }
  Typed Constant(const core::Value& value);
  Type TypeOfValue(const core::Value& value);
  core::Value DefaultOf(const Parameter& parameter);
  Typed Lacks(const std::string& name, const Arguments& arguments);
  Typed CallWithHooks(Class& owner, Arguments arguments);

  // Statements.
  Typed EmitBody(const std::vector<Statement>& body);
  void EmitStatements(std::span<const Statement> statements);
  void EmitStatement(const Statement& statement);
  void EmitAssignment(const Statement& statement);
  void AssignTo(const Expression& target, const Typed& value);
  void Jump(int how_far);
  void EmitFor(const Statement& loop);
  void EmitLoop(const Statement& loop, graph::Var* limit,
                absl::FunctionRef<void(graph::Var*)> begin_trip);
  void EmitWith(const Statement& statement);

  // Expressions. `hint` is the annotation that applies, if any.
  Typed Emit(const Expression& expression, const Type& hint = {});
  graph::Var* EmitCondition(const Expression& expression);
  std::optional<Typed> EmitGlobal(const Expression& expression);
  Typed EmitContainer(const Expression& expression, const Type& hint);
  Typed EmitSubscript(const Expression& expression, const Type& hint);
  Typed MakeTuple(const std::vector<Typed>& items);
  Typed MakeList(const Type& item_type, const std::vector<Typed>& items);
  std::vector<Typed> Unpack(const Typed& sequence, int count);
  Typed TupleItem(const Typed& tuple, const Typed& index);
  Typed TupleSlice(const Typed& tuple, const Arguments& bounds);
  Typed GetAttribute(const Typed& object, const std::string& name);
  Typed GetSlot(const Typed& object, Class& owner, int slot);
  void SetAttribute(const Typed& object, const std::string& name,
                    const Typed& value);
  Typed EnumName(const Typed& member, const Class& enumeration);
  Typed Annotated(Typed value, const Type& type);

  // Calls.
  Arguments EmitArguments(std::span<const Expression> expressions);
  Typed EmitCall(const Expression& call, const Type& hint);
  std::optional<Typed> EmitSpecialForm(std::string_view name,
                                       std::span<const Expression> arguments);
  Typed EmitIsInstance(const Typed& value, const Expression& types);
  Typed EmitFork(std::span<const Expression> arguments);
  Typed EmitToList(const Typed& tensor, const Type& type);
  Typed Construct(Class& owner, Arguments arguments);
  Typed NewObject(Class& owner);
  Typed CallMethod(const Typed& object, const std::string& name,
                   Arguments arguments);
  Typed CallInterface(const Class& interface, const std::string& name,
                      const Arguments& arguments);
  Signature SignatureOf(const Function& function);
  Typed Inline(const Function& function, const Arguments& arguments);

  // Operators.
  Typed Apply(const std::string& name, const std::vector<Typed>& operands);
  Typed CallOperator(const std::string& name, const Arguments& arguments);
  std::optional<Typed> CallInstruction(const std::string& name,
                                       const Arguments& arguments);
  Typed EmitIs(const Typed& a, const Typed& b, bool same);
  Typed CallOverload(const Overload& overload, const Match& match);
  Typed Convert(const Typed& value, const Type& wanted, int repeats = 0);
  Typed Cast(const Typed& value, TypeKind kind);

  Translation& translation_;
  Definitions& definitions_;
  graph::Method& method_;
  Flow flow_;
  // Where the source is being read.
  std::string_view file_;
  int line_ = 0;
  int depth_ = 0;
  ByName<const Statement*> closures_;
};

// Of calls, blocks and expressions together.
inline constexpr int kMaxEmitterDepth = 1000;

template <typename... Parts>
void Emitter::Fail(const Parts&... cause) const {
  Damaged(file_, ":", line_, ": ", cause...);
}

}  // namespace whittle::compiler::torchscript

#endif  // WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_EMITTER_H_
