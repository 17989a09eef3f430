#include "tracer/operator_flow.h"

#include <algorithm>
#include <string_view>

#include "model/limits.h"
#include "runtime/core/operator_call.h"

namespace whittle::tracer {
namespace {

using catalog::Argument;
using core::DTypeSet;
using core::SetOf;
using core::Value;

bool IsContainer(std::string_view type) {
  return type.find('[') != std::string_view::npos ||
         type.starts_with("Dict(") || type.starts_with("(");
}

// The fact for a plain type, or nothing for a type variable, a tuple or a
// class.
std::optional<Fact> FactOfType(std::string_view type, DTypeSet tensors) {
  if (type == "Tensor") return Fact::Tensor(tensors);
  if (type == "bool" || type == "SymBool")
    return Fact::Number(SetOf(DType::kBool));
  if (type == "float") return Fact::Number(SetOf(DType::kFloat32));
  if (type == "Scalar")
    return Fact::Number(SetOf(DType::kBool) | SetOf(DType::kInt64) |
                        SetOf(DType::kFloat32));
  if (type == "str" || type == "Device") return Fact::Other();
  for (std::string_view integer :
       {"int", "SymInt", "ScalarType", "Layout", "MemoryFormat"}) {
    if (type == integer) return Fact::Number(SetOf(DType::kInt64));
  }
  return std::nullopt;
}

class OperatorFlow {
 public:
  OperatorFlow(const core::OperatorUse& use, std::span<const Fact> passed,
               const void* place, Heap& heap)
      : use_(use),
        op_(*catalog::FindOperator(use.name.text())),
        passed_(passed),
        place_(place),
        heap_(heap) {
    args_.assign(passed.begin(), passed.end());
    for (int64_t i = 0; i < use.defaults.size(); ++i) {
      args_.insert(args_.end() - use.entry->out_count,
                   heap.Exactly(use.defaults[i]));
    }
  }

  OperatorEffect Apply(const Runtime& runtime) {
    std::vector<catalog::ArgumentFacts> flattened;
    for (size_t i = 0; i < args_.size(); ++i) {
      flattened.push_back(Flatten(args_[i]));
      flattened.back().may_be_none &= Declared(i).type.ends_with("?");
    }
    catalog::DTypeOutcome outcome = catalog::PredictDTypes(op_, flattened);
    effect_.kernels = std::move(outcome.kernels);
    if (Fold(runtime) || ReadKnownItem()) return std::move(effect_);

    const Fact moved = MovedValues();
    for (size_t i = 0; i < args_.size(); ++i) {
      if (!Declared(i).is_written() || Declared(i).type == "Tensor") continue;
      for (Container* container : args_[i].containers)
        Scramble(*container, moved);
    }
    for (size_t i = 0; i < outcome.results.size(); ++i) {
      effect_.results.push_back(
          Result(static_cast<int>(i), outcome.results[i], moved));
    }
    return std::move(effect_);
  }

 private:
  const Argument& Declared(size_t index) const {
    static const Argument& variadic = *new Argument{.type = "Any"};
    return index < op_.schema.arguments.size() ? op_.schema.arguments[index]
                                               : variadic;
  }

  // Runs an operator on constants, if it gives only constants.
  bool Fold(const Runtime& runtime) {
    const auto is_plain = [](const Argument& result) {
      return result.type != "Tensor" && FactOfType(result.type, 0);
    };
    if (!op_.declaration->promises.Include(ops::kPure) ||
        !std::ranges::all_of(op_.schema.results, is_plain) ||
        std::ranges::any_of(op_.schema.arguments, &Argument::is_written)) {
      return false;
    }
    std::vector<Value> stack;
    for (const Fact& fact : passed_) {
      const std::optional<Value> value = KnownValue(fact);
      if (!value) return false;
      stack.push_back(*value);
    }
    stack.resize(args_.size() + core::OperatorCall::kMaxResults);
    core::RunContext context;
    context.left = model::FoldingLimits(stack);
    if (!core::OperatorCall::Run(runtime, use_, stack.data(),
                                 static_cast<int>(passed_.size()), nullptr,
                                 context)) {
      return false;
    }
    for (size_t i = 0; i < op_.schema.results.size(); ++i)
      effect_.results.push_back(Fact::Constant(stack[i]));
    return true;
  }

  // Keeps the items of a list apart, where the index is known.
  bool ReadKnownItem() {
    if (op_.schema.name != "aten::__getitem__.t" || !args_[1].constant)
      return false;
    effect_.results.push_back(ItemAt(args_[0], args_[1].constant->integer()));
    return true;
  }

  // All that a list or dict operator may return or put into a container.
  Fact MovedValues() const {
    Fact moved;
    for (size_t i = 0; i < args_.size(); ++i) {
      const std::string& type = Declared(i).type;
      if (IsContainer(type)) {
        const Fact items = AnyItem(args_[i]);
        moved.Join(items);
        if (type.starts_with("("))
          moved.Join(AnyItem(items));  // A list of pairs.
      } else if (!FactOfType(Declared(i).element_type(), 0) ||
                 Declared(0).type.starts_with("Dict(")) {
        moved.Join(args_[i]);
      }
    }
    return moved;
  }

  void Scramble(Container& container, const Fact& added) {
    effect_.widened_heap |= !container.irregular;
    container.irregular = true;
    effect_.widened_heap |= container.rest.Join(added);
  }

  Fact Result(int index, DTypeSet tensors, const Fact& moved) {
    const Argument& declared = op_.schema.results[index];
    const std::optional<Fact> plain =
        FactOfType(declared.element_type(), tensors);
    const bool is_class =
        declared.type.starts_with(catalog::kCustomClassPrefix);
    Fact result = plain.value_or(is_class ? Fact::Tensor(tensors) : moved);
    if (IsContainer(declared.type) || is_class) {
      Container* const container = heap_.At(place_, index);
      // The pairs in a list of pairs share the list's container.
      if (declared.type.starts_with("(") || declared.type.ends_with("[][]"))
        result.Join(Fact::Of(container));
      Scramble(*container, result);
      result = Fact::Of(container);
      for (size_t i = 0; i < args_.size(); ++i) {
        if (declared.is_written() && Declared(i).alias == declared.alias)
          result.Join(args_[i]);
      }
    } else if (!plain && (declared.type == "Any" || op_.schema.variadic)) {
      result.Join(heap_.Anything(tensors));
    }
    if (declared.type.ends_with("?")) result.Join(Fact::Constant({}));
    return result;
  }

  const core::OperatorUse& use_;
  const catalog::Operator& op_;
  const std::span<const Fact> passed_;
  const void* const place_;
  Heap& heap_;
  std::vector<Fact> args_;  // With the defaults.
  OperatorEffect effect_;
};

}  // namespace

OperatorEffect ApplyOperator(const Runtime& runtime,
                             const core::OperatorUse& use,
                             std::span<const Fact> passed, const void* place,
                             Heap& heap) {
  return OperatorFlow(use, passed, place, heap).Apply(runtime);
}

}  // namespace whittle::tracer
