#include "compiler/types/operator_facts.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "catalog/complex_forms.h"
#include "compiler/graph/effects.h"

namespace whittle::types {
namespace {

using catalog::Argument;
using core::Kind;
using core::Value;
using graph::KindsNamed;
using graph::OnlyKind;

const Argument& Declared(const catalog::Operator& op, size_t index) {
  static const Argument& variadic = *new Argument{.type = "Any"};
  return index < op.schema.arguments.size() ? op.schema.arguments[index]
                                            : variadic;
}

bool IsContainer(std::string_view type) {
  return type.find('[') != std::string_view::npos ||
         type.starts_with("Dict(") || type.starts_with("(");
}

// Whether it is no type variable, container or class.
bool IsPlain(std::string_view type) {
  return (KindsNamed(type) & graph::kContainerKinds) == 0;
}

// These launch nothing, and are used once for each item of a long list. So they
// must not look at all of its items.
bool ReadsOnlyAList(const catalog::Operator& op) {
  const ops::ShapeRule rule = op.declaration->traits.shape;
  return rule == ops::ShapeRule::kItem || rule == ops::ShapeRule::kLength;
}

class OperatorFacts {
 public:
  OperatorFacts(const graph::Node& node, std::span<const Fact> arguments,
                Heap& heap)
      : node_(node), op_(*node.op), arguments_(arguments), heap_(heap) {}

  std::vector<Fact> Apply() {
    if (ReadsOnlyAList(op_)) return {ReadList()};
    if (std::optional<std::vector<Fact>> folded = Fold()) return *folded;

    const std::vector<DTypeSet>& dtypes =
        DTypeOutcomeOf(op_, arguments_).results;
    const Fact moved = MovedValues();
    for (size_t i = 0; i < arguments_.size(); ++i) {
      const Argument& declared = Declared(op_, i);
      if (!declared.is_written() || declared.type == "Tensor") continue;
      for (Container* container : arguments_[i].containers)
        heap_.StoreAnywhere(*container, moved);
    }
    std::vector<Fact> results;
    results.reserve(dtypes.size());
    for (int i = 0; i < std::ssize(dtypes); ++i)
      results.push_back(Result(i, dtypes[i], moved));
    return results;
  }

 private:
  Fact ReadList() const {
    if (op_.declaration->traits.shape == ops::ShapeRule::kLength) {
      const std::optional<int64_t> length = KnownLength(arguments_[0]);
      return length ? Fact::Constant(*length) : Fact::OfKind(Kind::kInt);
    }
    const std::optional<Value>& index = arguments_[1].constant;
    return index ? ItemAt(arguments_[0], index->integer())
                 : AnyItem(arguments_[0]);
  }

  // Runs an operator on constants, if it gives only constants.
  std::optional<std::vector<Fact>> Fold() const {
    const auto is_constant = [](const Argument& result) {
      return IsPlain(result.type) &&
             (KindsNamed(result.type) & OnlyKind(Kind::kTensor)) == 0;
    };
    if (!std::ranges::all_of(op_.schema.results, is_constant) ||
        !graph::IsFoldable(node_))
      return std::nullopt;
    std::vector<Value> values;
    for (const Fact& argument : arguments_) {
      std::optional<Value> value = KnownValue(argument);
      if (!value) return std::nullopt;
      values.push_back(*std::move(value));
    }
    const auto results = graph::Evaluate(node_.name, std::move(values));
    if (!results) return std::nullopt;
    std::vector<Fact> facts;
    for (const Value& result : *results)
      facts.push_back(Fact::Constant(result));
    return facts;
  }

  // All that a list or dict operator may return or put into a container.
  Fact MovedValues() const {
    Fact moved;
    for (size_t i = 0; i < arguments_.size(); ++i) {
      const Argument& declared = Declared(op_, i);
      if (IsContainer(declared.type)) {
        const Fact items = AnyItem(arguments_[i]);
        moved.Join(items);
        if (declared.type.starts_with("("))
          moved.Join(AnyItem(items));  // A list of pairs.
      } else if (!IsPlain(declared.type) ||
                 Declared(op_, 0).type.starts_with("Dict(")) {
        moved.Join(arguments_[i]);
      }
    }
    return moved;
  }

