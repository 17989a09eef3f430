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

// Looks names up in the table, and gathers all that are missing in one message.
class Resolver {
 public:
  Resolver(const Program& program, MissingOperators missing,
           RunContext& context)
      : program_(program),
        missing_(missing),
        context_(context),
        reported_(core::NewSequence(Kind::kList, context)) {}

  void Resolve(OperatorUse& use) {
    use.entry = core::FindOperator(*program_.runtime, use.name.text());
    if (use.entry != nullptr && use.entry->since > program_.operator_version)
      LacksFeature("upgraders", context_.status);
    if (use.entry != nullptr || missing_ == MissingOperators::kAllow ||
        (reported_.size() == 0 && !context_.ok())) {
      return;
    }
    for (int64_t i = 0; i < reported_.size(); ++i) {
      if (core::IsSameKey(reported_[i], use.name)) return;
    }
    context_.status.Append<ErrorCode::kNotInRuntime>(
        reported_.size() == 0 ? "this runtime lacks {}" : ", {}",
        use.name.text());
    core::Append(reported_, use.name, context_);
  }

  bool Finish() {
    if (reported_.size() > 0) context_.status.Append(kAddThisModel);
    return context_.ok();
  }

 private:
  const Program& program_;
  const MissingOperators missing_;
  RunContext& context_;
  const Value reported_;
};

// Fills the objects that were saved as plain attributes, and leaves the rest
// pending.
void ResolveObjects(Program& program, Resolver& resolver, RunContext& context) {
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
      if (!pending.state.is(Kind::kDict))
        RefuseValue(object->type.text(), context.status);
      object->attributes = pending.state;
      for (int64_t i = 1; i < pending.state.size(); i += 2)
        core::Append(pending.object, pending.state[i], context);
      continue;
    }
    program.pending[kept++] = std::move(pending);
  }
  program.pending.Truncate(kept);
}

bool BindArguments(Function& function, RunContext& context) {
  for (core::Instruction& instruction : function.code) {
    if (instruction.opcode != core::Opcode::kOperator) continue;
    OperatorUse& use = function.operators[instruction.x];
    if (instruction.n == kAllArguments)
      instruction.n =
          use.runnable() ? core::ArgumentCount(use.entry->signature) : 0;
    if (use.runnable() && use.defaults.is_none() &&
        !core::BindDefaults(use, instruction.n, context))
      return false;
  }
  return true;
}

}  // namespace

bool Load(core::Storage* file, MissingOperators missing, Program& program,
          RunContext& context) {
  const core::Features& features = program.runtime->features;
  context.left = program.limits;
  context.status.BeginStage(ErrorCode::kInvalidFile);
  program.file = file;
  if (!RunIfSelected(features.deflate, program, context) ||
      !ReadFile(program, context))
    return false;
  if (program.operator_version > kNewestOperatorVersion)
    return context.Fail<ErrorCode::kUnsupported>(
        "operator version {} needs a newer Whittle", program.operator_version);
  if (!RunIfSelected(features.upgraders, program, context)) return false;
  if (!program.module.is(Kind::kObject))
    return FailDamaged("it has no module", context.status);
  Resolver resolver(program, missing, context);
  for (Function& function : program.functions) {
    for (OperatorUse& use : function.operators) resolver.Resolve(use);
  }
  ResolveObjects(program, resolver, context);
  if (!resolver.Finish()) return false;
  for (Function& function : program.functions) {
    if (!BindArguments(function, context) || !Verify(function, context.status))
      return false;
  }
  return true;
}

}  // namespace whittle::loader
