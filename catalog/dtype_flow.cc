#include "catalog/dtype_flow.h"

#include <algorithm>

#include "catalog/complex_forms.h"
#include "catalog/quantized_forms.h"
#include "runtime/kernels/complex/complex_copy.h"
#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/quantized/quantize.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::catalog {
namespace {

using ops::DTypeRule;
using ops::Gives;
using ops::QuantizedForm;

constexpr DTypeSet kBool = SetOf(DType::kBool);
constexpr DTypeSet kInt64 = SetOf(DType::kInt64);
constexpr DTypeSet kFloat32 = SetOf(DType::kFloat32);

// Swaps the members of `replaced`, if the set has any, for `replacement`.
DTypeSet Replace(DTypeSet set, DTypeSet replaced, DTypeSet replacement) {
  return (set & replaced) != 0 ? (set & ~replaced) | replacement : set;
}

// Ranks are unknown, so either tensor may outrank the other.
DTypeSet PromoteSets(DTypeSet tensors, DTypeSet others,
                     bool others_are_numbers) {
  using Rank = ops::Promotion::Rank;
  if (tensors == 0 || others == 0) return tensors | others;
  const std::vector<Rank> ranks =
      others_are_numbers
          ? std::vector{Rank::kNumber}
          : std::vector{Rank::kNumber, Rank::kZeroDim, Rank::kDimensioned};
  DTypeSet result = 0;
  for (DType a : DTypesIn(tensors)) {
    for (DType b : DTypesIn(others)) {
      for (Rank rank : ranks) {
        ops::Promotion promotion;
        promotion.Add(a, Rank::kZeroDim);
        promotion.Add(b, rank);
        result |= SetOf(promotion.result());
      }
    }
  }
  return result;
}

// The arguments, sorted by the part that each plays in the rules.
struct Operands {
  DTypeSet first = 0;
  DTypeSet last = 0;
  DTypeSet all = 0;
  DTypeSet promoted = 0;
  DTypeSet numbers = 0;
  DTypeSet named = 0;
  bool always_named = false;
};

Operands SortOperands(const Operator& op,
                      const std::vector<ArgumentFacts>& arguments) {
  Operands operands;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const ArgumentFacts& facts = arguments[i];
    const Argument* const declared =
        i < op.schema.arguments.size() ? &op.schema.arguments[i] : nullptr;
    if (op.form == Form::kOut && i + 1 == arguments.size()) break;
    if (declared != nullptr && declared->element_type() == "ScalarType") {
      operands.named = facts.named;  // Of several, the last counts.
      operands.always_named = !facts.may_be_none;
    } else if (facts.tensors != 0) {
      if (operands.first == 0) operands.first = facts.tensors;
      operands.last = facts.tensors;
      operands.all |= facts.tensors;
      // A list's tensors promote with each other too.
      const bool several = declared == nullptr || declared->type.ends_with("]");
      const DTypeSet own =
          several ? PromoteSets(facts.tensors, facts.tensors, false)
                  : facts.tensors;
      operands.promoted = PromoteSets(operands.promoted, own, false) |
                          (facts.may_be_none ? operands.promoted : 0);
    } else if (declared == nullptr || declared->element_type() == "Scalar" ||
               declared->name == "t" ||
               declared->name == "data") {  // What aten::tensor is made from.
      operands.numbers |= facts.numbers;
    }
  }
  // Not every Scalar takes part, alpha for one, so the result without them
  // stays.
  operands.promoted |= PromoteSets(operands.promoted, operands.numbers, true);
  return operands;
}

DTypeSet WorkingDTypes(DTypeRule rule, const Operands& operands) {
  if (operands.always_named) return operands.named;
  const DTypeSet not_floating = kAllDTypes & ~kFloatingDTypes;
  switch (rule) {
    case DTypeRule::kNone:
      return operands.named | operands.all;
    case DTypeRule::kFirst:
      return operands.named | operands.first;
    case DTypeRule::kPromote:
      return operands.named | operands.promoted;
    case DTypeRule::kPromoteToFloat:
      return operands.named |
             Replace(operands.promoted, not_floating, kFloat32);
    case DTypeRule::kAccumulate:
      return operands.named | Replace(operands.first, not_floating, kInt64);
    case DTypeRule::kBoolToInt64:
      return operands.named | Replace(operands.first, kBool, kInt64);
    case DTypeRule::kFactory:
      return operands.named |
             (operands.numbers != 0 ? operands.numbers : kFloat32) |
             ((operands.numbers & kBool) != 0 ? kInt64 : 0);
    case DTypeRule::kLast:
      return operands.named | operands.last;
    case DTypeRule::kUnknown:
    case DTypeRule::kQuantized:
      break;
  }
  return kAllDTypes;
}

