#include "runtime/loader/loader.h"

#include <cstring>
#include <utility>

#include "runtime/core/signature.h"
#include "runtime/loader/bytecode.h"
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

bool ReadArchive(core::Storage* file, Program& program, Status& status) {
  const Bytes bytes = {file->data, file->size};
  ZipArchive archive;
  if (!bytes.HasText(0, "PK")) return RefuseFile(bytes, status);
  if (!archive.Open(bytes, status)) return false;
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
                         &program.pending};
  const Value methods = Unpickle(bytecode, source, status);
  if (!status.ok() || !ParseBytecode(methods, program, status)) return false;

  source.tensor_folder = "data/";
  program.module =
      Unpickle(archive.Find("", "data.pkl", status), source, status);
  return status.ok() && (program.module.is(Kind::kObject) ||
                         status.Fail("the file is damaged: it has no module"));
}

// Looks names up in the table, and gathers all that are missing in one message.
class Resolver {
 public:
  Resolver(const Runtime& runtime, MissingOperators missing, Status& status)
      : runtime_(runtime),
        missing_(missing),
        status_(status),
        reported_(core::NewSequence(Kind::kDict, status)) {}

  void Resolve(OperatorUse& use) {
    use.entry = core::FindOperator(runtime_, use.name.text());
    if (use.entry != nullptr || missing_ == MissingOperators::kAllow ||
        reported_.is_none() ||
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
  const Runtime& runtime_;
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
  if (!ReadArchive(file, program, status)) return false;
  Resolver resolver(*program.runtime, missing, status);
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
