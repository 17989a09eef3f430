#include "compiler/import/pt2/archive.h"

#include <algorithm>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "compiler/import/pt2/tensor_subclass.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/bools.h"
#include "runtime/loader/pickle.h"
#include "runtime/loader/zip.h"
#include "util/status_macros.h"

namespace whittle::compiler::pt2 {
namespace {

using core::Kind;
using core::Value;

constexpr char kProgramRecord[] = "models/model.json";
constexpr char kExportAgain[] = "export it again with PyTorch 2.9 or later";

loader::Bytes ToBytes(std::string_view text) {
  return {text.data(), static_cast<int64_t>(text.size())};
}

// Up to PyTorch 2.7 the archive had no top folder, and this was the first name.
bool IsEarlyArchive(const model::ModelFile& file) {
  constexpr int kFirstName = 30;
  return loader::Bytes{file.stored().storage()->data, file.size()}.HasText(
      kFirstName, "serialized_exported_program.json");
}

class Records {
 public:
  explicit Records(const model::ModelFile& file) : file_(file) {
    core::Status status;  // ModelFile has opened it once.
    zip_.Open(ToBytes(file.bytes()), status);
  }

  const model::ModelFile& file() const { return file_; }

  bool Has(const std::string& name) const {
    core::Status status;
    return zip_.Find("", name.c_str(), status).found() || !status.ok();
  }

  absl::StatusOr<std::string_view> Read(const std::string& name) const {
    core::Status status;
    const loader::Bytes record = zip_.Find("", name.c_str(), status);
    if (!status.ok()) return absl::InvalidArgumentError(status.message());
    if (!record.found())
      return Damaged(absl::StrCat("record ", name, " is missing"));
    return std::string_view(record.data, record.size);
  }

 private:
  const model::ModelFile& file_;
  loader::ZipArchive zip_;
};

// For a message.
std::string Start(std::string_view record) {
  return absl::CEscape(record.substr(0, 20));
}

absl::Status CheckVersion(const Records& records) {
  WHITTLE_ASSIGN_OR_RETURN(const std::string_view format,
                           records.Read("archive_format"));
  if (format != "pt2") {
    return absl::UnimplementedError(
        absl::StrCat("the archive has the format ", Start(format),
                     ", not pt2; write it with torch.export.save"));
  }
  WHITTLE_ASSIGN_OR_RETURN(const std::string_view version,
                           records.Read("archive_version"));
  if (version != "0") {
    return absl::UnimplementedError(absl::StrCat(
        "the archive has version ", Start(version),
        ", and Whittle reads version 0; export it with PyTorch 2.9, or update "
        "Whittle"));
  }
  if (records.Has("data/weights/model.pt")) {
    return absl::UnimplementedError(absl::StrCat(
        "the archive has the layout of PyTorch 2.8; ", kExportAgain));
  }
  if (!records.Has(kProgramRecord)) {
    return absl::UnimplementedError(
        "the archive has no program named \"model\", as with a package of "
        "AOTInductor or of several programs; write it with torch.export.save");
  }
  const std::string_view order = records.Read("byteorder").value_or("little");
  if (order != "little") {
    return absl::UnimplementedError(
        absl::StrCat("the archive is ", Start(order),
                     "-endian; export it on a little-endian machine"));
  }
  return absl::OkStatus();
}

core::Dims ToDims(const std::vector<Size>& sizes) {
  core::Dims dims;
  for (const Size& size : sizes) dims.Append(size.number);
  return dims;
}

bool HasSymbolicLayout(const TensorMeta& meta) {
  const auto is_symbolic = [](const Size& size) {
    return !size.expression.empty();
  };
  return is_symbolic(meta.offset) ||
         std::ranges::any_of(meta.sizes, is_symbolic) ||
         std::ranges::any_of(meta.strides, is_symbolic);
}

// `group` is "weights" or "constants".
absl::Status ReadTensors(const Records& records, const std::string& group,
                         std::map<std::string, Value>& tensors) {
  const std::string folder = absl::StrCat("data/", group, "/");
  WHITTLE_ASSIGN_OR_RETURN(
      const std::string_view json,
      records.Read(absl::StrCat(folder, "model_", group, "_config.json")));
  WHITTLE_ASSIGN_OR_RETURN(const StoredTensors stored,
                           ParseStoredTensors(json));
  std::map<std::string, Value> storages;
  for (const auto& [path, tensor] : stored) {
    if (HasSymbolicLayout(tensor.meta))
      return Damaged(
          absl::StrCat(path, " has sizes or strides that are not numbers"));
    core::RunContext context;
    Value& storage = storages[tensor.record];
    if (storage.is_none()) {
      WHITTLE_ASSIGN_OR_RETURN(const std::string_view bytes,
                               records.Read(folder + tensor.record));
      storage = records.file().Share(bytes);
    }
    if (tensor.is_pickled) {
      WHITTLE_ASSIGN_OR_RETURN(tensors[path],
                               ReadTensorSubclass(path, storage));
      continue;
    }
    // PyTorch aligns its records, but other zip tools do not.
    if (reinterpret_cast<uintptr_t>(storage.storage()->data) %
            ElementSize(tensor.meta.dtype) !=
        0)
      core::MakeWritable(storage.storage(), context);
    if (!context.ok())
      return absl::ResourceExhaustedError(context.status.message());
    tensors[path] = core::NewTensor(
        storage.storage(), tensor.meta.dtype, ToDims(tensor.meta.sizes),
        ToDims(tensor.meta.strides), tensor.meta.offset.number, context);
    loader::CheckBools(tensors[path], context.status);
    if (context.ok()) continue;
    if (storage.storage()->size == 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          path,
          " has no data, as with a fake tensor; export the model with "
          "its real weights"));
    }
    return absl::InvalidArgumentError(
        absl::StrCat("cannot read ", path, ": ", context.status.message()));
  }
  return absl::OkStatus();
}

