// Lite interpreter files, full TorchScript, torch.export archives and
// checkpoints: all that PyTorch saves as a zip archive.

#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/bytecode.h"
#include "runtime/loader/unpickler.h"
#include "sizer/model/formats.h"
#include "sizer/model/json_records.h"
#include "sizer/model/module_tensors.h"
#include "sizer/model/records.h"

namespace whittle::sizer {
namespace {

using core::Value;

enum class Archive : uint8_t {
  kNoModel,
  kLite,
  kTorchScript,
  kLegacy,
  kExported,
  kCheckpoint,
};

Archive Classify(const Records& records) {
  if (records.Has("archive_format") ||
      records.Has("serialized_exported_program.json"))
    return Archive::kExported;
  // Other programs' archives have records of the other names too.
  if (!records.Has("version") && !records.Has(".data/version"))
    return Archive::kNoModel;
  if (!records.Has("data.pkl"))
    return records.Has("model.json") ? Archive::kLegacy : Archive::kNoModel;
  return records.Has("bytecode.pkl")    ? Archive::kLite
         : records.Has("constants.pkl") ? Archive::kTorchScript
                                        : Archive::kCheckpoint;
}

// Leaves each tensor as the arguments that would rebuild it, so that its dtype,
// its device and its class do not matter.
struct KeptCalls {
  struct Source : loader::PickleSource {
    const Records* records;
  };

  static Value LoadStorage(const Value& id, const Source& source,
                           core::RunContext& context) {
    const std::string name = absl::StrCat(source.tensor_folder, id[2].text());
    const std::string_view bytes = source.records->Stored(name);
    Value kept = core::NewSequence(core::Kind::kTuple, context);
    for (int i = 0; i < 5; ++i) core::Append(kept, id[i], context);
    core::Append(kept,
                 core::NewBorrowedStorage(bytes.data(), std::ssize(bytes),
                                          nullptr, context),
                 context);
    core::Append(kept, source.records->IsCompressed(name), context);
    return kept;
  }

  static Value Reduce(const char* /*function*/, const Value& args,
                      const Source& /*source*/, core::RunContext& /*context*/) {
    return args;
  }
};

class PickleReader {
 public:
  PickleReader(Records& records, Inventory& inventory)
      : records_(records), inventory_(inventory) {}

  void ReadLite() {
    program_.module = Unpickle("data.pkl", "data/");
    const Value bytecode =
        Unpickle("bytecode.pkl",
                 records_.Has("bytecode/0") ? "bytecode/" : "constants/");
    // The module's tensors can be named without the methods.
    core::RunContext parsing(ReadingLimits());
    if (!loader::ParseBytecode(bytecode, program_, parsing)) {
      program_.functions.Truncate(0);
      inventory_.MarkIncomplete(parsing.status.message());
    }
    AddProgramTensors(program_, inventory_);
    if (program_.functions.empty()) AddWhole(bytecode, "bytecode", Use::kModel);
    if (records_.Has("constants.pkl")) AddConstants(Use::kNothing);
  }

  void ReadTorchScript() {
    program_.module = Unpickle("data.pkl", "data/");
    AttributeUses uses;
    bool has_own_state = false;
    for (const auto& entry : records_.all()) {
      if (!entry.first.starts_with("code/") || !entry.first.ends_with(".py"))
        continue;
      const std::string_view source = records_.Read(entry.first);
      AddUsesInSource(source, uses);
      has_own_state = has_own_state || absl::StrContains(source, "state: Dict");
    }
    // A dict that __setstate__ takes apart looks like an object's attributes.
    if (has_own_state) uses.objects[program_.module.cell()] = Use::kModel;
    const Attributes attributes(program_);
    ModuleTensors(attributes, uses, inventory_).AddModule(program_.module);
    AddConstants(Use::kModel);
  }

  void ReadCheckpoint() {
    AddWhole(Unpickle("data.pkl", "data/"), "", Use::kModel);
  }

 private:
  Value Unpickle(const char* record, const char* tensor_folder) {
    const KeptCalls::Source source = {
        {.tensor_folder = tensor_folder, .objects = &program_.pending},
        &records_};
    Value value = loader::Unpickler<KeptCalls, /*kIsPython=*/true>(
                      BytesOf(records_.Read(record)), source, context_)
                      .Run();
    RequireOk(context_);
    return value;
  }

