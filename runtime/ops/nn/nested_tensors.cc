// The nested tensors of nn.TransformerEncoder. See support/nested.h.

#include <algorithm>

#include "runtime/kernels/elementwise/logic.h"
#include "runtime/kernels/elementwise/where_clamp.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/elements.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/nested.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kT, kMask);

// The arguments are a padded batch, and a mask that is true where it has data.
bool CheckBatchAndMask(OperatorCall& call) {
  const Tensor* const batch = call.tensor(kT);
  const Tensor* const mask = call.tensor(kMask);
  return call.Check(batch->rank() == 3 && mask->dtype == DType::kBool &&
                        mask->sizes == Dims{batch->sizes[0], batch->sizes[1]},
                    "a {} mask of shape {} does not suit a batch of shape {}",
                    mask->dtype, mask->sizes, batch->sizes);
}

}  // namespace

void MaskIsLeftAligned(OperatorCall& call) {
  if (!CheckBatchAndMask(call)) return;
  Tensor* const mask = Contiguous(call, call.tensor(kMask));
  const auto* const kept = static_cast<const uint8_t*>(call.Read(mask));
  bool aligned = true;
  for (int64_t i = 0; kept != nullptr && i < mask->numel(); ++i) {
    if (i % mask->sizes[1] > 0 && kept[i] > kept[i - 1]) aligned = false;
  }
  call.Return(aligned);
}

void RaggedFromMask(OperatorCall& call) {
  if (!CheckBatchAndMask(call)) return;
  Tensor* const batch = call.tensor(kT);
  Tensor* const mask = call.tensor(kMask);
  // Whatever the padding holds, NaN for one, must not reach the other
  // positions.
  Tensor* const cleared =
      Map(call, kernels::kWhere, batch->dtype,
          {Unsqueezed(call, mask, 2), batch, 0}, {.first_is_mask = true});
  call.Return(NewRagged(call, cleared,
                        Map(call, kernels::kLogicalNot, DType::kBool, {mask})));
}

void RaggedToPadded(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kPadding, kOutputSize);
  Tensor* const ragged = call.tensor(kSelf);
  Tensor* const flags = PaddingFlags(call, ragged);
  if (!call.Check(
          flags != nullptr && (!call.given(kOutputSize) ||
                               call.dims(kOutputSize) == ragged->sizes),
          "nested tensors work only within nn.TransformerEncoder; build it "
          "with enable_nested_tensor=False")) {
    return;
  }
  Tensor* const padding = Convert(call, flags, DType::kBool);
  Tensor* const padded =
      Map(call, kernels::kWhere, ragged->dtype,
          {Unsqueezed(call, padding, 2), call.arg(kPadding), ragged},
          {.first_is_mask = true});
  // Without a size, the result ends with the longest sequence.
  int64_t longest = call.given(kOutputSize) ? ragged->sizes[1] : 0;
  for (int64_t i = 0;
       !call.given(kOutputSize) && i < padding->numel() && call.ok(); ++i) {
    if (!ReadElement(call, padding, i).flag())
      longest = std::max(longest, i % ragged->sizes[1] + 1);
  }
  call.Return(Contiguous(call, Narrowed(call, padded, 1, 0, longest)));
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(MaskIsLeftAligned),
     DTypeRule::kNone,
     {},
     "aten::_nested_tensor_from_mask_left_aligned(Tensor t, Tensor mask) -> "
     "bool",
     kPure,
     {.reads_data = true}},
    {WHITTLE_FUNCTION(RaggedFromMask),
     DTypeRule::kFirst,
     {&kernels::kWhere, &kernels::kLogicalNot},
     "aten::_nested_tensor_from_mask(Tensor t, Tensor mask, bool "
     "mask_check=True) -> Tensor",
     kContinuous,
     {.also = SetOf(DType::kBool)}},
    {WHITTLE_FUNCTION(RaggedToPadded),
     DTypeRule::kFirst,
     {&kernels::kWhere},
     "aten::to_padded_tensor(Tensor self, float padding, int[]? "
     "output_size=None) -> Tensor",
     kContinuous,
     {.also = SetOf(DType::kBool), .reads_data = true}},
};
WHITTLE_OPERATOR_FAMILY(nested_tensors, kOperators);

}  // namespace whittle::ops
