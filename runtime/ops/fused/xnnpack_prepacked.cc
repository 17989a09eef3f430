// The operators and classes that optimize_for_mobile puts in place of linear
// and convolution layers. An object holds the state that it was made from, then
// the weight, made contiguous.

#include <cstring>

#include "runtime/core/signature.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/convolve.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/products.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kX, kWPrepack);

struct ContextClass {
  const char* name;
  // Of the state: weight, bias, the layer's settings, then min and max.
  const char* signature;
  int weight_rank;
};

constexpr ContextClass kLinear = {
    "__torch__.torch.classes.xnnpack.LinearOpContext", "tTNN", 2};
// Stride, padding, dilation and groups.
constexpr ContextClass kConv2d = {
    "__torch__.torch.classes.xnnpack.Conv2dOpContext", "tTjjjiNN", 4};
// Stride, padding, output padding, dilation and groups.
constexpr ContextClass kTransposeConv2d = {
    "__torch__.torch.classes.xnnpack.TransposeConv2dOpContext", "tTjjjjiNN", 4};

bool CheckState(OperatorCall& call, const ContextClass& type,
                const Value& state) {
  return call.Check(
      state.is(Kind::kTuple) &&
          state.size() == core::ArgumentCount(type.signature) &&
          core::CheckArguments(type.signature, &state[0], call.status()) &&
          state[0].tensor()->rank() == type.weight_rank &&
          state[0].tensor()->dtype == DType::kFloat32,
      "the state must be {} values, led by a float32 weight of {} dimensions",
      core::ArgumentCount(type.signature), type.weight_rank);
}

void SetState(OperatorCall& call, const ContextClass& type, const Value& object,
              const Value& state) {
  if (!call.Check(object.is(Kind::kObject) && object.size() == 0,
                  "expected a new object") ||
      !CheckState(call, type, state)) {
    return;
  }
  call.Append(object, state);
  call.Append(object, Contiguous(call, state[0].tensor()));
}

// The operator's arguments are the state.
void Prepack(OperatorCall& call, const ContextClass& type) {
  const Value state = core::NewSequence(Kind::kTuple, call.context());
  for (int i = 0; i < call.arg_count(); ++i)
    call.Append(state, call.arg(ArgumentIndex(i)));
  const Value object = core::NewSequence(Kind::kObject, call.context());
  if (!call.ok()) return;
  object.sequence()->type = call.NewString(type.name, std::strlen(type.name));
  SetState(call, type, object, state);
  call.Return(object);
}

// Bytecode can write to any object, so each run checks it afresh.
bool CheckContext(OperatorCall& call, const ContextClass& type) {
  const Value& object = call.arg(kWPrepack);
  return call.Check(
             object.is(Kind::kObject) && object[1].is(Kind::kTensor) &&
                 std::strcmp(object.sequence()->type.text(), type.name) == 0,
             "argument 2 must be a {}", type.name) &&
         CheckState(call, type, object[0]);
}

kernels::OutputRange RangeOf(const Value& state) {
  const Value& min = state[state.size() - 2];
  const Value& max = state[state.size() - 1];
  kernels::OutputRange range;
  if (!min.is_none()) range.min = static_cast<float>(min.real());
  if (!max.is_none()) range.max = static_cast<float>(max.real());
  return range;
}

ConvolutionArguments ArgumentsOf(OperatorCall& call) {
  Tensor* const input = call.tensor(kX);
  const Value& state = call.arg(kWPrepack)[0];
  call.Check(input->rank() == 4,
             "the input must have 4 dimensions, not shape {}", input->sizes);
  return {.rank = 2,
          .input = input,
          .weight = call.arg(kWPrepack)[1].tensor(),
          .bias = state[1].tensor(),
          .stride = state[2],
          .padding = state[3],
          .dilation = state[state.size() - 4],
          .groups = state[state.size() - 3].integer(),
          .format = SuggestedFormat(input),
          .range = RangeOf(state)};
}

}  // namespace

void LinearOpContext(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kState);
  SetState(call, kLinear, call.arg(kSelf), call.arg(kState));
}
void Conv2dOpContext(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kState);
  SetState(call, kConv2d, call.arg(kSelf), call.arg(kState));
}
void TransposeConv2dOpContext(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kState);
  SetState(call, kTransposeConv2d, call.arg(kSelf), call.arg(kState));
}

