// How ordinary operators take complex values. They know nothing of them. The
// table of a runtime that has complex tensors wraps each one for which
// runtime/ops/complex_forms declares a form, and refuses them to the others.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_COMPLEX_FORM_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_COMPLEX_FORM_H_

#include <cstdint>
#include <span>

#include "runtime/ops/support/complex.h"
#include "runtime/ops/support/declaration.h"

namespace whittle::ops {

class ComplexCall;

// Gives the operator's one result.
using ComplexFunction = Value (*)(ComplexCall& call);

// The dtype that a form works in, unless a ScalarType argument names it.
enum class ComplexRule : uint8_t {
  kPromote,  // PyTorch's promotion of the operands, which is complex.
  kFirst,    // That of the first operand, which may be real.
  kLast,
};

enum class ComplexGives : uint8_t { kWorking, kPart, kBool, kInt64 };

// Only host tools read these.
struct ComplexForm {
  struct {
    // Null if the operators' own functions suit any dtype.
    ComplexFunction function;
    const char* name;
  } function;
  // With spaces between them, and aten:: unless they have a namespace. A name
  // without an overload covers those that no form names, with their in-place
  // and `out` forms.
  const char* operators;
  // The names of the arguments that may be complex. Each operator has some.
  const char* operands = "";
  // Those that it may launch, besides the operator's own.
  const kernels::KernelInfo* kernels[6] = {};
  ComplexRule rule = ComplexRule::kPromote;
  ComplexGives gives = ComplexGives::kWorking;
};

// Those of each file in runtime/ops/complex_forms.
// NOLINTBEGIN(bugprone-dynamic-static-initializers)
extern const std::span<const ComplexForm> kComplexMoves;
extern const std::span<const ComplexForm> kComplexElementwise;
extern const std::span<const ComplexForm> kComplexProducts;
extern const std::span<const ComplexForm> kComplexMatrices;
// NOLINTEND(bugprone-dynamic-static-initializers)

// What the table has for one wrapped operator.
struct ComplexEntry {
  enum class Delivery : uint8_t { kReturn, kIntoFirst, kIntoLast };

  core::OperatorFunction unwrapped;
  core::OperatorFunction functional;  // The same, unless it is another form.
  ComplexFunction function;
  // A bit for each position. The table's signature lets anything pass for the
  // operands that are Scalars.
  uint16_t operands;
  uint16_t scalars;
  int8_t dtype_position;  // Or -1.
  ComplexRule rule;
  Delivery delivery;
};

void RunWrapped(OperatorCall& call, const ComplexEntry& entry);

// One call of a wrapped operator in which something is complex. Its operands
// are numbered in the order of the schema.
class ComplexCall {
 public:
  static constexpr int kMaxOperands = 4;
  static constexpr int kMaxArguments = 16;

  // Another value for each operand.
  struct Replacements {
    Value operands[kMaxOperands];
  };

  ComplexCall(OperatorCall& call, const ComplexEntry& entry);

  OperatorCall& call() const { return call_; }
  DType dtype() const { return dtype_; }
  DType part_type() const { return PartType(dtype_); }

  int operand_count() const { return operand_count_; }
  // One beyond the last is None.
  const Value& operand(int index) const;
  Parts parts(int index) const;

  // One part of a value, as a tensor of part_type(), a float or a list of them.
  // The imaginary part of a real value has zeros, and None stays None.
  Value Part(const Value& value, bool imaginary) const;
  Replacements PartOfEach(bool imaginary) const;

  // Runs the operator's own function, which gives a tensor even if it fails.
  // Where the call names a dtype, the function gets part_type().
  Value RunReal(const Replacements& replacements) const;
  // The same on the call's own operands, and without its dtype.
  Value RunAsIs() const;

  // A new tensor of dtype().
  Tensor* Join(const Parts& parts) const {
    return FromParts(call_, dtype_, parts);
  }

 private:
  bool IsScalar(int index) const;
  DType PromotedDType() const;
  Value Run(const Replacements* replacements, bool names_dtype) const;

  OperatorCall& call_;
  const ComplexEntry& entry_;
  int operand_count_ = 0;
  int positions_[kMaxOperands] = {};
  DType dtype_ = DType::kComplex64;
};

// The hooks of a runtime with complex tensors. `next` has those for quantized
// ones, or is null.

Value RebuildComplex(const core::QuantizationHooks* next, const char* maker,
                     const Value& args, core::RunContext& context);
void RunRefusingComplex(const core::QuantizationHooks* next, OperatorCall& call,
                        const core::OperatorEntry& entry, Value* args,
                        Value* results);

template <const core::QuantizationHooks* kNext>
inline constexpr core::QuantizationHooks kComplexHooks = {
    [](const char* maker, const Value& args, core::RunContext& context) {
      return RebuildComplex(kNext, maker, args, context);
    },
    [](OperatorCall& call, const core::OperatorEntry& entry, Value* args,
       Value* results) {
      RunRefusingComplex(kNext, call, entry, args, results);
    },
    [](const Runtime& runtime, Value& result, core::Observer* observer,
       core::RunContext& context) {
      // gcc warns of a test of a constant address.
      const core::QuantizationHooks* next = kNext;
      if (next != nullptr) next->finish(runtime, result, observer, context);
    }};

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_COMPLEX_FORM_H_
