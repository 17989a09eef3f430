#include "sizer/model_files.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>
#include <set>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/file.h"
#include "sizer/model/model_report.h"
#include "sizer/names/names.h"
#include "sizer/report.h"
#include "util/status_macros.h"

namespace whittle::sizer {
namespace {

namespace fs = std::filesystem;
using ExternalData = ShippedFiles::ExternalData;

std::string_view BaseName(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

// Maps each file once, by whatever path, and keeps it mapped.
class Files {
 public:
  Files(const ShippedFiles& shipped, bool exact_compression)
      : shipped_(shipped), exact_compression_(exact_compression) {}

  absl::StatusOr<std::string_view> Map(const std::string& path) {
    std::error_code error;
    if (!fs::is_regular_file(path, error)) {
      return absl::NotFoundError(
          absl::StrCat("cannot read ", path, ": ",
                       error ? error.message() : "it is not a file"));
    }
    const fs::path real = fs::canonical(path, error);
    core::Value& storage = mapped_[error ? fs::path(path) : real];
    core::RunContext context;
    if (storage.is_none()) storage = loader::MapFile(path.c_str(), context);
    if (!context.ok()) return absl::NotFoundError(context.status.message());
    return std::string_view(storage.storage()->data, storage.storage()->size);
  }

  absl::StatusOr<v1::Report> Analyze(
      const NamedFile& file, std::string_view bytes,
      std::optional<std::string_view> init_net = std::nullopt) {
    ModelOptions options = {.name = file.name,
                            .exact_compression = exact_compression_,
                            .init_net = init_net,
                            .is_known_model = true};
    absl::Status missing;
    std::set<const char*> taken;
    const auto open =
        [&](const std::string& location) -> std::optional<std::string_view> {
      const auto data = MapBeside(file.path, location);
      missing.Update(data.status());
      // Models may share a file of weights.
      if (!data.ok() || counted_.contains(data->data())) return std::nullopt;
      taken.insert(data->data());
      return *data;
    };
    if (shipped_.external_data != ExternalData::kNeverOpened)
      options.external_data = open;
    WHITTLE_ASSIGN_OR_RETURN(v1::Report report, AnalyzeModel(bytes, options));
    counted_.merge(taken);
    if (missing.ok()) return report;
    if (shipped_.external_data == ExternalData::kRequired) {
      return absl::NotFoundError(absl::StrCat(
          file.name, " keeps weights in another file: ", missing.message(),
          "; keep that file beside it, and under Bazel add it to `data`"));
    }
    report.add_notes(Printable(std::string(missing.message())));
    return report;
  }

 private:
  absl::StatusOr<std::string_view> MapBeside(const std::string& model,
                                             const std::string& location) {
    const fs::path relative = fs::path(location).lexically_normal();
    if (relative.empty() || relative.is_absolute() ||
        *relative.begin() == ".." || location.find('\0') != std::string::npos) {
      return absl::InvalidArgumentError(
          absl::StrCat("'", location, "' is outside the model's folder"));
    }
    return Map(fs::path(model).parent_path() / relative);
  }

  const ShippedFiles& shipped_;
  const bool exact_compression_;
  std::map<fs::path, core::Value> mapped_;
  std::set<const char*> counted_;  // Files of external data.
};

// The files, with those in the folders among them.
absl::StatusOr<std::vector<NamedFile>> Expand(
    const std::vector<NamedFile>& entries) {
  std::vector<NamedFile> files;
  for (const NamedFile& entry : entries) {
    std::error_code error;
    if (!fs::is_directory(entry.path, error)) {
      if (!error) files.push_back(entry);
      continue;
    }
    for (fs::recursive_directory_iterator at(entry.path, error), end;
         !error && at != end; at.increment(error)) {
      if (std::error_code ignored; !at->is_regular_file(ignored)) continue;
      files.push_back(
          {at->path(),
           fs::path(entry.name) / at->path().lexically_relative(entry.path)});
    }
    if (error) {
      return absl::NotFoundError(
          absl::StrCat("cannot read ", entry.path, ": ", error.message()));
    }
  }
  std::ranges::sort(files, {}, &NamedFile::name);
  return files;
}

bool Holds(std::string_view whole, std::string_view part) {
  return whole.size() > part.size() &&
         memmem(whole.data(), whole.size(), part.data(), part.size()) !=
             nullptr;
}

// Whether an entry that the build wrote stands for this file.
bool IsEntryOf(const v1::ModelFile& entry, const NamedFile& file,
               int64_t size) {
  return entry.name() == file.name || file.path == entry.name() ||
         file.path.ends_with("/" + entry.name()) ||
         (BaseName(entry.name()) == BaseName(file.name) &&
          entry.file_bytes() == size);
}

}  // namespace

std::vector<NamedFile> NameModels(const std::vector<std::string>& paths) {
  std::vector<NamedFile> files;
  for (const std::string& path : paths) {
    const bool is_ambiguous = std::ranges::any_of(paths, [&](auto& other) {
      return other != path && BaseName(other) == BaseName(path);
    });
    files.push_back({path, is_ambiguous ? path : std::string(BaseName(path))});
  }
  return files;
}

absl::StatusOr<std::optional<v1::Report>> AnalyzeIfModel(
    const NamedFile& file, const ShippedFiles& shipped,
    bool exact_compression) {
  Files files(shipped, exact_compression);
  const absl::StatusOr<std::string_view> bytes = files.Map(file.path);
  std::optional<std::string_view> init_net;
  if (!shipped.init_net.empty()) {
    WHITTLE_RETURN_IF_ERROR(bytes.status());
    WHITTLE_ASSIGN_OR_RETURN(init_net, files.Map(shipped.init_net));
  } else if (!bytes.ok() || !IsModel(*bytes)) {
    return std::nullopt;
  }
  return files.Analyze(file, *bytes, init_net);
}

absl::Status AddModelFiles(const std::string& subject,
                           const ShippedFiles& shipped, bool exact_compression,
                           v1::Report& report) {
  if (shipped.models.empty() && shipped.data.empty()) return absl::OkStatus();
  Files files(shipped, exact_compression);
  WHITTLE_ASSIGN_OR_RETURN(const std::string_view own, files.Map(subject));
  google::protobuf::RepeatedPtrField<v1::ModelFile> known;
  known.Swap(report.mutable_model_files());
  std::set<const char*> seen = {own.data()};
  const auto add = [&](const NamedFile& file, std::string_view bytes) {
    if (!seen.insert(bytes.data()).second) return absl::OkStatus();
    WHITTLE_ASSIGN_OR_RETURN(v1::Report model, files.Analyze(file, bytes));
    FinishReport(model);
    const auto entry = std::find_if(known.begin(), known.end(), [&](auto& old) {
      return IsEntryOf(old, file, model.shipped_bytes());
    });
    v1::ModelFile& added = *report.add_model_files();
    added.set_name(entry != known.end() ? entry->name() : UserRow(file.name));
    if (entry != known.end()) known.erase(entry);
    added.set_file_bytes(model.shipped_bytes());
    *added.mutable_report() = std::move(model);
    return absl::OkStatus();
  };

  WHITTLE_ASSIGN_OR_RETURN(const auto data, Expand(shipped.data));
  std::vector<std::string_view> in_data;
  for (const NamedFile& file : data) {
    WHITTLE_ASSIGN_OR_RETURN(const auto bytes, files.Map(file.path));
    if (!IsModel(bytes)) continue;
    in_data.push_back(bytes);
    WHITTLE_RETURN_IF_ERROR(add(file, bytes));
  }
  for (const NamedFile& file : shipped.models) {
    WHITTLE_ASSIGN_OR_RETURN(const auto bytes, files.Map(file.path));
    if (std::ranges::count(in_data, bytes) > 0) continue;
    if (IsModel(bytes) && Holds(own, bytes)) {
      report.add_notes(Printable(absl::StrCat(
          file.name, " is embedded, so it counts as part of the file")));
      continue;
    }
    WHITTLE_RETURN_IF_ERROR(add(file, bytes));
  }
  report.mutable_model_files()->MergeFrom(known);
  return absl::OkStatus();
}

}  // namespace whittle::sizer
