#include "runtime/loader/compact_objects.h"

#include "runtime/core/quantization.h"
#include "runtime/loader/compact_format.h"
#include "runtime/loader/linker.h"
#include "runtime/loader/other_formats.h"

namespace whittle::loader {
namespace {

using core::Value;

Value ReadRebuilt(CompactStream& stream) {
  const Value& maker = stream.Earlier();
  const Value& args = stream.Earlier();
  const core::QuantizationHooks* const hooks =
      stream.program.runtime->quantization;
  Value made = hooks != nullptr
                   ? hooks->rebuild(maker.is_none() ? nullptr : maker.text(),
                                    args, stream.context)
                   : Value();
  if (made.is_none()) LacksQuantizedOrComplex(stream.context.status);
  return made;
}

Value ReadRestored(CompactStream& stream) {
  Value object = core::NewSequence(core::Kind::kObject, stream.context);
  core::PendingState* const pending = stream.program.pending.Extend();
  if (object.is_none() || pending == nullptr) {
    stream.context.status.OutOfMemory();
  } else {
    stream.Read(object.sequence()->type);
    stream.Read(pending->state);
    pending->object = object;
  }
  return object;
}

}  // namespace

void ReadCompactObject(CompactStream& stream, int64_t record, Value& value) {
  if (record == kEndOfProgram) {
    if (stream.program.runtime->features.state == nullptr)
      LacksFeature("state", stream.context.status);
    for (core::PendingState& pending : stream.program.pending)
      stream.Require(stream.context.ok() &&
                     FindRestorer(stream.program, pending));
  } else {
    value = record == static_cast<int>(compact::Record::kRebuilt)
                ? ReadRebuilt(stream)
                : ReadRestored(stream);
  }
}

}  // namespace whittle::loader