  void AddWhole(const Value& value, const std::string& name, Use use) {
    const Attributes attributes(program_);
    const AttributeUses none;
    ModuleTensors(attributes, none, inventory_).Add(value, name, use);
  }

  void AddConstants(Use use) {
    AddWhole(Unpickle("constants.pkl", "constants/"), "constants", use);
  }

  Records& records_;
  Inventory& inventory_;
  core::Program program_;
  core::RunContext context_{ReadingLimits()};
};

bool HoldsTensors(std::string_view record) {
  for (const char* folder : {"data/", "constants/", "bytecode/", "tensors/"}) {
    if (record.starts_with(folder)) return !record.ends_with(".json");
  }
  return record == "serialized_state_dict.pt" ||
         record == "serialized_constants.pt";
}

// The files of source and their debug records are summed, since their names
// change whenever a model is saved.
std::pair<std::string_view, PartKind> PartOf(std::string_view record,
                                             Archive archive) {
  const PartKind source =
      archive == Archive::kLite ? PartKind::kSpareSource : PartKind::kProgram;
  if (record.starts_with("extra/")) return {record, PartKind::kExtraFiles};
  if (record.ends_with(".debug_pkl"))
    return {"code/*.debug_pkl", PartKind::kDebugRecords};
  if (record.starts_with("code/")) return {"code/*.py", source};
  if (record == "constants.pkl") return {record, source};
  if (record.starts_with("debug/") || record == "callstack_debug_map.pkl" ||
      record.starts_with("mobile_debug"))
    return {record, PartKind::kDebugRecords};
  if (record.starts_with("data/sample_inputs/") ||
      record.starts_with("traced_inputs") ||
      record == "serialized_example_inputs.pt")
    return {record, PartKind::kBundledInputs};
  if (record.starts_with("data/aotinductor/") ||
      record.starts_with("data/executorch/"))
    return {record, PartKind::kExtraFiles};
  if (HoldsTensors(record)) return {record, PartKind::kWeights};
  if (record.ends_with(".pkl") || record.ends_with(".json"))
    return {record, PartKind::kProgram};
  return {record, PartKind::kMetadata};
}

void AddTensors(Records& records, Archive archive, Inventory& inventory) {
  switch (archive) {
    case Archive::kLite:
      return PickleReader(records, inventory).ReadLite();
    case Archive::kTorchScript:
      return PickleReader(records, inventory).ReadTorchScript();
    case Archive::kCheckpoint:
      return PickleReader(records, inventory).ReadCheckpoint();
    case Archive::kLegacy:
      return AddLegacyTensors(records, inventory);
    default:
      return AddExportedTensors(records, inventory);
  }
}

const char* Recognize(std::string_view bytes) {
  constexpr const char* kNames[] = {nullptr,
                                    "lite interpreter file",
                                    "full TorchScript",
                                    "full TorchScript",
                                    "torch.export archive",
                                    "PyTorch checkpoint"};
  return kNames[static_cast<int>(Classify(Records(bytes)))];
}

void Read(std::string_view bytes, const ModelOptions& /*options*/,
          Inventory& inventory) {
  Records records(bytes);
  const Archive archive = Classify(records);
  try {
    AddTensors(records, archive, inventory);
  } catch (const Unreadable& error) {
    inventory.MarkIncomplete(error.what());
  }
  for (const auto& [record, contents] : records.all()) {
    const std::string_view stored = ViewOf(contents.stored);
    const auto [name, kind] = PartOf(record, archive);
    if (inventory.HasTensor(stored)) continue;
    if (kind != PartKind::kWeights) {
      inventory.AddPart(name, kind, stored);
      continue;
    }
    // An early torch.export archive has all its weights in one record.
    inventory.AddTensor(
        {.bytes = stored,
         .name = std::string(name),
         .use = name.ends_with(".pt") ? Use::kModel : Use::kNothing});
  }
}

}  // namespace

const ModelFormat kTorchArchive = {Recognize, Read};

}  // namespace whittle::sizer
