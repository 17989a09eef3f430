// What a method tells its session, and the start of a model's state. Optimised
// files name these operators, so their schemas must never change.

#include "runtime/core/memory_planner.h"
#include "runtime/core/replay.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/platform/memory.h"

namespace whittle::ops {

void Replayable(OperatorCall& call) { core::StartRecording(call.context()); }

void ReplayableWithState(OperatorCall& call) {
  core::StartRecordingWithState(call.context());
}

// `length` is one that grows from call to call, up to `bound` unless that is 0.
void ExpectGrowth(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kLength, kBound);
  core::MemoryPlanner::ExpectGrowth(
      call.context().resources, call.integer(kLength), call.integer(kBound));
}

// Zeros that take no memory where the system has pages: they are read-only like
// weights, so only a context's copy of them is ever written.
void InitialZeros(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSize, kDtype);
  const Dims sizes = call.dims(kSize);
  const DType dtype = call.dtype(kDtype, DType::kFloat32);
  core::RunContext& context = call.context();
  int64_t bytes = ElementSize(dtype);
  for (const int64_t size : sizes) {
    if (size < 0 || __builtin_mul_overflow(bytes, size, &bytes) ||
        bytes > PTRDIFF_MAX / 2)
      call.Fail("sizes {} are negative or too large", sizes);
  }
  if (!call.ok() || !context.Spend(bytes)) return;
  const Value block = core::NewBorrowedStorage(nullptr, 0, nullptr, context);
  core::Storage* const owner = block.storage();
  if (owner == nullptr) return;
  owner->release = [](core::Storage* self) {
    platform::Deallocate(self->data);
  };
  owner->data = static_cast<char*>(platform::AllocateZeros(bytes + 1));
  if (owner->data == nullptr) context.status.OutOfMemory();
  // A write changes a storage's `data`, so the tensor gets one of its own.
  const Value zeros =
      core::NewBorrowedStorage(owner->data, bytes, owner, context);
  if (!call.ok()) return;
  call.Return(core::NewTensor(zeros.storage(), dtype, sizes,
                              core::ContiguousStrides(sizes), 0, context));
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Replayable),
     DTypeRule::kNone,
     {},
     "whittle::replayable() -> ()",
     kEffectful},
    {WHITTLE_FUNCTION(ReplayableWithState),
     DTypeRule::kNone,
     {},
     "whittle::replayable.with_state() -> ()",
     kEffectful},
    {WHITTLE_FUNCTION(ExpectGrowth),
     DTypeRule::kNone,
     {},
     "whittle::expect_growth(int length, int bound) -> ()",
     kEffectful},
    {WHITTLE_FUNCTION(InitialZeros),
     DTypeRule::kNone,
     {},
     "whittle::initial_zeros(int[] size, ScalarType dtype) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kGivenSizes}},
};
WHITTLE_OPERATOR_FAMILY(sessions, kOperators);

}  // namespace whittle::ops
