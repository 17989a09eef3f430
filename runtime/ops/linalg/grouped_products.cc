// Sums of matrix products over groups: the experts of a mixture, and the taps
// of a convolution over time.

#include <cstdint>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/elements.h"
#include "runtime/ops/support/products.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {

// With offsets, each matrix of mat2 multiplies the rows up to its offset. Rows
// beyond the last are zeros.
void GroupedProduct(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kMat2, kOffs, kBias, kOutDtype);
  Tensor* const rows = call.tensor(kSelf);
  Tensor* const matrices = call.tensor(kMat2);
  Tensor* const offsets = call.tensor(kOffs);
  const int64_t groups = matrices->sizes[0];
  call.Check(
      !call.given(kBias) && call.dtype(kOutDtype, rows->dtype) == rows->dtype,
      "takes no bias and no other dtype, as on PyTorch's CPU");
  if (!call.Check(
          matrices->rank() == 3 &&
              (offsets == nullptr
                   ? rows->rank() == 3 && rows->sizes[0] == groups
                   : rows->rank() == 2 && offsets->dtype == DType::kInt32 &&
                         offsets->sizes == Dims{groups}),
          "needs matrices [G, K, N], and either [G, M, K] or [M, K] with G "
          "int32 offsets, not {} and {}",
          matrices->sizes, rows->sizes))
    return;
  if (offsets == nullptr)
    return call.Return(MatrixProduct(call, rows, matrices));
  Tensor* const out = Fill(
      call, call.NewTensor(rows->dtype, {rows->sizes[0], matrices->sizes[2]}),
      0);
  for (int64_t group = 0, start = 0; group < groups; ++group) {
    const int64_t end = ReadElement(call, offsets, group).integer();
    if (!call.Check(end >= start && end <= rows->sizes[0],
                    "offsets must rise to at most {}, but item {} is {}",
                    rows->sizes[0], group, end))
      return;
    CopyInto(call, Narrowed(call, out, 0, start, end - start),
             MatrixProduct(call, Narrowed(call, rows, 0, start, end - start),
                           Selected(call, matrices, 0, group)));
    start = end;
  }
  call.Return(out);
}

// The input is [time, batch, channels], and the weight [taps, channels, out].
void TimeFirstConvolution(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kWeight, kBias, kPad);
  Tensor* const self = call.tensor(kSelf);
  Tensor* const weight = call.tensor(kWeight);
  const int64_t pad = call.integer(kPad);
  const Dims& in = self->sizes;
  const int64_t taps = weight->sizes[0];
  const int64_t steps = in[0] + 2 * pad - taps + 1;
  if (!call.Check(
          in.rank() == 3 && weight->rank() == 3 && weight->sizes[1] == in[2] &&
              pad >= 0 && pad <= INT32_MAX && steps >= 0,
          "an input of shape {} and padding {} do not fit a weight of shape {}",
          in, pad, weight->sizes))
    return;
  Tensor* const padded = Fill(
      call, call.NewTensor(self->dtype, {in[0] + 2 * pad, in[1], in[2]}), 0);
  CopyInto(call, Narrowed(call, padded, 0, pad, in[0]), self);
  const Dims& strides = padded->strides;
  Tensor* const windows = call.View(padded, {steps, in[1], taps, in[2]},
                                    {strides[0], strides[1], strides[0], 1}, 0);
  const int64_t depth = taps * in[2];
  Tensor* const filters =
      Transposed(call, Reshaped(call, weight, {depth, weight->sizes[2]}), 0, 1);
  call.Return(ApplyLinear(call, Reshaped(call, windows, {steps, in[1], depth}),
                          filters, call.tensor(kBias)));
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(GroupedProduct),
     DTypeRule::kFirst,
     {&kernels::kMatMul},
     "aten::_grouped_mm(Tensor self, Tensor mat2, Tensor? offs=None, Tensor? "
     "bias=None, ScalarType? out_dtype=None) -> Tensor",
     kContraction,
     {.reads_data = true, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(TimeFirstConvolution),
     DTypeRule::kFirst,
     {&kernels::kMatMul},
     "aten::conv_tbc(Tensor self, Tensor weight, Tensor bias, int pad=0) -> "
     "Tensor",
     kContraction,
     {.shape = ShapeRule::kSameRank}},
};
WHITTLE_OPERATOR_FAMILY(grouped_products, kOperators);

}  // namespace whittle::ops