// Rebuilds the pickled arguments with only tuples, lists and dicts.
class SampleReader {
 public:
  std::optional<std::vector<Value>> Read(const Value& file,
                                         const Program& program) {
    // The record is a whole torch.save archive of (args, kwargs).

    loader::ZipArchive zip;
    if (!zip.Open({file.storage()->data, file.storage()->size},
                  context_.status)) {
      return std::nullopt;
    }
    const Value pair =
        loader::Unpickle(zip.Find("", "data.pkl", context_.status),
                         {&zip, file.storage(), "data/", &objects_}, context_);
    std::vector<Value> inputs;
    for (const Tree& parameter : program.parameters) {
      const auto index = static_cast<int64_t>(inputs.size());
      inputs.push_back(Rebuild(
          parameter, index < pair[0].size()
                         ? pair[0][index]
                         : Keyword(pair[1], program.parameter_names[index])));
    }
    if (!context_.ok()) return std::nullopt;
    return inputs;
  }

 private:
  Value Keyword(const Value& keywords, const std::string& name) {
    return Entry(keywords,
                 core::NewString(name.data(), static_cast<int64_t>(name.size()),
                                 context_));
  }

  Value Entry(const Value& dict, const Value& key) {
    const int64_t index =
        dict.is(Kind::kDict) ? core::FindKey(dict.sequence(), key) : -1;
    if (index < 0) context_.Fail("an entry is missing");
    return dict[index];
  }

  // A dataclass has its fields in its state, and a named tuple in the arguments
  // that it was made with.
  Value ContentsOf(const Value& value) const {
    if (!value.is(Kind::kObject)) return value;
    for (const core::PendingState& pending : objects_) {
      if (pending.object.cell() == value.cell()) return pending.state;
    }
    return value.sequence()->attributes;
  }

  Value Rebuild(const Tree& tree, const Value& pickled) {
    if (tree.form == Tree::Form::kLeaf) {
      if (pickled.sequence() != nullptr) context_.Fail("not a leaf");
      return pickled;
    }
    const Value contents = ContentsOf(pickled);
    const bool is_dict = tree.form == Tree::Form::kDict;
    if (!is_dict &&
        static_cast<size_t>(contents.size()) != tree.children.size())
      context_.Fail("not the exported length");
    Value result =
        core::NewSequence(is_dict                          ? Kind::kDict
                          : tree.form == Tree::Form::kList ? Kind::kList
                                                           : Kind::kTuple,
                          context_);
    for (size_t i = 0; i < tree.children.size(); ++i) {
      if (is_dict) core::Append(result, tree.keys[i], context_);
      const Value item = is_dict ? Entry(contents, tree.keys[i])
                                 : contents[static_cast<int64_t>(i)];
      core::Append(result, Rebuild(tree.children[i], item), context_);
    }
    return result;
  }

  core::RunContext context_;
  core::Vector<core::PendingState> objects_;
};

}  // namespace

bool IsArchive(const model::ModelFile& file) {
  return IsEarlyArchive(file) || file.Record("archive_format");
}

Inventory ReadInventory(const model::ModelFile& file) {
  Inventory inventory;
  for (const char* name :
       {kProgramRecord, "data/weights/model_weights_config.json",
        "data/constants/model_constants_config.json"})
    AddToInventory(file.Record(name).value_or(""), inventory);
  return inventory;
}

absl::StatusOr<Archive> ReadArchive(const model::ModelFile& file) {
  if (IsEarlyArchive(file)) {
    return absl::InvalidArgumentError(
        absl::StrCat("the archive has the layout of PyTorch 2.7 or earlier; ",
                     kExportAgain));
  }
  const Records records(file);
  WHITTLE_RETURN_IF_ERROR(CheckVersion(records));

  Archive archive;
  WHITTLE_ASSIGN_OR_RETURN(const std::string_view json,
                           records.Read(kProgramRecord));
  WHITTLE_ASSIGN_OR_RETURN(archive.program, ParseProgram(json));
  WHITTLE_RETURN_IF_ERROR(ReadTensors(records, "weights", archive.weights));
  WHITTLE_RETURN_IF_ERROR(ReadTensors(records, "constants", archive.weights));

  const std::string samples = "data/sample_inputs/model.pt";
  if (records.Has(samples)) {
    WHITTLE_ASSIGN_OR_RETURN(const std::string_view pickled,
                             records.Read(samples));
    archive.sample_inputs =
        SampleReader().Read(file.Share(pickled), archive.program);
  }
  return archive;
}

}  // namespace whittle::compiler::pt2
