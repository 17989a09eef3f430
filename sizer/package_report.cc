#include "sizer/package_report.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/file.h"
#include "sizer/compression/gzip.h"
#include "sizer/members.h"
#include "sizer/model/model_report.h"
#include "sizer/names/names.h"
#include "sizer/package/member_types.h"
#include "sizer/package/zip_archive.h"
#include "sizer/package/zip_overhead.h"
#include "sizer/report.h"
#include "sizer/units.h"
#include "util/progress.h"
#include "util/status_macros.h"

namespace whittle::sizer {
namespace {

// The limits hold for a package together with all archives in it.
constexpr uint64_t kLargestRatio = 100;
constexpr uint64_t kAlwaysAllowed = uint64_t{256} << 20;
constexpr uint64_t kNeverAllowed = uint64_t{16} << 30;
constexpr size_t kMostMembers = 1'000'000;
constexpr int kDeepestNesting = 4;

// A member is unpacked in memory.
constexpr uint64_t kLargestOpened = uint64_t{2} << 30;
constexpr int kMostNotes = 10;

bool IsZip(std::string_view bytes) {
  return bytes.starts_with("PK\3\4") || bytes.starts_with("PK\5\6");
}

absl::Status Damaged(std::string_view name, std::string_view cause) {
  return absl::InvalidArgumentError(
      absl::StrCat(name, " is a zip file that is cut off or damaged (",
                   Printable(std::string(cause)), "); build or copy it again"));
}

void AddOverhead(const ZipOverhead& overhead, v1::Report& report) {
  const std::pair<std::string_view, uint64_t> rows[] = {
      {"[member headers]", overhead.headers},
      {"[alignment]", overhead.alignment},
      {"[signing block]", overhead.signing_block},
      {"[zip directory]", overhead.directory}};
  for (const auto& [name, bytes] : rows) {
    if (bytes == 0) continue;
    v1::Member& member = *report.add_members();
    member.set_name(name);
    member.set_type(name);
    member.set_stored_bytes(static_cast<int64_t>(bytes));
  }
}

// What stripping would save of a linked binary. Even a stripped one has a few
// such bytes.
int64_t StrippableBytes(const v1::Report& binary) {
  constexpr int64_t kLeastWorthNoting = 4096;
  if (binary.kind() == "archive") return 0;
  int64_t bytes = 0;
  for (const v1::Section& section : binary.sections())
    bytes += section.strippable() ? section.file_bytes() : 0;
  bytes = std::min(bytes, binary.unstripped_bytes() - binary.stripped_bytes());
  return bytes < kLeastWorthNoting ? 0 : bytes;
}

void NoteUnstripped(v1::Report& report) {
  int count = 0;
  int64_t total = 0;
  const v1::Member* worst = nullptr;
  for (const v1::Member& member : report.members()) {
    const int64_t bytes = StrippableBytes(member.report());
    if (bytes == 0) continue;
    ++count;
    total += bytes;
    if (worst == nullptr || bytes > StrippableBytes(worst->report()))
      worst = &member;
  }
  if (worst == nullptr) return;
  report.add_notes(
      absl::StrCat("stripping ", worst->name(),
                   count > 1 ? absl::StrCat(" and ", count - 1, " more") : "",
                   " would save ", FormatCount(total), " unpacked bytes"));
}

class PackageReader {
 public:
  PackageReader(const std::string& path, uint64_t file_bytes,
                const PackageOptions& options)
      : path_(path),
        options_(options),
        allowed_(std::clamp(file_bytes * kLargestRatio, kAlwaysAllowed,
                            kNeverAllowed)),
        activity_("reading " + Printable(path)) {}

  absl::StatusOr<v1::Report> Read(std::string_view bytes,
                                  const std::string& name, int depth) {
    const std::string& label = depth == 0 ? path_ : name;
    if (depth > kDeepestNesting) {
      return OverLimit(absl::StrCat("its archives are nested more than ",
                                    kDeepestNesting, " deep"));
    }
    const absl::StatusOr<ZipArchive> archive = ZipArchive::Open(bytes);
    if (!archive.ok()) return Damaged(label, archive.status().message());
    WHITTLE_RETURN_IF_ERROR(Charge(*archive));
    absl::StatusOr<ZipOverhead> overhead =
        MeasureOverhead(bytes, archive->entries());
    if (!overhead.ok()) return Damaged(label, overhead.status().message());

    v1::Report report;
    int unopened = 0;
    for (size_t i = 0; i < archive->entries().size(); ++i) {
      const ZipArchive::Entry& entry = archive->entries()[i];
      if (entry.name.ends_with('/') && entry.unpacked_bytes == 0) {
        overhead->headers += entry.stored_bytes;  // A folder.
        continue;
      }
      v1::Member& member = *report.add_members();
      member.set_name(UserRow(entry.name));
      member.set_stored_bytes(static_cast<int64_t>(entry.stored_bytes));
      member.set_unpacked_bytes(static_cast<int64_t>(entry.unpacked_bytes));
      absl::Status opened = Open(*archive, i, depth, member);
      if (absl::IsResourceExhausted(opened)) return opened;
      if (absl::IsDataLoss(opened)) return Damaged(label, opened.message());
      if (!opened.ok() && ++unopened <= kMostNotes)
        report.add_notes(Printable(std::string(opened.message())));
      member.set_type(MemberType(member));
      done_ += entry.unpacked_bytes;
      activity_.SetProgress(static_cast<int64_t>(done_),
                            static_cast<int64_t>(unpacked_));
    }
    if (unopened > kMostNotes) {
      report.add_notes(absl::StrCat(unopened - kMostNotes,
                                    " more members were not looked into"));
    }
    AddOverhead(*overhead, report);
    Describe(bytes, name, report);
    return report;
  }