  Fact Result(int index, DTypeSet dtypes, const Fact& moved) {
    const Argument& declared = op_.schema.results[index];
    const bool is_plain = IsPlain(declared.element_type());
    const bool is_class =
        declared.type.starts_with(catalog::kCustomClassPrefix);
    Fact result =
        is_plain   ? Fact::OfKinds(KindsNamed(declared.element_type()), dtypes)
        : is_class ? Fact::OfKinds(OnlyKind(Kind::kTensor), dtypes)
                   : moved;
    if (IsContainer(declared.type) || is_class) {
      Container* const container = heap_.At(&node_, index);
      // The pairs in a list of pairs share the list's container.
      if (declared.type.starts_with("(") || declared.type.ends_with("[][]"))
        result.Join(Fact::Of(container, graph::kContainerKinds));
      heap_.StoreAnywhere(*container, result);
      result = Fact::Of(container,
                        KindsNamed(declared.type) & graph::kContainerKinds);
      for (size_t i = 0; i < arguments_.size(); ++i) {
        const Argument& argument = Declared(op_, i);
        if (argument.is_written() && argument.type == declared.type)
          result.Join(arguments_[i]);
      }
    } else if (!is_plain && (declared.type == "Any" || op_.schema.variadic)) {
      result.Join(heap_.Anything(dtypes));
    }
    if (declared.type.ends_with("?")) result.Join(Fact::Constant({}));
    return result;
  }

  const graph::Node& node_;
  const catalog::Operator& op_;
  const std::span<const Fact> arguments_;
  Heap& heap_;
};

}  // namespace

const catalog::DTypeOutcome& DTypeOutcomeOf(const catalog::Operator& op,
                                            std::span<const Fact> arguments) {
  // A rule is slow on wide sets, and a model asks the same few questions often.
  using Question = std::pair<const catalog::Operator*, std::vector<DTypeSet>>;
  static auto& answers = *new std::map<Question, catalog::DTypeOutcome>;
  static const auto& nothing = *new catalog::DTypeOutcome;
  if (ReadsOnlyAList(op)) return nothing;
  Question question = {&op, {}};
  std::vector<catalog::ArgumentFacts> flat;
  for (size_t i = 0; i < arguments.size(); ++i) {
    catalog::ArgumentFacts& facts = flat.emplace_back(Flatten(arguments[i]));
    facts.may_be_none &= Declared(op, i).type.ends_with("?");
    facts.may_be_true |= !Declared(op, i).type.starts_with("bool");
    question.second.insert(question.second.end(),
                           {facts.tensors, facts.numbers, facts.named,
                            static_cast<DTypeSet>(facts.may_be_none),
                            static_cast<DTypeSet>(facts.may_be_true)});
  }
  const auto [answer, is_new] = answers.try_emplace(std::move(question));
  if (is_new) answer->second = catalog::PredictDTypes(op, flat);
  return answer->second;
}

DTypeSet AcceptedDTypes(const catalog::Operator& op,
                        std::span<const Fact> arguments) {
  switch (op.declaration->traits.input) {
    case ops::InputDType::kAny:
      break;
    case ops::InputDType::kFloating:
      return kFloatingDTypes | (catalog::TakesComplex(op) ? kComplexDTypes : 0);
    case ops::InputDType::kFloat32:
      return SetOf(DType::kFloat32);
    case ops::InputDType::kOfWeight:
      return arguments[1].type.dtypes;
  }
  return graph::kAnyDType;
}

std::vector<Fact> ApplyOperator(const graph::Node& node,
                                std::span<const Fact> arguments, Heap& heap) {
  return OperatorFacts(node, arguments, heap).Apply();
}

}  // namespace whittle::types
