#include "server/store/packed_reports.h"

#include <zlib.h>

#include <limits>
#include <utility>

#include "sizer/report.h"
#include "util/status_macros.h"

namespace whittle::server {
namespace {

// Copies `parts` to `whole`, and then clears the symbols of their reports.
template <typename Parts>
void TakeInnerSymbols(Parts& parts, Parts& whole) {
  bool has_reports = false;
  for (const auto& part : parts) has_reports = has_reports || part.has_report();
  if (!has_reports) return;
  whole = parts;
  for (auto& part : parts) {
    if (part.has_report()) TakeSymbols(*part.mutable_report());
  }
}

}  // namespace

absl::StatusOr<PackedHalf> Pack(const std::string& plain) {
  uLongf size = compressBound(plain.size());
  std::string packed(size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
                reinterpret_cast<const Bytef*>(plain.data()), plain.size(),
                Z_BEST_SPEED) != Z_OK) {
    return absl::ResourceExhaustedError("the server is out of memory");
  }
  packed.resize(size);
  packed.shrink_to_fit();
  return PackedHalf{std::ssize(plain), std::move(packed)};
}

v1::Report TakeSymbols(v1::Report& report) {
  v1::Report taken;
  taken.mutable_symbols()->Swap(report.mutable_symbols());
  taken.mutable_breakdown()->Swap(report.mutable_breakdown());
  if (report.diff().symbols_size() > 0) {
    taken.mutable_diff()->mutable_symbols()->Swap(
        report.mutable_diff()->mutable_symbols());
  }
  TakeInnerSymbols(*report.mutable_model_files(), *taken.mutable_model_files());
  TakeInnerSymbols(*report.mutable_members(), *taken.mutable_members());
  return taken;
}

absl::Status Unpack(const sql::Row& row, v1::Report& report) {
  uLongf size = row[0].integer;
  const std::string& packed = row[1].text;
  const int model_files = report.model_files_size();
  const int members = report.members_size();
  if (size <= std::numeric_limits<int32_t>::max()) {
    std::string plain(size, '\0');
    if (uncompress(reinterpret_cast<Bytef*>(plain.data()), &size,
                   reinterpret_cast<const Bytef*>(packed.data()),
                   packed.size()) == Z_OK &&
        report.MergeFromString(plain)) {
      // Where both halves have these lists, the second has them whole.
      if (report.model_files_size() > model_files)
        report.mutable_model_files()->DeleteSubrange(0, model_files);
      if (report.members_size() > members)
        report.mutable_members()->DeleteSubrange(0, members);
      return absl::OkStatus();
    }
  }
  return absl::DataLossError(
      "the stored report is damaged; restore the database from a backup");
}

absl::Status CopyModelBytesToBuilds(sql::Connection& connection) {
  for (int64_t last = 0;;) {
    WHITTLE_ASSIGN_OR_RETURN(
        const sql::Rows rows,
        connection.Query(R"(SELECT plain_bytes, packed, build_id FROM summaries
                            WHERE build_id > $1 ORDER BY build_id LIMIT 200)",
                         {last}));
    if (rows.empty()) return absl::OkStatus();
    for (const sql::Row& row : rows) {
      last = row[2].integer;
      // One damaged report must not keep the server from all the others.
      v1::Report report;
      if (!Unpack(row, report).ok() || !sizer::ValidateReport(report).ok())
        continue;
      const int64_t bytes =
          sizer::ShippedBytes(report) - report.stripped_bytes();
      if (bytes == 0) continue;
      WHITTLE_RETURN_IF_ERROR(connection.Execute(
          "UPDATE builds SET model_bytes = $2 WHERE id = $1", {last, bytes}));
    }
  }
}

}  // namespace whittle::server
