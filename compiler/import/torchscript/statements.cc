// Statements. An early exit sets a variable, and what follows it runs under a
// condition on that.

#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/import/torchscript/emitter.h"

namespace whittle::compiler::torchscript {
namespace {

using enum TypeKind;
using graph::Var;

enum Distance : uint8_t { kStay, kToNextTrip, kOutOfLoop };
constexpr std::string_view kJump = "$jump";  // A Distance.
// What kJump is after a loop: kOutOfLoop if the function has returned.
constexpr std::string_view kOuterJump = "$outer_jump";
constexpr std::string_view kResult = "$result";

std::set<std::string_view> NamesAssignedIn(const Statement& loop,
                                           int& statement_count) {
  std::set<std::string_view> names;
  const auto add = [&](const Statement& statement) {
    ++statement_count;
    if (statement.kind == Statement::Kind::kReturn)
      names.insert({kOuterJump, kResult});
    if (statement.target != nullptr) {
      ForEachTarget(*statement.target, [&](const Expression& target) {
        if (target.kind == Expression::Kind::kName) names.insert(target.name);
      });
    }
    return statement.kind != Statement::Kind::kFunction;
  };
  add(loop);
  ForEachStatement(loop.body, add);
  return names;
}

}  // namespace

Typed Emitter::EmitBody(const std::vector<Statement>& body) {
  flow_.Assign(kJump, Constant(kStay));
  flow_.Assign(kOuterJump, Constant(kStay));
  // It has no type until something is returned.
  flow_.Assign(kResult, {flow_.builder().None(), kNever});
  EmitStatements(body);
  if (!flow_.is_reachable()) return flow_.Unreachable();
  Typed result = *flow_.Find(kResult);
  if (result.type.is(kNever)) result.type = kNone;
  return result;
}

void Emitter::EmitStatements(std::span<const Statement> statements) {
  const NestingLevel level(depth_, kMaxEmitterDepth, "calls and blocks");
  for (size_t i = 0; i < statements.size() && !flow_.SkipsStatements(); ++i) {
    const Typed jump = *flow_.Find(kJump);
    if (jump.constant() == nullptr) {
      return flow_.Branch(
          Cast(jump, kBool).var, [&] { flow_.Leave(); },
          [&] {
            flow_.Assign(kJump, Constant(kStay));
            EmitStatements(statements.subspan(i));
          });
    }
    if (jump.constant()->flag()) return flow_.Leave();
    EmitStatement(statements[i]);
  }
}

void Emitter::EmitStatement(const Statement& statement) {
  Step();
  line_ = statement.line;
  switch (statement.kind) {
    case Statement::Kind::kExpression:
      Emit(*statement.value);
      return;
    case Statement::Kind::kAssign:
      return EmitAssignment(statement);
    case Statement::Kind::kIf:
      return flow_.Branch(
          EmitCondition(*statement.value),
          [&] { EmitStatements(statement.body); },
          [&] { EmitStatements(statement.otherwise); });
    case Statement::Kind::kWhile:
      return EmitLoop(statement, flow_.builder().Constant(INT64_MAX),
                      [](Var* /*trip*/) {});
    case Statement::Kind::kFor:
      return EmitFor(statement);
    case Statement::Kind::kWith:
      return EmitWith(statement);
    case Statement::Kind::kReturn:
      flow_.Assign(kResult, Emit(*statement.value));
      flow_.Assign(kOuterJump, Constant(kOutOfLoop));
      return Jump(kOutOfLoop);
    case Statement::Kind::kBreak:
      return Jump(kOutOfLoop);
    case Statement::Kind::kContinue:
      return Jump(kToNextTrip);
    case Statement::Kind::kFunction:
      closures_[statement.name] = &statement;
      return;
    case Statement::Kind::kClass:
      Fail("a class is inside a function");
  }
}

void Emitter::Jump(int how_far) {
  flow_.Assign(kJump, Constant(how_far));
  flow_.Leave();
}

void Emitter::EmitAssignment(const Statement& statement) {
  if (statement.value == nullptr) Fail("a variable has no value");
  if (statement.type == nullptr)
    return AssignTo(*statement.target, Emit(*statement.value));
  const Type type = definitions_.ResolveType(*statement.type);
  AssignTo(*statement.target, Annotated(Emit(*statement.value, type), type));
}

void Emitter::AssignTo(const Expression& target, const Typed& value) {
  Step();
  switch (target.kind) {
    case Expression::Kind::kName:
      return flow_.Assign(target.name, value);
    case Expression::Kind::kAttribute:
      return SetAttribute(Emit(target.items[0]), target.name, value);
    case Expression::Kind::kSubscript:
      Apply("aten::_set_item",
            {Emit(target.items[0]), Emit(target.items[1]), value});
      return;
    case Expression::Kind::kTuple: {
      const std::vector<Typed> items =
          Unpack(value, static_cast<int>(target.items.size()));
      for (size_t i = 0; i < items.size(); ++i)
        AssignTo(target.items[i], items[i]);
      return;
    }
    default:
      Fail("this cannot be assigned to");
  }
}

void Emitter::EmitFor(const Statement& loop) {
  const Expression& source = *loop.value;
  if (source.kind != Expression::Kind::kCall ||
      source.items[0].DottedName() != "range") {
    const Typed items = Emit(source);
    return EmitLoop(loop, Apply("aten::len", {items}).var, [&](Var* trip) {
      AssignTo(*loop.target, Apply("aten::__getitem__", {items, {trip, kInt}}));
    });
  }
  Arguments range = EmitArguments(std::span(source.items).subspan(1));
  if (range.size() == 1) {
    return EmitLoop(loop, range[0].value.var,
                    [&](Var* trip) { AssignTo(*loop.target, {trip, kInt}); });
  }
  if (range.size() == 2) range.push_back({Constant(1)});
  if (range.size() != 3) Fail("range takes one to three arguments");
  EmitLoop(loop, CallOperator("aten::__range_length", range).var,
           [&](Var* trip) {
             AssignTo(*loop.target,
                      Apply("aten::__derive_index",
                            {{trip, kInt}, range[0].value, range[2].value}));
           });
}

void Emitter::EmitLoop(const Statement& loop, Var* limit,
                       absl::FunctionRef<void(Var*)> begin_trip) {
  const auto holds = [&]() -> Typed {
    if (loop.kind == Statement::Kind::kFor) return Constant(true);
    return {EmitCondition(*loop.value), kBool};
  };
  int statement_count = 0;
  const std::set<std::string_view> assigned =
      NamesAssignedIn(loop, statement_count);
  Step(statement_count);
  flow_.Loop(limit, holds().var, assigned, [&](Var* trip) {
    begin_trip(trip);
    EmitStatements(loop.body);
    const Typed ends =
        Apply("aten::eq", {*flow_.Find(kJump), Constant(kOutOfLoop)});
    return flow_.Choose(ends.var, [&] { return Constant(false); }, holds).var;
  });
  if (assigned.contains(kOuterJump))
    flow_.Assign(kJump, *flow_.Find(kOuterJump));
}

void Emitter::EmitWith(const Statement& statement) {
  const Typed manager = Emit(*statement.value);
  const Typed entered = CallMethod(manager, "__enter__", {});
  if (statement.target != nullptr) AssignTo(*statement.target, entered);
  EmitStatements(statement.body);
  CallMethod(manager, "__exit__", Arguments(3, {Constant({})}));
}

}  // namespace whittle::compiler::torchscript