// Mirrors ops::CopyInto.
void AddCasts(DTypeSet sources, DTypeSet targets, KernelNeeds& needs) {
  for (DType from : DTypesIn(sources)) {
    const bool floating = IsFloating(from);
    const DType wide = floating ? DType::kFloat64 : DType::kInt64;
    for (DType to : DTypesIn(targets & ~SetOf(from))) {
      if (from != wide) needs[kernels::kWiden.name] |= SetOf(from);
      if (to != wide)
        needs[floating ? kernels::kFromFloat64.name
                       : kernels::kFromInt64.name] |= SetOf(to);
    }
  }
}

DTypeSet IntegersOf(DTypeSet quantized) {
  using enum core::QuantizedType;
  DTypeSet integers = 0;
  for (const core::QuantizedType type : {kInt8, kUInt8, kInt32, kUInt4x2}) {
    if ((quantized & QuantizedSetOf(type)) != 0)
      integers |= SetOf(core::IntegerDType(type));
  }
  return integers;
}

DTypeSet ResultDTypes(const ops::Traits& traits, size_t index, DTypeSet working,
                      const Operands& operands) {
  switch (traits.results[index]) {
    case Gives::kWorking:
    case Gives::kComplex:  // AddComplexResult sees to these two.
    case Gives::kComplexIfAsked:
      return working;
    case Gives::kWorkingOrAlso:
      return working | traits.also;
    case Gives::kWidened:
      return Replace(working, kFloat32, SetOf(DType::kFloat64));
    case Gives::kFirst:
      return operands.first;
    case Gives::kBool:
      return kBool;
    case Gives::kInt64:
      return kInt64;
    case Gives::kFloat32:
      return kFloat32;
    case Gives::kIntegers:
      return IntegersOf(operands.first);
    case Gives::kQuantized:
      return kQuantizedDTypes;
    case Gives::kAny:
      break;
  }
  return kAllDTypes | kQuantizedDTypes;
}

DTypeOutcome PredictCustom(const Operator& op, const Operands& operands) {
  const KernelInfo& kernel = *op.kernels().front();
  const DTypeSet working = operands.first & kernel.dtypes;
  DTypeOutcome outcome;
  if (working != 0)
    outcome.kernels = {{kernel.name, working},
                       {kernels::kCopy.name, operands.all}};
  for (const DTypeSet dtypes : op.custom_results)
    outcome.results.push_back(dtypes != 0 ? dtypes : working);
  return outcome;
}

DTypeOutcome PredictPlain(const Operator& op,
                          const std::vector<ArgumentFacts>& arguments) {
  const ops::Declaration& declaration = *op.declaration;
  const DTypeSet also = declaration.traits.also;
  const Operands operands = SortOperands(op, arguments);
  if (!op.custom_results.empty()) return PredictCustom(op, operands);
  const DTypeSet working = WorkingDTypes(declaration.dtype_rule, operands);
  const DTypeSet computed = Replace(working, kHalfDTypes, kFloat32);

  DTypeOutcome outcome;
  KernelNeeds& needs = outcome.kernels;
  for (size_t i = 0; i < op.schema.results.size(); ++i) {
    outcome.results.push_back(
        ResultDTypes(declaration.traits, i, working, operands));
  }
  for (const KernelInfo* kernel : op.kernels()) {
    const DTypeSet dtypes =
        (computed | also) &
        (kernel->dtypes == kernels::kUntyped ? kAllDTypes : kernel->dtypes);
    if (dtypes != 0) needs[kernel->name] |= dtypes;
  }
  if ((working | also) != 0) needs[kernels::kCopy.name] |= working | also;
  if (declaration.dtype_rule != DTypeRule::kNone) {
    AddCasts(operands.all, working | also, needs);
    AddCasts(operands.all & kIntegerDTypes, kInt64, needs);
    if (computed != working && !op.kernels().empty()) {
      AddCasts(operands.all | (working & kHalfDTypes), kFloat32, needs);
      AddCasts(kFloat32, working & kHalfDTypes, needs);
    }
    if (also != 0) {
      AddCasts(computed | working | also, also, needs);
      AddCasts(also, computed | working, needs);
    }
    if (std::ranges::count(declaration.traits.results, Gives::kFirst) > 0)
      AddCasts(computed | working, operands.first, needs);
  }
  if (op.form != Form::kFunctional) {
    const DTypeSet destination =
        (op.form == Form::kInPlace ? arguments.front() : arguments.back())
            .tensors;
    AddCasts(outcome.results[0], destination, needs);
    outcome.results[0] = destination;
  }
  return outcome;
}

