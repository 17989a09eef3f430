#include "runtime/loader/lite.h"

#include <utility>

#include "runtime/core/signature.h"
#include "runtime/loader/bytecode.h"
#include "runtime/loader/flat_schema.h"
#include "runtime/loader/linker.h"
#include "runtime/loader/other_formats.h"
#include "runtime/loader/pickle.h"
#include "runtime/loader/verifier.h"
#include "runtime/loader/zip.h"

namespace whittle::loader {
namespace {

using core::Function;
using core::OperatorUse;
using core::Program;
using core::RunContext;
using core::Status;
using core::Value;

// That of PyTorch 2.9. A later one would have changed what an operator means.
constexpr int kNewestOperatorVersion = 10;

int ReadOperatorVersion(const ZipArchive& archive, Status& status) {
  Bytes text = archive.Find(".data/", "version", status);
  if (!text.found()) text = archive.Find("", "version", status);
  int version = 0;
  for (int at = 0; at < 4 && text.Number(at, 1) >= '0'; ++at)
    version = version * 10 + text.data[at] - '0';
  return version;
}

bool ReadFile(Program& program, RunContext& context) {
  const core::Features& features = program.runtime->features;
  core::Storage* const file = program.file.storage();
  const Bytes bytes = {file->data, file->size};
  if (flat::IsFlatbuffer(bytes)) {
    return features.flatbuffer != nullptr
               ? features.flatbuffer(program, context)
               : LacksFeature("flatbuffer", context.status);
  }
  ZipArchive archive;
  if (!bytes.HasText(0, "PK")) return RefuseFile(bytes, context.status);
  if (!archive.Open(bytes, context.status, features.zip64)) return false;
  const Bytes bytecode = archive.Find("", "bytecode.pkl", context.status);
  if (!bytecode.found()) return RefuseArchive(archive, context.status);
  const Bytes order = archive.Find("", "byteorder", context.status);
  if (order.found() && !(order.size == 6 && order.HasText(0, "little")))
    return context.Fail<ErrorCode::kUnsupported>(
        "the byte order is big-endian or unknown; save it little-endian");
  program.operator_version = ReadOperatorVersion(archive, context.status);

  // Bytecode 4 has its own copies of the constant tensors; later ones share
  // TorchScript's.
  const bool own_tensors =
      archive.Find("bytecode/", "0", context.status).found();
  PickleSource source = {&archive, file,
                         own_tensors ? "bytecode/" : "constants/",
                         &program.pending, program.runtime->quantization};
  const Value methods = Unpickle(bytecode, source, context);
  if (!context.ok() || !ParseBytecode(methods, program, context)) return false;

  source.tensor_folder = "data/";
  program.module =
      Unpickle(archive.Find("", "data.pkl", context.status), source, context);
  return context.ok();
}

bool RunIfSelected(core::LoadStep step, Program& program, RunContext& context) {
  return step == nullptr || step(program, context);
}

// Fills the objects that were saved as plain attributes, and leaves the rest
// pending.
bool FillObjects(Program& program, RunContext& context) {
  int64_t kept = 0;
  for (core::PendingState& pending : program.pending) {
    if (FindRestorer(program, pending)) {
      program.pending[kept++] = std::move(pending);
      continue;
    }
    core::Sequence* const object = pending.object.sequence();
    if (!pending.state.is(core::Kind::kDict))
      RefuseValue(object->type.text(), context.status);
    object->attributes = pending.state;
    for (int64_t i = 1; i < pending.state.size(); i += 2)
      core::Append(pending.object, pending.state[i], context);
  }
  program.pending.Truncate(kept);
  return context.ok();
}

bool BindArguments(Function& function, int operator_version,
                   RunContext& context) {
  for (core::Instruction& instruction : function.code) {
    if (instruction.opcode != core::Opcode::kOperator) continue;
    OperatorUse& use = function.operators[instruction.x];
    if (use.entry != nullptr && use.entry->since > operator_version)
      return LacksFeature("upgraders", context.status);
    if (instruction.n == kAllArguments)
      instruction.n =
          use.runnable() ? core::ArgumentCount(use.entry->signature()) : 0;
    if (use.runnable() && use.defaults.is_none() &&
        !core::BindDefaults(use, instruction.n, context))
      return false;
  }
  return true;
}

}  // namespace

bool LoadLite(Program& program, core::MissingOperators missing,
              RunContext& context) {
  const core::Features& features = program.runtime->features;
  if (!RunIfSelected(features.deflate, program, context) ||
      !ReadFile(program, context))
    return false;
  if (program.operator_version > kNewestOperatorVersion)
    return context.Fail<ErrorCode::kUnsupported>(
        "operator version {} needs a newer Whittle", program.operator_version);
  if (!RunIfSelected(features.upgraders, program, context) ||
      !FillObjects(program, context) || !Link(program, missing, context))
    return false;
  for (Function& function : program.functions) {
    if (!BindArguments(function, program.operator_version, context) ||
        !Verify(function, context.status))
      return false;
  }
  return true;
}

}  // namespace whittle::loader
