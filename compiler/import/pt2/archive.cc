#include "compiler/import/pt2/archive.h"

#include <algorithm>
#include <functional>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "compiler/import/pt2/tensor_subclass.h"
#include "runtime/base/dtype_set.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/bools.h"
#include "runtime/loader/zip.h"
#include "util/status_macros.h"

namespace whittle::compiler::pt2 {
namespace {

using core::Value;

constexpr const char* kTensorGroups[] = {"weights", "constants"};
constexpr char kExportAgain[] = "export it again with PyTorch 2.9 or later";

std::string ProgramRecord(std::string_view program) {
  return absl::StrCat("models/", program, ".json");
}

std::string ConfigRecord(std::string_view program, std::string_view group) {
  return absl::StrCat("data/", group, "/", program, "_", group, "_config.json");
}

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
    if (!zip_.Open(ToBytes(file.bytes()), status)) return;
    loader::ZipRecord record{};
    for (int64_t cursor = 0; zip_.Next(cursor, record, status);) {
      const std::string_view path(record.path.data, record.path.size);
      if (!path.ends_with('/'))
        names_.push_back(path.substr(path.find('/') + 1));
    }
  }

  const model::ModelFile& file() const { return file_; }

  // The rest of each name that starts with `folder`.
  std::vector<std::string_view> List(std::string_view folder) const {
    std::vector<std::string_view> found;
    for (std::string_view name : names_) {
      if (absl::ConsumePrefix(&name, folder)) found.push_back(name);
    }
    return found;
  }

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
  std::vector<std::string_view> names_;  // Below the top folder.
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
    return absl::UnimplementedError(
        absl::StrCat("the archive has version ", Start(version),
                     ", and Whittle reads version 0", kUseKnownRelease));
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

absl::Status ReadTensors(const Records& records, const std::string& program,
                         const std::string& group,
                         std::map<std::string, Value>& tensors) {
  const std::string folder = absl::StrCat("data/", group, "/");
  WHITTLE_ASSIGN_OR_RETURN(const std::string_view json,
                           records.Read(ConfigRecord(program, group)));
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

absl::StatusOr<Export> ReadExport(const Records& records,
                                  const std::string& name) {
  if (records.Has(absl::StrCat("data/weights/", name, ".pt"))) {
    return absl::UnimplementedError(absl::StrCat(
        "the archive has the layout of PyTorch 2.8; ", kExportAgain));
  }
  Export exported;
  WHITTLE_ASSIGN_OR_RETURN(const std::string_view json,
                           records.Read(ProgramRecord(name)));
  WHITTLE_ASSIGN_OR_RETURN(exported.program, ParseProgram(json));
  if (std::ranges::any_of(exported.program.inputs, [](const InputSpec& spec) {
        return spec.is_users() && spec.tensor && IsComplex(spec.tensor->dtype);
      })) {
    return absl::UnimplementedError(
        "an input of the model is complex; export it to take "
        "torch.view_as_real(x), and call torch.view_as_complex inside");
  }
  for (const char* group : kTensorGroups)
    WHITTLE_RETURN_IF_ERROR(
        ReadTensors(records, name, group, exported.weights));

  const std::string sample = absl::StrCat("data/sample_inputs/", name, ".pt");
  if (!records.Has(sample)) return exported;
  WHITTLE_ASSIGN_OR_RETURN(const std::string_view saved, records.Read(sample));
  if (saved.empty()) return exported;
  WHITTLE_ASSIGN_OR_RETURN(
      exported.sample,
      ReadSample(records.file().Share(saved), exported.program));
  return exported;
}

// The name of each program, with that of its method. torch.export.save calls
// its one program "model".
std::map<std::string, std::string> ListPrograms(const Records& records) {
  std::map<std::string, std::string> methods;
  for (std::string_view name : records.List("models/")) {
    if (!absl::ConsumeSuffix(&name, ".json")) continue;
    std::string method(name);
    std::ranges::replace_if(method, std::not_fn(absl::ascii_isalnum), '_');
    if (method.empty() || absl::ascii_isdigit(method[0])) method.insert(0, "_");
    methods.emplace(name, std::move(method));
  }
  if (methods.contains("model") && !methods.contains("forward"))
    methods["model"] = "forward";
  return methods;
}

}  // namespace

bool IsArchive(const model::ModelFile& file) {
  return IsEarlyArchive(file) || file.Record("archive_format");
}

std::map<std::string, Inventory> ReadInventories(const model::ModelFile& file) {
  const Records records(file);
  std::map<std::string, Inventory> inventories;
  for (const auto& [name, method] : ListPrograms(records)) {
    Inventory& inventory = inventories[method];
    AddToInventory(records.Read(ProgramRecord(name)).value_or(""), inventory);
    for (const char* group : kTensorGroups)
      AddToInventory(records.Read(ConfigRecord(name, group)).value_or(""),
                     inventory);
  }
  return inventories;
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
  for (const auto& [name, method] : ListPrograms(records)) {
    WHITTLE_ASSIGN_OR_RETURN(archive.exports.emplace_back(),
                             ReadExport(records, name));
    archive.exports.back().method = method;
  }
  if (archive.exports.empty()) {
    return absl::UnimplementedError(
        "the archive has no exported program, as with a package of "
        "AOTInductor or after a save that failed; write it with "
        "torch.export.save");
  }
  for (const std::string_view name : records.List("extra/")) {
    WHITTLE_ASSIGN_OR_RETURN(archive.extra_files[std::string(name)],
                             records.Read(absl::StrCat("extra/", name)));
  }
  for (const char* folder : {"data/aotinductor/", "data/executorch/"}) {
    if (records.List(folder).empty()) continue;
    archive.warnings.push_back(absl::StrCat(
        "the files in ", folder, " are for another runtime, and are left out"));
  }
  return archive;
}

}  // namespace whittle::compiler::pt2