 private:
  absl::Status OverLimit(std::string_view cause) const {
    return absl::ResourceExhaustedError(
        absl::StrCat(path_, " is refused as a possible zip bomb: ", cause,
                     "; if you trust it, unpack it and name the files in it"));
  }

  // By what the directory states, before anything is unpacked.
  absl::Status Charge(const ZipArchive& archive) {
    members_ += archive.entries().size();
    if (members_ > kMostMembers) {
      return OverLimit(absl::StrCat("it holds more than ",
                                    FormatCount(kMostMembers), " members"));
    }
    for (const ZipArchive::Entry& entry : archive.entries()) {
      if (entry.unpacked_bytes > allowed_ - unpacked_) {
        return OverLimit(absl::StrCat(
            "it unpacks to more than the limit of ",
            FormatRounded(static_cast<int64_t>(allowed_)), ", which is ",
            kLargestRatio, " times its size, but at least ",
            FormatRounded(kAlwaysAllowed), " and at most ",
            FormatRounded(kNeverAllowed)));
      }
      unpacked_ += entry.unpacked_bytes;
    }
    return absl::OkStatus();
  }

  // Gives the member its report, if it can have one. DataLoss means that the
  // archive is damaged, and other errors but the limits' are of the member.
  absl::Status Open(const ZipArchive& archive, size_t index, int depth,
                    v1::Member& member) {
    const std::string& name = member.name();
    const absl::StatusOr<std::string> bytes =
        archive.entries()[index].unpacked_bytes > kLargestOpened
            ? absl::UnimplementedError("it is over " +
                                       FormatRounded(kLargestOpened))
            : archive.Unpack(index);
    if (absl::IsUnimplemented(bytes.status())) {
      return absl::UnimplementedError(absl::StrCat(
          name, " was not looked into, because ", bytes.status().message()));
    }
    if (!bytes.ok()) {
      return absl::DataLossError(
          absl::StrCat(name, ": ", bytes.status().message()));
    }
    WHITTLE_ASSIGN_OR_RETURN(std::optional<v1::Report> report,
                             Analyze(*bytes, name, depth));
    if (report) *member.mutable_report() = *std::move(report);
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<v1::Report>> Analyze(std::string_view bytes,
                                                    const std::string& name,
                                                    int depth) {
    if (!IsModel(bytes)) {
      if (IsZip(bytes)) return Read(bytes, name, depth + 1);
      return options_.analyze_if_binary(name, bytes);
    }
    // A model that is an archive counts against the limits as any other does.
    if (const auto archive = ZipArchive::Open(bytes); archive.ok())
      WHITTLE_RETURN_IF_ERROR(Charge(*archive));
    WHITTLE_ASSIGN_OR_RETURN(
        v1::Report model,
        AnalyzeModel(bytes, {.name = name,
                             .exact_compression = options_.exact_compression}));
    FinishReport(model);
    return model;
  }

  void Describe(std::string_view bytes, const std::string& name,
                v1::Report& report) const {
    report.set_subject(v1::SUBJECT_PACKAGE);
    report.set_name(Printable(name));
    report.set_kind(PackageKind(report));
    report.set_platform("package");
    report.set_stripped_bytes(std::ssize(bytes));
    report.set_unstripped_bytes(std::ssize(bytes));
    const CompressedSize compressed =
        MeasureCompressed(bytes, options_.exact_compression);
    report.set_compressed_bytes(compressed.bytes);
    report.set_compressed_is_estimate(compressed.sampled);
    NoteUnstripped(report);
    if (compressed.sampled)
      report.add_notes("the compressed size is estimated from samples");
    SumMembers(report);
    FinishReport(report);
  }

  const std::string& path_;
  const PackageOptions& options_;
  const uint64_t allowed_;
  uint64_t unpacked_ = 0;
  uint64_t done_ = 0;
  size_t members_ = 0;
  util::Activity activity_;
};

}  // namespace

absl::StatusOr<std::optional<v1::Report>> AnalyzeIfPackage(
    const std::string& path, const PackageOptions& options) {
  // Opening a pipe would wait for its writer.
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
    return std::nullopt;
  core::RunContext context;
  const core::Value file = loader::MapFile(path.c_str(), context);
  if (!context.ok()) return std::nullopt;
  const std::string_view bytes(file.storage()->data, file.storage()->size);
  if (!IsZip(bytes)) return std::nullopt;
  return PackageReader(path, bytes.size(), options)
      .Read(bytes, options.name, 0);
}

}  // namespace whittle::sizer
