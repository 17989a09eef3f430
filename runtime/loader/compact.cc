#include "runtime/loader/compact.h"

#include <bit>
#include <cstdint>
#include <cstring>

#include "runtime/base/dtype_set.h"
#include "runtime/core/signature.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/bools.h"
#include "runtime/loader/compact_format.h"
#include "runtime/loader/compact_objects.h"
#include "runtime/loader/compact_stream.h"
#include "runtime/loader/linker.h"
#include "runtime/loader/other_formats.h"
#include "runtime/loader/verifier.h"

namespace whittle::loader {
namespace {

using compact::Record;
using core::Kind;
using core::Opcode;
using core::Value;

// The meanings of the operators in version 1 of the format.
constexpr int kOperatorVersion = 10;

bool RequireFeature(CompactStream& in, bool needed, bool linked,
                    const char* name) {
  return !needed || linked || LacksFeature(name, in.context.status);
}

void ReadHeader(CompactStream& in) {
  compact::Header header = {};
  if (in.file.Has(0, sizeof(header)))
    std::memcpy(&header, in.file.data, sizeof(header));
  if (!compact::IsCompact(in.file))
    in.context.Fail(
        "this runtime reads only compact files; whittle inspect says what this "
        "one is");
  if (header.version > compact::kVersion)
    in.context.Fail<ErrorCode::kUnsupported>(
        "format version {} needs a newer Whittle", header.version);
  uint64_t sum = header.checksum;
  if ((header.flags & compact::kHasChecksum) != 0) {
    sum = compact::StartChecksum(header);
    for (int64_t at = compact::kSummedFrom; at + 8 <= in.file.size; at += 8) {
      uint64_t word = 0;
      std::memcpy(&word, in.file.data + at, sizeof(word));
      sum = compact::AddToChecksum(sum, word);
    }
  }
  if (header.size != in.file.size || sum != header.checksum)
    in.context.Fail("the file is cut off or has changed; copy it again");
  const core::Features& features = in.program.runtime->features;
  RequireFeature(in, (header.flags & compact::kNeedsTypes) != 0,
                 features.types != nullptr, "types");
  RequireFeature(in, (header.flags & compact::kNeedsState) != 0,
                 features.state != nullptr, "state");
  in.position = header.program;
}

// As in a pickle, a storage is a vector of its dtype. They may not overlap, so
// that no byte is checked or copied twice.
[[gnu::noinline]] void ReadStorage(CompactStream& in, int64_t& weights_end,
                                   Value& value) {
  const int64_t type = in.Number();
  const int64_t offset = in.Number();
  const int64_t size = in.Number();
  if (!in.Require(offset >= weights_end && in.file.Has(offset, size))) return;
  weights_end = offset + size;
  value = core::NewBorrowedStorage(in.file.data + offset, size,
                                   in.program.file.cell(), in.context);
  if (type == -1 || !in.Require(IsDTypeNumber(type))) return;
  core::Storage* const storage = value.storage();
  const auto dtype = static_cast<DType>(type);
  const int width = ElementSize(dtype);
  // A buffer that holds the file may be anywhere.
  if ((reinterpret_cast<uintptr_t>(storage->data) & (width - 1)) != 0)
    core::MakeWritable(storage, in.context);
  storage->read_only = true;
  const core::Dims count = {size / width};
  value = core::NewTensor(storage, dtype, count, core::ContiguousStrides(count),
                          0, in.context);
  CheckBools(value, in.context.status);
}

[[gnu::noinline]] Value ReadTensor(CompactStream& in) {
  const core::Tensor* const whole = in.Earlier().tensor();
  core::Dims sizes;
  core::Dims strides;
  for (int64_t left = in.Count(); left > 0; --left) {
    sizes.Append(in.Number());
    strides.Append(in.Number());
  }
  if (whole != nullptr)
    return core::NewTensor(whole->storage, whole->dtype, sizes, strides,
                           in.Number(), in.context);
  in.Require(false);
  return {};
}

[[gnu::noinline]] Value ReadSequence(CompactStream& in, Kind kind) {
  Value value = core::NewSequence(kind, in.context);
  if (core::Sequence* const sequence = value.sequence()) {
    in.Read(sequence->type);
    for (Value& item : in.Resize(sequence->items)) in.Read(item);
    if (kind == Kind::kDict) in.Require(sequence->items.size() % 2 == 0);
    if (kind == Kind::kObject) in.Read(sequence->attributes);
  }
  return value;
}

Value ReadPlainValue(CompactStream& in, Record record) {
  if (record == Record::kTensor) return ReadTensor(in);
  if (record >= Record::kList)
    return ReadSequence(in, static_cast<Kind>(record));
  if (record == Record::kString) {
    const int64_t size = in.Count();
    in.position += size;
    return core::NewString(
        in.context.ok() ? in.file.data + in.position - size : nullptr, size,
        in.context);
  }
  if (record == Record::kDevice) return Value::Device();
  const int64_t number = in.Number();
  if (record == Record::kBool) return number != 0;
  return record == Record::kInt ? Value(number)
                                : Value(std::bit_cast<double>(number));
}

void ReadObject(CompactStream& in, int64_t record, Value& value) {
  const auto read = in.program.runtime->features.objects;
  if (read != nullptr) {
    read(in, record, value);
  } else {
    LacksFeature("objects", in.context.status);
  }
}

void ReadValues(CompactStream& in) {
  int64_t weights_end = 0;
  for (Value& value : in.Resize(in.values)) {
    const int64_t number = in.Number();
    if (!in.Require(number > 0 &&
                    number <= static_cast<int>(Record::kRestored)))
      return;
    const auto record = static_cast<Record>(number);
    if (record >= Record::kRebuilt) {
      ReadObject(in, number, value);
    } else if (record == Record::kStorage) {
      ReadStorage(in, weights_end, value);
    } else {
      value = ReadPlainValue(in, record);
    }
    ++in.value_count;
  }
}

void ReadFunction(CompactStream& in, core::Function& function) {
  in.Read(function.name);
  in.Read(function.constants);
  in.Read(function.types);
  in.Read(function.return_type);
  function.register_count = in.SmallNumber();
  for (core::Parameter& parameter : in.Resize(function.parameters)) {
    in.Read(parameter.name);
    in.Read(parameter.type);
    in.Read(parameter.default_value);
  }
  for (core::OperatorUse& use : in.Resize(function.operators))
    in.Read(use.name);
  for (core::Instruction& instruction : in.Resize(function.code)) {
    const auto opcode = static_cast<uint64_t>(in.Number());
    in.Require(opcode <= static_cast<int>(Opcode::kWarn));
    instruction = {static_cast<Opcode>(opcode), in.SmallNumber(),
                   in.SmallNumber()};
  }
}

// What the verifier takes for granted, since the lite loader sees to it.
void CheckInstruction(CompactStream& in, const core::Function& function,
                      const core::Instruction& instruction) {
  RequireFeature(
      in,
      (core::kBasicOpcodes >> static_cast<int>(instruction.opcode) & 1) == 0,
      in.program.runtime->features.instructions != nullptr, "instructions");
  if (instruction.opcode != Opcode::kOperator ||
      !in.Require(instruction.x >= 0 &&
                  instruction.x < function.operators.size()))
    return;
  // A call gives all of its operator's arguments.
  const core::OperatorUse& use = function.operators[instruction.x];
  const int count =
      use.runnable() ? core::ArgumentCount(use.entry->signature()) : -1;
  if (count >= 0) in.Require(count == instruction.n);
}

}  // namespace

bool LoadCompact(core::Program& program, core::MissingOperators missing,
                 core::RunContext& context) {
  const core::Storage& file = *program.file.storage();
  CompactStream in = {program, context, {file.data, file.size}};
  program.operator_version = kOperatorVersion;
  ReadHeader(in);
  ReadValues(in);
  in.Read(program.module);
  for (core::Function& function : in.Resize(program.functions))
    ReadFunction(in, function);
  if (!program.pending.empty()) ReadObject(in, kEndOfProgram, program.module);
  if (!context.ok() || !Link(program, missing, context)) return false;
  for (core::Function& function : program.functions) {
    for (const core::Instruction& instruction : function.code)
      CheckInstruction(in, function, instruction);
    if (!context.ok() || !Verify(function, context.status)) return false;
  }
  return true;
}

}  // namespace whittle::loader