void LinearClampPrepack(OperatorCall& call) { Prepack(call, kLinear); }
void Conv2dClampPrepack(OperatorCall& call) { Prepack(call, kConv2d); }
void Conv2dTransposeClampPrepack(OperatorCall& call) {
  Prepack(call, kTransposeConv2d);
}

void LinearClampRun(OperatorCall& call) {
  if (!CheckContext(call, kLinear)) return;
  const Value& state = call.arg(kWPrepack)[0];
  call.Return(ApplyLinear(call, call.tensor(kX),
                          call.arg(kWPrepack)[1].tensor(), state[1].tensor(),
                          RangeOf(state)));
}

void Conv2dClampRun(OperatorCall& call) {
  if (CheckContext(call, kConv2d)) ReturnConvolution(call, ArgumentsOf(call));
}

void Conv2dTransposeClampRun(OperatorCall& call) {
  if (CheckContext(call, kTransposeConv2d))
    ReturnTransposedConvolution(call, ArgumentsOf(call),
                                call.arg(kWPrepack)[0][4]);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(LinearOpContext),
     DTypeRule::kNone,
     {},
     "__torch__.torch.classes.xnnpack.LinearOpContext(Any self, Any state) -> "
     "()"},
    {WHITTLE_FUNCTION(Conv2dOpContext),
     DTypeRule::kNone,
     {},
     "__torch__.torch.classes.xnnpack.Conv2dOpContext(Any self, Any state) -> "
     "()"},
    {WHITTLE_FUNCTION(TransposeConv2dOpContext),
     DTypeRule::kNone,
     {},
     "__torch__.torch.classes.xnnpack.TransposeConv2dOpContext(Any self, Any "
     "state) -> ()"},
    {WHITTLE_FUNCTION(LinearClampPrepack),
     DTypeRule::kNone,
     {},
     "prepacked::linear_clamp_prepack(Tensor W, Tensor? B=None, Scalar? "
     "output_min=None, Scalar? output_max=None) -> "
     "__torch__.torch.classes.xnnpack.LinearOpContext",
     kPure},
    {WHITTLE_FUNCTION(Conv2dClampPrepack),
     DTypeRule::kNone,
     {},
     "prepacked::conv2d_clamp_prepack(Tensor W, Tensor? B, int[2] stride, "
     "int[2] padding, int[2] dilation, int groups, Scalar? output_min=None, "
     "Scalar? output_max=None) -> "
     "__torch__.torch.classes.xnnpack.Conv2dOpContext",
     kPure},
    {WHITTLE_FUNCTION(Conv2dTransposeClampPrepack),
     DTypeRule::kNone,
     {},
     "prepacked::conv2d_transpose_clamp_prepack(Tensor W, Tensor? B, int[2] "
     "stride, int[2] padding, int[2] output_padding, int[2] dilation, int "
     "groups, Scalar? output_min=None, Scalar? output_max=None) -> "
     "__torch__.torch.classes.xnnpack.TransposeConv2dOpContext",
     kPure},
    {WHITTLE_FUNCTION(LinearClampRun),
     DTypeRule::kFirst,
     {&kernels::kMatMul},
     "prepacked::linear_clamp_run(Tensor X, "
     "__torch__.torch.classes.xnnpack.LinearOpContext W_prepack) -> Tensor Y",
     kContraction},
    {WHITTLE_FUNCTION(Conv2dClampRun),
     DTypeRule::kFirst,
     {&kernels::kConvolution},
     "prepacked::conv2d_clamp_run(Tensor X, "
     "__torch__.torch.classes.xnnpack.Conv2dOpContext W_prepack) -> Tensor Y",
     kContraction},
    {WHITTLE_FUNCTION(Conv2dTransposeClampRun),
     DTypeRule::kFirst,
     {&kernels::kTransposedConvolution},
     "prepacked::conv2d_transpose_clamp_run(Tensor X, "
     "__torch__.torch.classes.xnnpack.TransposeConv2dOpContext W_prepack) -> "
     "Tensor Y",
     kContraction},
};
WHITTLE_OPERATOR_FAMILY(xnnpack_prepacked, kOperators);

}  // namespace whittle::ops