DTypeOutcome PredictQuantized(const Operator& op, const Operands& operands) {
  DTypeOutcome outcome;
  outcome.kernels[kernels::kCopy.name] = kFloat32;
  for (const KernelInfo* kernel : op.kernels())
    outcome.kernels[kernel->name] = kFloat32;
  AddCasts(operands.all & kAllDTypes, op.declaration->traits.also,
           outcome.kernels);
  const DTypeSet working =
      kQuantizedDTypes &
      (operands.always_named ? operands.named : operands.first);
  for (size_t i = 0; i < op.schema.results.size(); ++i) {
    outcome.results.push_back(
        ResultDTypes(op.declaration->traits, i, working, operands));
  }
  return outcome;
}

// Mirrors how ops::kQuantizationHooks runs an ordinary operator.
void AddAdapted(const Operator& op, QuantizedForm form,
                std::vector<ArgumentFacts> arguments, DTypeSet quantized,
                DTypeOutcome& outcome) {
  const bool on_integers = form < QuantizedForm::kOnSteps;
  const DTypeSet seen = on_integers ? IntegersOf(quantized) : kFloat32;
  for (ArgumentFacts& facts : arguments) {
    facts.tensors = Replace(facts.tensors, kQuantizedDTypes, seen);
    facts.named &= ~kQuantizedDTypes;
  }
  const DTypeOutcome adapted = PredictPlain(op, arguments);
  Merge(adapted.kernels, outcome.kernels);
  for (size_t i = 0; i < adapted.results.size(); ++i)
    outcome.results[i] |= Replace(adapted.results[i], seen, quantized);
  if (form != QuantizedForm::kOnIntegers)
    outcome.kernels[kernels::kCopy.name] |= seen;
  if (on_integers) return;
  outcome.kernels[kernels::kQuantize.name] |= kFloat32;
  outcome.kernels[kernels::kDequantize.name] |= kFloat32;
}

DTypeOutcome PredictReal(const Operator& op,
                         const std::vector<ArgumentFacts>& arguments) {
  if (op.declaration->dtype_rule == DTypeRule::kQuantized)
    return PredictQuantized(op, SortOperands(op, arguments));
  DTypeSet quantized = 0;
  bool may_be_plain = true;
  std::vector<ArgumentFacts> plain = arguments;
  for (ArgumentFacts& facts : plain) {
    quantized |= facts.tensors & kQuantizedDTypes;
    may_be_plain &= facts.tensors == 0 || facts.may_be_none ||
                    (facts.tensors & ~kQuantizedDTypes) != 0;
    facts.tensors &= ~kQuantizedDTypes;
    facts.named &= ~kQuantizedDTypes;
  }
  DTypeOutcome outcome = PredictPlain(op, plain);
  if (quantized == 0) return outcome;
  const QuantizedForm form = QuantizedFormOf(op);
  if (form == QuantizedForm::kAsIs) {
    for (DTypeSet& result : outcome.results) result |= quantized;
  } else if (form != QuantizedForm::kRefused) {
    if (!may_be_plain)
      outcome = {{}, std::vector<DTypeSet>(outcome.results.size())};
    AddAdapted(op, form, arguments, quantized, outcome);
  }
  return outcome;
}

