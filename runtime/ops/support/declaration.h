// How an operator is declared: in one place, beside its code.
//
//   constexpr Declaration kOperators[] = {
//       {WHITTLE_FUNCTION(Mul),
//        DTypeRule::kPromote,
//        {&kernels::kMul},
//        "aten::mul.Tensor(Tensor self, Tensor other) -> Tensor [in_place]",
//        kContinuous},
//   };
//   WHITTLE_OPERATOR_FAMILY(arithmetic, kOperators);
//
// Only host tools read declarations. On the device nothing refers to them.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_DECLARATION_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_DECLARATION_H_

#include "runtime/base/dtype_set.h"
#include "runtime/core/operator_call.h"
#include "runtime/kernels/kernel.h"
#include "runtime/ops/support/promises.h"
#include "runtime/ops/support/quantized_form.h"
#include "runtime/ops/support/type_rules.h"

namespace whittle::ops {

using core::Dims;
using core::Kind;
using core::OperatorCall;
using core::Tensor;
using core::Value;

// The dtype that an operator works in, which is that of its kernels and, unless
// `results` says otherwise, of its results. For every rule:
//  - a ScalarType argument that is given overrides it;
//  - kernels get float32 in place of the 16-bit floats;
//  - tensor arguments of other dtypes may be cast to it, or to int64 if they
//    are integers that the rule does not promote.
enum class DTypeRule : uint8_t {
  kNone,     // No typed kernel and no cast. Its tensors have dtypes of its
             // arguments.
  kFirst,    // That of the first tensor argument.
  kPromote,  // PyTorch's promotion of the tensor and Scalar arguments.
  kPromoteToFloat,  // The same, and then float32 unless it is floating.
  kAccumulate,      // Like kFirst, but int64 for bool and the integers.
  kBoolToInt64,     // Like kFirst, but int64 for bool.
  kFactory,         // float32, or int64 or bool if the Scalar arguments are.
  kLast,            // That of the last tensor argument, as in type_as.
  kUnknown,         // Any.
  // It takes or gives quantized tensors or packed weights, and checks their
  // types itself. Its kernels are untyped or float32. It casts only
  // tensors that are not quantized, and only to `also`.
  kQuantized,
};

// The dtype of the tensors in one result.
enum class Gives : uint8_t {
  // The working dtype. Under kQuantized, the quantized type that is named, or
  // else that of the first tensor.
  kWorking,
  kWorkingOrAlso,  // That, or one of Traits::also.
  kWidened,        // That, with float64 in place of float32.
  kFirst,          // That of the first tensor argument.
  kBool,
  kInt64,
  kFloat32,
  kIntegers,   // Those that the first tensor, a quantized one, stores.
  kQuantized,  // Any quantized type.
  kComplex,    // The complex dtype whose parts have the working dtype.
  // That if its argument return_complex is true, or is None and a tensor is
  // complex. Otherwise the working dtype.
  kComplexIfAsked,
  kAny,
};

// The rest of this file names arguments as the schemas do. A name applies to
// those of the declaration's schemas that have it.

// Arguments that it writes to, whatever PyTorch's schema says of them.
struct Writes {
  const char* arguments[2] = {};
  // A bool argument without which it leaves them alone, or null.
  const char* when = nullptr;
};

// Promises that do not hold for some values of an argument: by default, for
// all but None.
struct Proviso {
  Promises withdrawn;
  const char* arguments[4] = {};
  // Whether one of those withdraws them. It gets null if the value is unknown.
  bool (*applies)(const Value*) = [](const Value* value) {
    return value == nullptr || !value->is_none();
  };
};

// How the argument `weight` is arranged.
enum class WeightLayout : uint8_t {
  kPlain,      // PyTorch's, with the output channels first.
  kPanels,     // [groups, panels, height, width, inputs, lanes]
  kDepthwise,  // [height, width, channels]
};

struct Traits {
  Gives results[OperatorCall::kMaxResults] = {};
  // Other dtypes that it may cast to and from, and launch kernels for.
  DTypeSet also = 0;
  // It calls Read: its results or their shapes depend on tensors' values.
  bool reads_data = false;
  // How it takes a quantized first argument. This does not apply to `out`
  // forms, to DTypeRule::kQuantized or to operators on lists and dicts.
  QuantizedForm quantized = QuantizedForm::kRefused;
  Writes writes;
  Proviso proviso;
  // A tensor argument that kHasNoSteps does not cover, or null.
  const char* steps_in = nullptr;
  // The results that kAnyStrides does not cover.
  bool varies_with_strides[OperatorCall::kMaxResults] = {};
  ShapeRule shape = ShapeRule::kUnknown;
  InputDType input = InputDType::kAny;
  // Its own function takes complex tensors, and its rule sees the dtypes of
  // their parts. Other operators take them only if runtime/ops/complex has a
  // form for them.
  bool takes_complex = false;
  WeightLayout weight = WeightLayout::kPlain;
};

struct NamedFunction {
  core::OperatorFunction function;
  const char* name;  // In whittle::ops, where the generated table finds it.
};

struct Declaration {
  NamedFunction function;
  DTypeRule dtype_rule;
  // All that it may launch, those of the helpers and operators that it calls
  // included, apart from the copies and casts of
  // runtime/kernels/elementwise/cast.h.
  const kernels::KernelInfo* kernels[12];
  // PyTorch's schemas, with their alias annotations, separated by semicolons.
  // Brackets after one add its other forms, which share the function:
  // `in_place` (`in_place.NAME` if its overload name differs), and the overload
  // name of the `out` form.
  const char* schemas;
  Promises promises;
  Traits traits;
};

// The declarations of one source file.
struct Family {
  const Declaration* declarations;
  int count;
};

}  // namespace whittle::ops

#define WHITTLE_FUNCTION(name) {name, #name}

// `file` is the source file's name without its extension.
#define WHITTLE_OPERATOR_FAMILY(file, array)            \
  extern const ::whittle::ops::Family file##_family = { \
      array, sizeof(array) / sizeof((array)[0])}

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_DECLARATION_H_
