// Layers whose weights stay narrow: see runtime/kernels/narrow/weights.h.
// Optimised files name them, so their schemas must never change.

#include "runtime/kernels/narrow/layers.h"
#include "runtime/kernels/narrow/rounded.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/reduction.h"

namespace whittle::ops {
namespace {

using kernels::kPanelWidth;
using kernels::Narrow;
using enum kernels::Narrow;

// Every schema starts with these. `shape` is [outputs, depth], and `group`
// counts the integers that share a scale.
WHITTLE_ARGUMENTS(kWeight, kScales, kZeroPoints, kShape, kGroup);

struct Weights {
  Weights(OperatorCall& call, Narrow form)
      : weight(Contiguous(call, call.tensor(kWeight))),
        scales(Contiguous(call, call.tensor(kScales))),
        zero_points(Contiguous(call, call.tensor(kZeroPoints))) {
    const Dims matrix = call.dims(kShape);
    const bool has_scales = HasScales(form);
    // The weight bounds the sizes, which so cannot overflow.
    const int64_t most = 8 * weight->numel();
    const int64_t group = call.integer(kGroup);
    outputs = matrix[0];
    shape.depth = shape.stored_depth = matrix[1];
    bool fits = matrix.rank() == 2 && outputs > 0 && outputs <= most &&
                shape.depth > 0 && shape.depth <= most &&
                has_scales == (scales != nullptr) &&
                (has_scales ? group > 0 && group <= most &&
                                  group % kernels::kLeastNarrowGroup == 0
                            : zero_points == nullptr);
    shape.panels = kernels::DivideUp(outputs, kPanelWidth);
    int64_t steps = shape.depth;
    if (fits && has_scales) {
      shape.stored_depth =
          (shape.depth + kernels::kNarrowBlock - 1) & -kernels::kNarrowBlock;
      shape.group = group;
      shape.groups = kernels::DivideUp(shape.stored_depth, group);
      steps = shape.stored_depth * BitsOf(form) / 32;
      fits = ReadValues(scales, shape.scale_bytes) &&
             ReadValues(zero_points, shape.zero_point_bytes);
    }
    const DType dtype = has_scales         ? DType::kInt32
                        : form == kFloat16 ? DType::kFloat16
                                           : DType::kBFloat16;
    call.Check(fits && weight->dtype == dtype &&
                   weight->sizes == Dims{shape.panels, steps, kPanelWidth},
               "the file is damaged: these are not packed weights");
  }

  bool ReadValues(const Tensor* values, int32_t& bytes) const {
    if (values == nullptr) return true;
    bytes = ElementSize(values->dtype);
    return (values->dtype == DType::kFloat16 ||
            values->dtype == DType::kFloat32) &&
           values->sizes == Dims{shape.panels, shape.groups, kPanelWidth};
  }

