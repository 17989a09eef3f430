#include "runtime/ops/support/complex_form.h"

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/forms.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

using Delivery = ComplexEntry::Delivery;

bool Has(unsigned positions, int position) {
  return (positions >> position & 1) != 0;
}

// The complex tensor that the value is or holds, or null. Lists that share
// their items can hold very many, so each inner one costs its length in steps.
const Tensor* FindComplex(const Value& value, core::RunContext& context,
                          int depth = 0) {
  constexpr int kMaxDepth = 64;
  if (const Tensor* const tensor = value.tensor())
    return IsComplex(tensor->dtype) ? tensor : nullptr;
  if (value.is(Kind::kObject) || depth == kMaxDepth) return nullptr;
  if (depth > 0) context.left.steps -= value.size();
  if (depth > 0 && context.left.steps < 0) context.OverLimit("steps");
  for (int64_t i = 0; i < value.size() && context.ok(); ++i) {
    if (const Tensor* const found = FindComplex(value[i], context, depth + 1))
      return found;
  }
  return nullptr;
}

// Fails if an argument is complex and not at one of these positions.
bool HasComplexArgument(OperatorCall& call, unsigned allowed) {
  bool any = false;
  for (int i = 0; i < call.arg_count(); ++i) {
    const Tensor* const found =
        FindComplex(call.arg(ArgumentIndex(i)), call.context());
    if (found == nullptr) continue;
    any = true;
    call.Check<ErrorCode::kUnsupported>(
        i < ComplexCall::kMaxArguments && Has(allowed, i),
        "argument {} cannot be {}; use the real and imaginary parts, or abs()",
        i + 1, found->dtype);
  }
  return any;
}

bool NamesComplex(const OperatorCall& call, const ComplexEntry& entry) {
  return entry.dtype_position >= 0 &&
         IsComplexType(call.integer(ArgumentIndex(entry.dtype_position)));
}

void Deliver(OperatorCall& call, Tensor* result, Tensor* destination,
             bool resizes) {
  if (resizes && !(result->sizes == destination->sizes)) {
    Rebind(call, destination,
           call.NewTensor(destination->dtype, result->sizes,
                          PreservedStrides(result)));
  }
  call.Check(result->sizes == destination->sizes &&
                 (IsComplex(destination->dtype) ||
                  (!IsComplex(result->dtype) &&
                   CanCast(result->dtype, destination->dtype))),
             "cannot write {} of shape {} into {} of shape {}", result->dtype,
             result->sizes, destination->dtype, destination->sizes);
  if (result != destination && CheckWritable(call, destination))
    CopyParts(call, destination, PartsOf(call, result));
  call.Return(destination);
}

}  // namespace

ComplexCall::ComplexCall(OperatorCall& call, const ComplexEntry& entry)
    : call_(call), entry_(entry) {
  for (int position = 0; position < kMaxArguments; ++position) {
    if (Has(entry.operands, position)) positions_[operand_count_++] = position;
  }
  const ArgumentIndex named(entry.dtype_position);
  if (NamesComplex(call, entry)) {
    dtype_ = static_cast<DType>(call.integer(named));
  } else if (entry.dtype_position >= 0 && call.given(named)) {
    dtype_ = call.dtype(named, DType::kFloat32);
  } else if (entry.rule == ComplexRule::kPromote) {
    dtype_ = PromotedDType();
  } else {
    dtype_ = operand(entry.rule == ComplexRule::kFirst ? 0 : operand_count_ - 1)
                 .tensor()
                 ->dtype;
  }
}

// The parts promote as real values do.
DType ComplexCall::PromotedDType() const {
  using Rank = Promotion::Rank;
  Promotion promotion;
  promotion.Add(DType::kFloat32, Rank::kNumber);
  for (int index = 0; index < operand_count_; ++index) {
    const Value& value = operand(index);
    for (int64_t i = -1; i < value.size() && !IsScalar(index); ++i) {
      if (const Tensor* const tensor = (i < 0 ? value : value[i]).tensor()) {
        // The tensors of a list all count alike.
        promotion.Add(PartType(tensor->dtype), tensor->rank() > 0 || i >= 0
                                                   ? Rank::kDimensioned
                                                   : Rank::kZeroDim);
      }
    }
  }
  call_.Check<ErrorCode::kUnsupported>(
      promotion.result() != DType::kFloat16,
      "complex32 is not supported; convert the tensors to float32");
  return ComplexType(promotion.result());
}

bool ComplexCall::IsScalar(int index) const {
  return index < operand_count_ && Has(entry_.scalars, positions_[index]);
}

