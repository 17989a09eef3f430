#include "compiler/import/torchscript/emitter.h"

#include <cstddef>

#include "compiler/graph/constants.h"

namespace whittle::compiler::torchscript {
namespace {

using enum TypeKind;

// Inlining can make far more of a file than its size suggests.
constexpr int64_t kMaxSteps = 5'000'000;
// The loader takes no longer name for an operator.
constexpr size_t kMaxOperatorName = 120;

// A default is a constant, or containers of them. None of those is shared.
std::optional<core::Value> ValueOf(const graph::Var* var, int depth = 0) {
  if (var->constant() != nullptr) return *var->constant();
  const graph::Node* const node = var->producer();
  if (node == nullptr || var->uses().size() > 1 || depth > kMaxTypeNesting)
    return std::nullopt;
  std::vector<core::Value> items;
  for (const graph::Var* input : node->inputs()) {
    const std::optional<core::Value> item = ValueOf(input, depth + 1);
    if (!item) return std::nullopt;
    items.push_back(*item);
  }
  switch (node->kind) {
    case graph::NodeKind::kMakeTuple:
      return graph::SequenceOf(core::Kind::kTuple, items);
    case graph::NodeKind::kMakeList:
      return graph::SequenceOf(core::Kind::kList, items, node->types[0]);
    case graph::NodeKind::kMakeDict:
      return graph::SequenceOf(core::Kind::kDict, items);
    default:
      return std::nullopt;
  }
}

}  // namespace

void Emitter::Run(Class& owner, const core::Value& self) {
  const Function& function = *owner.FindMethod(method_.name);
  const Statement& definition = *function.definition;
  file_ = function.file;
  line_ = definition.line;
  if (definition.parameters.empty()) Fail(method_.name, " has no self");
  Arguments arguments;
  for (const Parameter& parameter : definition.parameters) {
    const Type type = arguments.empty() ? definitions_.TypeOf(owner)
                      : parameter.type != nullptr
                          ? definitions_.ResolveType(*parameter.type)
                          : kTensor;
    Step(type.size());
    arguments.push_back({{method_.AddParameter({parameter.name, type.ToString(),
                                                DefaultOf(parameter)}),
                          type}});
  }
  arguments[0].value.object = self;
  // A submodule's hooks are called by the source of its parent.
  const Typed result = !self.is_none() && method_.name == "forward"
                           ? CallWithHooks(owner, std::move(arguments))
                           : Inline(function, arguments);
  method_.return_type = result.type.ToString();
  flow_.Finish(result.var);
}

Typed Emitter::CallWithHooks(Class& owner, Arguments arguments) {
  const Typed self = arguments[0].value;
  const auto inputs = [&] {
    std::vector<Typed> values;
    for (size_t i = 1; i < arguments.size(); ++i)
      values.push_back(arguments[i].value);
    return MakeTuple(values);
  };
  const int count = static_cast<int>(arguments.size()) - 1;
  for (const std::string& hook : owner.pre_hooks) {
    const Typed changed = CallMethod(self, hook, {{inputs()}});
    if (changed.type.is(kNone)) continue;
    const std::vector<Typed> values =
        count == 1 && IsSubtype(changed.type, arguments[1].value.type)
            ? std::vector{changed}
            : Unpack(changed, count);
    for (int i = 0; i < count; ++i) arguments[i + 1].value = values[i];
  }
  Typed result = Inline(*owner.FindMethod("forward"), arguments);
  for (const std::string& hook : owner.hooks) {
    const Typed changed = CallMethod(self, hook, {{inputs()}, {result}});
    if (!changed.type.is(kNone)) result = changed;
  }
  return result;
}

core::Value Emitter::DefaultOf(const Parameter& parameter) {
  if (parameter.default_value == nullptr) return {};
  const Type hint = parameter.type != nullptr
                        ? definitions_.ResolveType(*parameter.type)
                        : Type();
  const std::optional<core::Value> value =
      ValueOf(Emit(*parameter.default_value, hint).var);
  if (!value) Fail("the default of ", parameter.name, " is not a constant");
  return *value;
}

void Translation::Step(int count) {
  steps += count;
  if (steps > kMaxSteps) {
    OverLimit("with its calls inlined, the code has more than ", kMaxSteps,
              " parts");
  }
}

Typed Emitter::Constant(const core::Value& value) {
  if (value.string() != nullptr)
    translation_.StepOverText(value.string()->size);
  return {flow_.builder().Constant(value), TypeOfValue(value)};
}

Type Emitter::TypeOfValue(const core::Value& value) {
  if (value.is(core::Kind::kObject))
    return {kClass, {}, value.sequence()->type.text()};
  if (value.is_none()) return kNone;
  if (value.sequence() == nullptr)
    return PlainTypeNamed(core::KindName(value.kind())).value_or(kAny);
  if (value.sequence()->type.is(core::Kind::kString))
    return definitions_.ParseType(value.sequence()->type.text());
  const NestingLevel level(depth_, kMaxEmitterDepth, "values");
  std::vector<Type> items(value.is(core::Kind::kTuple)  ? value.size()
                          : value.is(core::Kind::kDict) ? 2
                                                        : 1);
  for (int64_t i = 0; i < value.size(); ++i) {
    Step();
    Type& item = items[i % std::ssize(items)];
    item = Unify(item, TypeOfValue(value[i]));
  }
  if (value.is(core::Kind::kTuple)) return {kTuple, std::move(items)};
  if (value.is(core::Kind::kList))
    return ListOf(value.size() > 0 ? items[0] : kTensor);
  return {kDict,
          value.size() > 0 ? items : std::vector<Type>{kString, kTensor}};
}

Typed Emitter::Lacks(const std::string& name, const Arguments& arguments) {
  translation_.lacking[name].insert(method_.name);
  ++translation_.operator_uses[name];
  // With an input, the bytecode names it, so the tools list it as they do for
  // a lite file.
  flow_.builder().MissingOperator(
      name.substr(0, kMaxOperatorName),
      {arguments.empty() ? flow_.builder().None() : arguments[0].value.var});
  flow_.EndRun(/*is_lacking=*/true);
  return flow_.Unreachable();
}

}  // namespace whittle::compiler::torchscript