DTypeSet Mapped(DTypeSet set, DType (*function)(DType)) {
  DTypeSet mapped = 0;
  for (const DType dtype : DTypesIn(set)) mapped |= SetOf(function(dtype));
  return mapped;
}

// A call's arguments, with their complex dtypes set apart.
struct ComplexUse {
  DTypeSet dtypes = 0;              // The complex ones that are given or named.
  bool may_be_real = true;          // Whether it is possible that none is.
  std::vector<ArgumentFacts> real;  // Without them.
  std::vector<ArgumentFacts> parts;  // With those of their parts instead.
};

ComplexUse FindComplexUse(const Operator& op,
                          const std::vector<ArgumentFacts>& arguments) {
  ComplexUse use = {.real = arguments, .parts = arguments};
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view type = i < op.schema.arguments.size()
                                      ? op.schema.arguments[i].element_type()
                                      : "";
    const auto member =
        type == "ScalarType" ? &ArgumentFacts::named : &ArgumentFacts::tensors;
    const DTypeSet complex = arguments[i].*member & kComplexDTypes;
    if (complex == 0) continue;
    ArgumentFacts& real = use.real[i];
    real.*member &= ~kComplexDTypes;
    use.may_be_real &= real.*member != 0 || real.may_be_none ||
                       (type == "Scalar" && real.numbers != 0);
    use.parts[i] = real;
    if (type == "Scalar") {  // A complex number promotes as a float does.
      use.dtypes |= SetOf(DType::kComplex64);
      use.parts[i].numbers |= kFloat32;
    } else {
      use.dtypes |= complex;
      use.parts[i].*member |= Mapped(complex, PartType);
    }
  }
  return use;
}

// Mirrors ops::ComplexCall.
void AddComplexForm(const Operator& op, const ops::ComplexForm& form,
                    const std::vector<ArgumentFacts>& arguments,
                    const ComplexUse& use, DTypeOutcome& outcome) {
  const std::vector<int> operands = ComplexOperands(op, form);
  DTypeSet given = 0;
  for (const int i : operands) given |= use.parts[i].tensors & kAllDTypes;
  DTypeSet working = Mapped(given != 0 ? given : kFloat32, ComplexType);
  if (form.rule != ops::ComplexRule::kPromote) {
    working = arguments[form.rule == ops::ComplexRule::kFirst ? operands.front()
                                                              : operands.back()]
                  .tensors;
  }
  const int named = DTypePosition(op);
  if (named >= 0) {
    const ArgumentFacts& facts = arguments[named];
    working = (facts.may_be_none ? working : 0) | facts.named;
  }
  working &= kAllDTypes | kComplexDTypes;
  const DTypeSet parts = Mapped(working, PartType);

  std::vector<ArgumentFacts> replaced = use.parts;
  for (const int i : operands) {
    if (replaced[i].tensors != 0) replaced[i].tensors = parts;
    if (replaced[i].numbers != 0) replaced[i].numbers = kFloat32;
  }
  Merge(PredictPlain(op, replaced).kernels, outcome.kernels);
  const bool gives_bool = form.gives == ops::ComplexGives::kBool;
  const DTypeSet computed = ((parts | Mapped(use.dtypes, PartType)) & ~kBool) |
                            (gives_bool ? kBool : 0);
  for (const KernelInfo* kernel : form.kernels) {
    if (kernel != nullptr && (computed & kernel->dtypes) != 0)
      outcome.kernels[kernel->name] |= computed & kernel->dtypes;
  }
  if (parts != 0) outcome.kernels[kernels::kCopy.name] |= parts;
  AddCasts(given, parts, outcome.kernels);

  DTypeSet result = gives_bool                                ? kBool
                    : form.gives == ops::ComplexGives::kInt64 ? kInt64
                    : form.gives == ops::ComplexGives::kPart  ? parts
                                                              : working;
  if (op.form != Form::kFunctional) {
    const DTypeSet destination =
        (op.form == Form::kInPlace ? arguments.front() : arguments.back())
            .tensors;
    AddCasts(Mapped(result, PartType), Mapped(destination, PartType),
             outcome.kernels);
    result = destination;
  }
  outcome.results[0] |= result;
}

