#include "runtime/loader/loader.h"

#include <cstring>
#include <utility>

#include "runtime/core/signature.h"
#include "runtime/loader/bytecode.h"
#include "runtime/loader/flat_schema.h"
#include "runtime/loader/other_formats.h"
#include "runtime/loader/pickle.h"
#include "runtime/loader/verifier.h"
#include "runtime/loader/zip.h"

namespace whittle::loader {
namespace {

using core::Function;
using core::Kind;
using core::OperatorUse;
using core::Program;
using core::Status;
using core::Value;

int ReadOperatorVersion(const ZipArchive& archive, Status& status) {
  Bytes text = archive.Find(".data/", "version", status);
  if (!text.found()) text = archive.Find("", "version", status);
  int version = 0;
  for (int at = 0; at < 4 && text.Number(at, 1) >= '0'; ++at)
    version = version * 10 + text.data[at] - '0';
  return version;
}

bool ReadFile(Program& program, Status& status) {
  const core::Features& features = program.runtime->features;
  core::Storage* const file = program.file.storage();
  const Bytes bytes = {file->data, file->size};
  if (flat::IsFlatbuffer(bytes)) {
    return features.flatbuffer != nullptr ? features.flatbuffer(program, status)
                                          : LacksFeature("flatbuffer", status);
  }
  ZipArchive archive;
  if (!bytes.HasText(0, "PK")) return RefuseFile(bytes, status);
  if (!archive.Open(bytes, status, features.zip64)) return false;
  const Bytes bytecode = archive.Find("", "bytecode.pkl", status);
  if (!bytecode.found()) return RefuseArchive(archive, status);
  if (archive.Find("", "byteorder", status).HasText(0, "big")) {
    return status.Fail(
        "the model was saved on a big-endian machine; save it on a "
        "little-endian one");
  }
  program.operator_version = ReadOperatorVersion(archive, status);

  // Bytecode 4 has its own copies of the constant tensors; later ones share
  // TorchScript's.
  const bool own_tensors = archive.Find("bytecode/", "0", status).found();
  PickleSource source = {&archive, file,
                         own_tensors ? "bytecode/" : "constants/",
                         &program.pending, program.runtime->quantization};
  const Value methods = Unpickle(bytecode, source, status);
  if (!status.ok() || !ParseBytecode(methods, program, status)) return false;

  source.tensor_folder = "data/";
  program.module =
      Unpickle(archive.Find("", "data.pkl", status), source, status);
  return status.ok();
}

bool RunIfSelected(core::LoadStep step, Program& program, Status& status) {
  return step == nullptr || step(program, status);
}

// Looks names up in the table, and gathers all that are missing in one message.
class Resolver {
 public:
  Resolver(const Program& program, MissingOperators missing, Status& status)
      : program_(program),
        missing_(missing),
        status_(status),
        reported_(core::NewSequence(Kind::kDict, status)) {}

  void Resolve(OperatorUse& use) {
    use.entry = core::FindOperator(*program_.runtime, use.name.text());
    if (use.entry != nullptr && use.entry->since > program_.operator_version)
      LacksFeature("upgraders", status_);
    if (use.entry != nullptr || missing_ == MissingOperators::kAllow ||
        (reported_.size() == 0 && !status_.ok()) ||
        core::FindKey(reported_.sequence(), use.name) >= 0) {
      return;
    }
    status_.Append(reported_.size() == 0 ? "this runtime lacks {}" : ", {}",
                   use.name.text());
    core::SetItem(reported_.sequence(), use.name, use.name, status_);
  }

  bool Finish() {
    if (reported_.size() > 0)
      status_.Append("; add this model to its pruned_runtime");
    return status_.ok();
  }

 private:
  const Program& program_;
  const MissingOperators missing_;
  Status& status_;
  const Value reported_;
};

// Fills the objects that were saved as plain attributes, and leaves the rest
// pending.
void ResolveObjects(Program& program, Resolver& resolver, Status& status) {
  int64_t kept = 0;
  for (core::PendingState& pending : program.pending) {
    core::Sequence* const object = pending.object.sequence();
    pending.method = core::FindMethod(program, pending.object, "__setstate__");
    if (std::strncmp(object->type.text(), "__torch__.torch.classes.", 24) ==
        0) {
      pending.method = nullptr;
      pending.custom_class.name = object->type;
      resolver.Resolve(pending.custom_class);
    } else if (pending.method == nullptr) {
      object->attributes = pending.state;
      for (int64_t i = 1; i < pending.state.size(); i += 2)
        core::Append(pending.object, pending.state[i], status);
      continue;
    }
    program.pending[kept++] = std::move(pending);
  }
  program.pending.Truncate(kept);
}

bool BindArguments(Function& function, Status& status) {
  for (core::Instruction& instruction : function.code) {
    if (instruction.opcode != core::Opcode::kOperator) continue;
    OperatorUse& use = function.operators[instruction.x];
    if (instruction.n == kAllArguments)
      instruction.n =
          use.runnable() ? core::ArgumentCount(use.entry->signature) : 0;
    if (use.runnable() && use.defaults.is_none() &&
        !core::BindDefaults(use, instruction.n, status))
      return false;
  }
  return true;
}

}  // namespace

bool Load(core::Storage* file, MissingOperators missing, Program& program,
          Status& status) {
  const core::Features& features = program.runtime->features;
  status.left = program.limits;
  program.file = file;
  if (!RunIfSelected(features.deflate, program, status) ||
      !ReadFile(program, status) ||
      !RunIfSelected(features.upgraders, program, status)) {
    return false;
  }
  if (!program.module.is(Kind::kObject))
    return status.Fail("the file is damaged: it has no module");
  Resolver resolver(program, missing, status);
  for (Function& function : program.functions) {
    for (OperatorUse& use : function.operators) resolver.Resolve(use);
  }
  ResolveObjects(program, resolver, status);
  if (!resolver.Finish()) return false;
  for (Function& function : program.functions) {
    if (!BindArguments(function, status) || !Verify(function, status))
      return false;
  }
  return true;
}

}  // namespace whittle::loader
