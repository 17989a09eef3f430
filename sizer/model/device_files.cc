// Flatbuffers and compact files, which the runtime's own loaders read.

#include <cstddef>
#include <string>

#include "absl/strings/str_cat.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/compact.h"
#include "runtime/loader/compact_format.h"
#include "runtime/loader/compact_objects.h"
#include "runtime/loader/extra_files.h"
#include "runtime/loader/flat_schema.h"
#include "runtime/loader/flat_table.h"
#include "runtime/loader/flatbuffer.h"
#include "sizer/model/formats.h"
#include "sizer/model/module_tensors.h"
#include "sizer/model/records.h"

namespace whittle::sizer {
namespace {

namespace compact = loader::compact;
namespace flat = loader::flat;
using core::Value;

// A quantized or complex tensor stays the arguments that would rebuild it.
constexpr core::QuantizationHooks kKeepArguments = {
    .rebuild = [](const char*, const Value& args, core::RunContext&) {
      return args;
    }};

// It has no operators, and nothing is run. The loader asks only whether it has
// the last three features.
constexpr Runtime kReadingRuntime = {
    .features = {
        .objects = loader::ReadCompactObject,
        .instructions = [](interpreter::Frame&, const core::Instruction&,
                           Value*) { return false; },
        .types = [](const Value&, const char*) { return false; },
        .state = [](core::Program&, core::RunContext&) { return Value(); }},
    .quantization = &kKeepArguments};

void AddTensors(std::string_view bytes, core::LoadStep load,
                Inventory& inventory) {
  core::RunContext context(ReadingLimits());
  core::Program program;
  program.runtime = &kReadingRuntime;
  program.file = core::NewBorrowedStorage(bytes.data(), std::ssize(bytes),
                                          nullptr, context);
  if (context.ok() && load(program, context)) {
    AddProgramTensors(program, inventory);
  } else {
    inventory.MarkIncomplete(context.status.message());
  }
}

const char* RecognizeFlatbuffer(std::string_view bytes) {
  return flat::IsFlatbuffer(BytesOf(bytes)) ? "lite interpreter flatbuffer"
                                            : nullptr;
}

void ReadFlatbuffer(std::string_view bytes, const ModelOptions& /*options*/,
                    Inventory& inventory) {
  inventory.AddPart(PartKind::kProgram, bytes);
  AddTensors(bytes, loader::ReadFlatbuffer, inventory);
  const auto module = loader::FlatTable::Root(BytesOf(bytes));
  const loader::FlatVector storages = module.Vector(flat::kStorages);
  for (int64_t i = 0; i < storages.size(); ++i) {
    const auto stored = ViewOf(storages.Table(i).Text(flat::kContents));
    if (inventory.HasTensor(stored)) continue;
    inventory.AddTensor({.bytes = stored,
                         .name = absl::StrCat("storages[", i, "]"),
                         .use = Use::kNothing});
  }
  const loader::FlatVector extras = module.Vector(flat::kExtraFiles);
  for (int64_t i = 0; i < extras.size(); ++i) {
    inventory.AddPart(ViewOf(extras.Table(i).Text(flat::kFileName)),
                      PartKind::kExtraFiles,
                      ViewOf(extras.Table(i).Text(flat::kFileContents)));
  }
}

const char* RecognizeCompact(std::string_view bytes) {
  return compact::IsCompact(BytesOf(bytes)) ? "compact file" : nullptr;
}

void ReadCompact(std::string_view bytes, const ModelOptions& /*options*/,
                 Inventory& inventory) {
  const loader::Bytes file = BytesOf(bytes);
  const auto add_between = [&](PartKind kind, int64_t start, int64_t end) {
    if (start >= 0 && end >= start && end <= file.size)
      inventory.AddPart(kind, bytes.substr(start, end - start));
  };
  AddTensors(
      bytes,
      [](core::Program& program, core::RunContext& context) {
        return loader::LoadCompact(program, core::MissingOperators::kAllow,
                                   context);
      },
      inventory);
  const int64_t program = file.Number(offsetof(compact::Header, program), 8);
  if (inventory.is_complete())
    add_between(PartKind::kPadding, sizeof(compact::Header), program);
  add_between(PartKind::kProgram, program,
              file.Number(offsetof(compact::Header, attachments), 8));
  loader::Bytes name;
  loader::Bytes contents;
  for (int64_t cursor = 0;
       compact::NextAttachment(file, cursor, name, contents);) {
    inventory.AddPart(ViewOf(name),
                      ViewOf(name).starts_with(loader::kExtraFolder)
                          ? PartKind::kExtraFiles
                          : PartKind::kMetadata,
                      ViewOf(contents));
  }
}

}  // namespace

const ModelFormat kFlatbuffer = {RecognizeFlatbuffer, ReadFlatbuffer};
const ModelFormat kCompactFile = {RecognizeCompact, ReadCompact};

}  // namespace whittle::sizer