// For an operator that makes complex values itself.
void AddComplexResult(const Operator& op,
                      const std::vector<ArgumentFacts>& arguments,
                      const ComplexUse& use, DTypeOutcome& outcome) {
  DTypeSet& result = outcome.results[0];
  if (op.schema.results[0].type == "complex") {
    result = SetOf(DType::kComplex128);
  } else if (op.declaration->traits.results[0] == Gives::kComplex) {
    result = Mapped(result, ComplexType);
  } else if (const ArgumentFacts& asked =
                 arguments[op.schema.IndexOf("return_complex").value()];
             asked.may_be_true || (asked.may_be_none && use.dtypes != 0)) {
    result |= Mapped(result, ComplexType);
  }
}

}  // namespace

void Merge(const KernelNeeds& from, KernelNeeds& into) {
  for (const auto& [name, dtypes] : from) into[name] |= dtypes;
}

ArgumentFacts FactsOf(const core::Value& value) {
  ArgumentFacts facts{.may_be_none = value.is_none(),
                      .may_be_true = value.flag()};
  if (value.tensor() != nullptr)
    facts.tensors = DTypeSet{1} << value.tensor()->scalar_type();
  if (value.is_number()) facts.numbers = SetOf(ops::DTypeOfNumber(value));
  if (value.is(core::Kind::kInt) && value.integer() >= 0 &&
      value.integer() < 32) {
    facts.named = DTypeSet{1} << value.integer() &
                  (kAllDTypes | kQuantizedDTypes | kComplexDTypes);
  }
  for (int64_t i = 0; i < value.size(); ++i) {
    const ArgumentFacts item = FactsOf(value[i]);
    facts.tensors |= item.tensors;
    facts.numbers |= item.numbers;
  }
  return facts;
}

DTypeOutcome PredictDTypes(const Operator& op,
                           const std::vector<ArgumentFacts>& arguments) {
  const ComplexUse use = FindComplexUse(op, arguments);
  const ops::ComplexForm* const form = ComplexFormOf(op);
  DTypeOutcome outcome;
  if (use.dtypes == 0 || !TakesComplex(op)) {
    outcome = PredictReal(op, use.real);
  } else if (form == nullptr || form->function.function == nullptr) {
    // Its own function runs, on the tensors as they are or on their parts.
    const ops::Traits& traits = op.declaration->traits;
    outcome = PredictReal(op, traits.takes_complex ? use.parts : arguments);
    if (traits.takes_complex && traits.results[0] == Gives::kFirst)
      outcome.results[0] = arguments[0].tensors;
  } else {
    outcome =
        use.may_be_real ? PredictReal(op, use.real) : DTypeOutcome{{}, {0}};
    AddComplexForm(op, *form, arguments, use, outcome);
  }
  if (MakesComplex(op)) AddComplexResult(op, arguments, use, outcome);
  DTypeSet complex = TakesComplex(op) ? use.dtypes : 0;
  for (const DTypeSet result : outcome.results)
    complex |= result & kComplexDTypes;
  if (complex != 0) outcome.kernels[kernels::kComplexCopy.name] |= complex;
  return outcome;
}

KernelNeeds KernelsAt(const Operator& op, DTypeSet dtypes) {
  std::vector<ArgumentFacts> arguments;
  for (const Argument& argument : op.schema.arguments) {
    const std::string_view type = argument.element_type();
    const bool plain = type == "int" || type == "SymInt" || type == "float" ||
                       type == "bool" || type == "str";
    ArgumentFacts& facts = arguments.emplace_back();
    facts.may_be_none = argument.type.ends_with("?");
    if (type == "ScalarType") {
      facts.named = dtypes;
    } else if (plain || type == "Scalar") {
      facts.numbers = kBool | kInt64 | kFloat32;
      if (type == "Scalar") facts.tensors = dtypes & kComplexDTypes;
    } else if (type != "Device" && type != "Layout" && type != "MemoryFormat") {
      facts.tensors = dtypes;
    }
  }
  return PredictDTypes(op, arguments).kernels;
}

}  // namespace whittle::catalog
