#include "runtime/ops/support/byte_pooling.h"

#include <iterator>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/layout.h"

namespace whittle::ops {

void PoolBytes(OperatorCall& call, core::OperatorFunction max_pool2d) {
  WHITTLE_ARGUMENTS(kSelf, kKernelSize, kStride, kPadding, kDilation,
                    kCeilMode);
  constexpr MemoryFormat kLast = MemoryFormat::kChannelsLast;
  Tensor* const input = call.tensor(kSelf);
  const Dims kernel = call.dims(kKernelSize);
  const Dims stride = call.dims(kStride);
  const Dims settings[] = {kernel, stride.rank() > 0 ? stride : kernel,
                           call.dims(kPadding), call.dims(kDilation)};
  bool suits = input->rank() == 4 && input->numel() > 0 &&
               IsContiguousIn(kLast, input) && SuggestedFormat(input) == kLast;
  for (const Dims& setting : settings)
    suits = suits && (setting.rank() == 1 || setting.rank() == 2);
  if (!suits) return max_pool2d(call);

  Dims sizes = input->sizes;
  Tensor* pooled = input;
  for (int axis = 0; axis < 2 && call.ok(); ++axis) {
    const Dims planes = axis == 0
                            ? Dims{sizes[0], sizes[2], sizes[3] * sizes[1]}
                            : Dims{sizes[0] * sizes[2], sizes[3], sizes[1]};
    Value args[] = {
        call.View(pooled, planes, ContiguousStrides(planes), pooled->offset),
        {},
        {},
        {},
        {},
        call.arg(kCeilMode)};
    for (int i = 0; i < 4; ++i) {
      const int64_t across = i + 1 == kPadding ? 0 : 1;
      args[i + 1] =
          call.NewIntList({settings[i][axis % settings[i].rank()], across});
    }
    pooled = call.RunOn(max_pool2d, args, std::size(args)).tensor();
    if (call.ok()) sizes[2 + axis] = pooled->sizes[1];
  }
  if (call.ok())
    call.Return(
        call.View(pooled, sizes, StridesIn(kLast, sizes), pooled->offset));
}

}  // namespace whittle::ops