const Value& ComplexCall::operand(int index) const {
  return index < operand_count_ ? call_.arg(ArgumentIndex(positions_[index]))
                                : Value::None();
}

Parts ComplexCall::parts(int index) const {
  const Value& value = operand(index);
  if (!IsScalar(index) || value.is_number()) return PartsOf(call_, value);
  const ComplexNumber number = ComplexNumberOf(value, call_.status());
  return {number.real, number.imag};
}

Value ComplexCall::Part(const Value& value, bool imaginary) const {
  if (value.is_number()) return imaginary ? 0 : value.real();
  if (value.is(Kind::kList)) {
    Value list = call_.NewList();
    for (int64_t i = 0; i < value.size(); ++i)
      call_.Append(list, Part(value[i], imaginary));
    return list;
  }
  const Tensor* const tensor = value.tensor();
  if (tensor == nullptr) return value;
  if (imaginary && !IsComplex(tensor->dtype)) {
    return Expanded(call_, Fill(call_, call_.NewTensor(part_type(), {}), 0),
                    tensor->sizes);
  }
  const Parts both = PartsOf(call_, value);
  return Convert(call_, (imaginary ? both.imag : both.real).tensor(),
                 part_type());
}

ComplexCall::Replacements ComplexCall::PartOfEach(bool imaginary) const {
  Replacements replacements;
  for (int i = 0; i < operand_count_; ++i) {
    if (IsScalar(i)) {
      const Parts number = parts(i);
      call_.Check(IsComplex(dtype_) || number.imag.real() == 0,
                  "a complex number cannot be converted to {}", dtype_);
      replacements.operands[i] = (imaginary ? number.imag : number.real).real();
    } else {
      replacements.operands[i] = Part(operand(i), imaginary);
    }
  }
  return replacements;
}

Value ComplexCall::RunReal(const Replacements& replacements) const {
  return Run(&replacements, true);
}

Value ComplexCall::RunAsIs() const { return Run(nullptr, false); }

Value ComplexCall::Run(const Replacements* replacements,
                       bool names_dtype) const {
  Value args[kMaxArguments];
  const int count =
      call_.arg_count() - (entry_.delivery == Delivery::kIntoLast ? 1 : 0);
  for (int i = 0; i < count; ++i) args[i] = call_.arg(ArgumentIndex(i));
  for (int i = 0; replacements != nullptr && i < operand_count_; ++i)
    args[positions_[i]] = replacements->operands[i];
  if (entry_.dtype_position >= 0 && !args[entry_.dtype_position].is_none()) {
    args[entry_.dtype_position] =
        names_dtype ? Value(static_cast<int>(part_type())) : Value();
  }
  Value result = call_.RunOn(entry_.functional, args, count);
  return call_.ok() ? result : Value(call_.NewTensor(part_type(), {}));
}

void RunWrapped(OperatorCall& call, const ComplexEntry& entry) {
  const bool has_out = entry.delivery == Delivery::kIntoLast;
  const int last = call.arg_count() - 1;
  for (int i = 0; i <= last; ++i) {
    if (Has(entry.scalars, i))
      ComplexNumberOf(call.arg(ArgumentIndex(i)), call.status());
  }
  const bool has_complex =
      HasComplexArgument(call, entry.operands | (has_out ? 1U << last : 0));
  if (!call.ok()) return;
  if (!has_complex && !NamesComplex(call, entry)) return entry.unwrapped(call);

  ComplexCall complex(call, entry);
  if (!call.ok()) return;
  // It may be that only `out` is complex.
  bool is_real = !NamesComplex(call, entry);
  for (int i = 0; i < complex.operand_count(); ++i)
    is_real &= FindComplex(complex.operand(i), call.context()) == nullptr;
  if (!call.Check(!is_real, "only out is complex; convert the inputs too"))
    return;
  const Value result = entry.function(complex);
  if (entry.delivery == Delivery::kReturn) return call.Return(result);
  if (call.ok()) {
    Deliver(call, result.tensor(),
            call.tensor(ArgumentIndex(has_out ? last : 0)), has_out);
  }
}

void RunRefusingComplex(const core::QuantizationHooks* next, OperatorCall& call,
                        const core::OperatorEntry& entry, Value* args,
                        Value* results) {
  if ((entry.quantized_form & core::kTakesComplex) == 0) {
    HasComplexArgument(call, 0);
    if (!call.ok()) return;
  }
  if (next == nullptr) return entry.function(call);
  core::OperatorEntry plain = entry;
  plain.quantized_form &= ~core::kTakesComplex;
  next->run(call, plain, args, results);
}

}  // namespace whittle::ops