  Tensor* weight;
  Tensor* scales;
  Tensor* zero_points;
  kernels::NarrowShape shape = {};
  int64_t outputs;
};

using LinearId = KernelId<kernels::NarrowLinearParams>;

void ReturnLinear(OperatorCall& call, Narrow form, LinearId kernel,
                  bool rounds) {
  WHITTLE_LAST_ARGUMENTS(call, kInput, kBias, kMin, kMax);
  const Weights weights(call, form);
  const kernels::NarrowShape& shape = weights.shape;
  Tensor* const input = call.tensor(kInput);
  Tensor* const bias = Contiguous(call, call.tensor(kBias));
  Dims sizes = input->sizes;
  const int last = sizes.rank() - 1;
  call.Check((bias == nullptr || (bias->dtype == DType::kFloat32 &&
                                  bias->sizes == Dims{weights.outputs})) &&
                 (!rounds ||
                  (weights.zero_points == nullptr &&
                   (form == kInt8 ? shape.groups == 1
                                  : shape.group % kernels::kNarrowBlock == 0))),
             "the file is damaged: these are not packed weights");
  call.Check(input->dtype == DType::kFloat32, "the layer takes float32, not {}",
             input->dtype);
  if (!call.Check(last >= 0 && sizes[last] == shape.depth,
                  "the input must have {} channels, not shape {}", shape.depth,
                  sizes))
    return;
  sizes[last] = weights.outputs;
  Tensor* const rows = Contiguous(call, input);
  Tensor* const out = call.NewTensor(DType::kFloat32, sizes);
  if (!call.ok()) return;
  const kernels::NarrowLinearParams params = {
      shape,
      sizes.Product(0, last),
      weights.outputs,
      {static_cast<float>(call.real(kMin)),
       static_cast<float>(call.real(kMax))}};
  Tensor* const scratch = call.Scratch(
      DType::kFloat32, rounds ? kernels::RoundedScratchSize(params)
                              : params.scratch_size(call.thread_count()));
  call.Launch(
      kernel, DType::kFloat32, params, {out, scratch},
      {rows, bias, weights.weight, weights.scales, weights.zero_points});
  call.Return(out);
}

void ReturnRows(OperatorCall& call, Narrow form,
                KernelId<kernels::NarrowRowsParams> kernel) {
  WHITTLE_LAST_ARGUMENTS(call, kIndices);
  const Weights weights(call, form);
  Tensor* const indices = Contiguous(call, call.tensor(kIndices));
  call.Check(indices->dtype == DType::kInt64 || indices->dtype == DType::kInt32,
             "indices must be int64 or int32, not {}", indices->dtype);
  Dims sizes = indices->sizes;
  sizes.Append(weights.shape.depth);
  Tensor* const out = call.NewTensor(DType::kFloat32, sizes);
  call.Launch(kernel, DType::kFloat32,
              {weights.shape, weights.outputs, indices->numel(),
               ElementSize(indices->dtype)},
              {out},
              {indices, weights.weight, weights.scales, weights.zero_points},
              "an index is out of range");
  call.Return(out);
}

// Gives the panels in float32, as a packed convolution of that size takes them.
void ReturnPanels(OperatorCall& call, Narrow form,
                  KernelId<kernels::NarrowShape> kernel) {
  WHITTLE_LAST_ARGUMENTS(call, kSize);
  const Weights weights(call, form);
  const kernels::NarrowShape& shape = weights.shape;
  Tensor* const out = call.NewTensor(DType::kFloat32, call.dims(kSize));
  call.Check(out->numel() == shape.panels * shape.depth * kPanelWidth,
             "the file is damaged: these are not packed weights");
  call.Launch(kernel, DType::kFloat32, shape, {out},
              {weights.weight, weights.scales, weights.zero_points});
  call.Return(out);
}

constexpr int IndexOf(Narrow form) { return static_cast<int>(form); }

}  // namespace

void Float16Linear(OperatorCall& call) {
  ReturnLinear(call, kFloat16, kernels::kNarrowLinear[IndexOf(kFloat16)],
               false);
}
void BFloat16Linear(OperatorCall& call) {
  ReturnLinear(call, kBFloat16, kernels::kNarrowLinear[IndexOf(kBFloat16)],
               false);
}
void Int8Linear(OperatorCall& call) {
  ReturnLinear(call, kInt8, kernels::kNarrowLinear[IndexOf(kInt8)], false);
}
void Int4Linear(OperatorCall& call) {
  ReturnLinear(call, kInt4, kernels::kNarrowLinear[IndexOf(kInt4)], false);
}

void Float16Embedding(OperatorCall& call) {
  ReturnRows(call, kFloat16, kernels::kNarrowRows[IndexOf(kFloat16)]);
}
void BFloat16Embedding(OperatorCall& call) {
  ReturnRows(call, kBFloat16, kernels::kNarrowRows[IndexOf(kBFloat16)]);
}
void Int8Embedding(OperatorCall& call) {
  ReturnRows(call, kInt8, kernels::kNarrowRows[IndexOf(kInt8)]);
}
void Int4Embedding(OperatorCall& call) {
  ReturnRows(call, kInt4, kernels::kNarrowRows[IndexOf(kInt4)]);
}

void WidenFloat16Panels(OperatorCall& call) {
  ReturnPanels(call, kFloat16, kernels::kWidenPanels[IndexOf(kFloat16)]);
}
void WidenBFloat16Panels(OperatorCall& call) {
  ReturnPanels(call, kBFloat16, kernels::kWidenPanels[IndexOf(kBFloat16)]);
}
void WidenInt8Panels(OperatorCall& call) {
  ReturnPanels(call, kInt8, kernels::kWidenPanels[IndexOf(kInt8)]);
}
void WidenInt4Panels(OperatorCall& call) {
  ReturnPanels(call, kInt4, kernels::kWidenPanels[IndexOf(kInt4)]);
}

void RoundedInt8Linear(OperatorCall& call) {
  ReturnLinear(call, kInt8, kernels::kRoundedInt8Linear, true);
}
void RoundedInt4Linear(OperatorCall& call) {
  ReturnLinear(call, kInt4, kernels::kRoundedInt4Linear, true);
}

#define WHITTLE_WEIGHTS                                                    \
  "(Tensor weight, Tensor? scales, Tensor? zero_points, int[] shape, int " \
  "group"
#define WHITTLE_LINEAR \
  WHITTLE_WEIGHTS      \
  ", Tensor input, Tensor? bias, float min, float max) -> Tensor"

constexpr Traits kGivesFloats = {.results = {Gives::kFloat32}};
constexpr Promises kRoundsProducts = kPure | kSumsProducts;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define WHITTLE_DECLARE_LAYERS(Form, overload)               \
  {WHITTLE_FUNCTION(Form##Linear),                           \
   DTypeRule::kNone,                                         \
   {&kernels::kNarrowLinear[IndexOf(k##Form)]},              \
   "whittle::narrow_linear." overload WHITTLE_LINEAR,        \
   kContraction,                                             \
   kGivesFloats},                                            \
      {WHITTLE_FUNCTION(Form##Embedding),                    \
       DTypeRule::kNone,                                     \
       {&kernels::kNarrowRows[IndexOf(k##Form)]},            \
       "whittle::narrow_embedding." overload WHITTLE_WEIGHTS \
       ", Tensor indices) -> Tensor",                        \
       kContinuous,                                          \
       kGivesFloats},                                        \
  {                                                          \
    WHITTLE_FUNCTION(Widen##Form##Panels), DTypeRule::kNone, \
        {&kernels::kWidenPanels[IndexOf(k##Form)]},          \
        "whittle::widen_panels." overload WHITTLE_WEIGHTS    \
        ", int[] size) -> Tensor",                           \
        kContinuous, kGivesFloats                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

constexpr Declaration kOperators[] = {
    WHITTLE_DECLARE_LAYERS(Float16, "float16"),
    WHITTLE_DECLARE_LAYERS(BFloat16, "bfloat16"),
    WHITTLE_DECLARE_LAYERS(Int8, "int8"),
    WHITTLE_DECLARE_LAYERS(Int4, "int4"),
    {WHITTLE_FUNCTION(RoundedInt8Linear),
     DTypeRule::kNone,
     {&kernels::kRoundedInt8Linear},
     "whittle::rounded_linear.int8" WHITTLE_LINEAR,
     kRoundsProducts,
     kGivesFloats},
    {WHITTLE_FUNCTION(RoundedInt4Linear),
     DTypeRule::kNone,
     {&kernels::kRoundedInt4Linear},
     "whittle::rounded_linear.int4" WHITTLE_LINEAR,
     kRoundsProducts,
     kGivesFloats},
};
WHITTLE_OPERATOR_FAMILY(narrow_layers, kOperators);

}  // namespace whittle::ops
