#include "server/store/store.h"

#include <type_traits>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "server/common/timestamps.h"
#include "server/store/build_queries.h"
#include "server/store/lineage.h"
#include "server/store/packed_reports.h"
#include "server/store/pull_requests.h"
#include "server/store/schema.h"
#include "sizer/report.h"
#include "util/status_macros.h"

namespace whittle::server {
namespace {

// Database::Read or Write, for work that has a result.
template <auto kMethod, typename Work>
auto Run(sql::Database& database, absl::Time deadline, const Work& work) {
  std::invoke_result_t<Work, sql::Connection&> result;
  const absl::Status status =
      (database.*kMethod)(deadline, [&](sql::Connection& connection) {
        result = work(connection);
        return result.status();
      });
  if (!status.ok()) result = status;
  return result;
}
constexpr auto kRead = &sql::Database::Read;
constexpr auto kWrite = &sql::Database::Write;

// Also locks the target's row, so that replicas record its builds in turn.
absl::StatusOr<StoredTarget> InsertTarget(sql::Connection& connection,
                                          const v1::Target& target) {
  WHITTLE_ASSIGN_OR_RETURN(
      const sql::Rows rows,
      connection.Query(
          R"(INSERT INTO targets (project, name, platform) VALUES ($1, $2, $3)
             ON CONFLICT (project, name, platform)
             DO UPDATE SET platform = excluded.platform RETURNING id)",
          {target.project(), target.name(), target.platform()}));
  return StoredTarget{rows[0][0].integer, target};
}

absl::Status InsertBuild(sql::Connection& connection, int64_t target_id,
                         const v1::RecordReportRequest& request,
                         const PackedHalf& summary, const PackedHalf& symbols) {
  const int64_t now = absl::ToUnixMicros(absl::Now());
  const v1::Report& report = request.report();
  WHITTLE_ASSIGN_OR_RETURN(
      const sql::Rows rows,
      connection.Query(
          R"(INSERT INTO builds (target_id, commit_id, parent, branch, subject,
               commit_time, create_time, stripped_bytes, unstripped_bytes,
               compressed_bytes, pull_request_head, tie_order, model_bytes,
               shipped_compressed_bytes, measured)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $7, $12, $13,
               $14)
             RETURNING id)",
          {target_id, request.commit(), request.parent(), request.branch(),
           request.subject(),
           request.has_commit_time() ? ToMicros(request.commit_time()) : now,
           now, report.stripped_bytes(), report.unstripped_bytes(),
           report.compressed_bytes(), request.pull_request_head(),
           sizer::ShippedBytes(report) - report.stripped_bytes(),
           report.shipped_compressed_bytes(), int64_t{report.subject()}}));
  const int64_t id = rows[0][0].integer;
  WHITTLE_RETURN_IF_ERROR(connection.Execute(
      "INSERT INTO summaries VALUES ($1, $2, $3)",
      {id, summary.plain_bytes, sql::Bytes{summary.packed}}));
  WHITTLE_RETURN_IF_ERROR(connection.Execute(
      "INSERT INTO symbols VALUES ($1, $2, $3, $4)",
      {id, now, symbols.plain_bytes, sql::Bytes{symbols.packed}}));

  std::vector<std::string> ancestors(request.older_ancestors().begin(),
                                     request.older_ancestors().end());
  if (!request.parent().empty())
    ancestors.insert(ancestors.begin(), request.parent());
  return Lineage(connection, request.target().project(), target_id)
      .Link(request.commit(), ancestors);
}

absl::Status CheckSameSizes(const v1::Build& build, const v1::Report& report) {
  if (build.stripped_bytes() == report.stripped_bytes() &&
      build.unstripped_bytes() == report.unstripped_bytes()) {
    if (build.shipped_bytes() == sizer::ShippedBytes(report))
      return absl::OkStatus();
    return absl::AlreadyExistsError(
        absl::StrCat("'", build.target().name(), "' is already recorded at ",
                     build.commit(), " with ", build.shipped_bytes(),
                     " bytes shipped, not ", sizer::ShippedBytes(report),
                     "; commit the change to its models, or give each set of "
                     "them its own target"));
  }
  return absl::AlreadyExistsError(absl::StrCat(
      "'", build.target().name(), "' is already recorded at ", build.commit(),
      " with ", build.stripped_bytes(), " bytes stripped and ",
      build.unstripped_bytes(), " unstripped, not ", report.stripped_bytes(),
      " and ", report.unstripped_bytes(),
      "; commit the change, or give each configuration its own platform"));
}

}  // namespace

absl::StatusOr<Store> Store::Open(const std::string& location) {
  WHITTLE_ASSIGN_OR_RETURN(std::unique_ptr<sql::Database> database,
                           sql::Database::Open(location, Migrations()));
  return Store(std::move(database));
}

absl::StatusOr<v1::RecordReportResponse> Store::Record(
    v1::RecordReportRequest request, absl::Time deadline) {
  // Compressing is slow, so it comes before the transaction.
  std::string plain =
      TakeSymbols(*request.mutable_report()).SerializeAsString();
  WHITTLE_ASSIGN_OR_RETURN(const PackedHalf symbols,
                           Pack(std::exchange(plain, {})));
  WHITTLE_ASSIGN_OR_RETURN(const PackedHalf summary,
                           Pack(request.report().SerializeAsString()));

  const auto record = [&](sql::Connection& connection)
      -> absl::StatusOr<v1::RecordReportResponse> {
    WHITTLE_ASSIGN_OR_RETURN(const StoredTarget target,
                             InsertTarget(connection, request.target()));
    WHITTLE_ASSIGN_OR_RETURN(
        std::optional<StoredBuild> stored,
        BuildAt(connection, target.target, request.commit()));
    v1::RecordReportResponse response;
    if (stored.has_value()) {
      WHITTLE_RETURN_IF_ERROR(CheckSameSizes(stored->build, request.report()));
    } else {
      WHITTLE_RETURN_IF_ERROR(
          InsertBuild(connection, target.id, request, summary, symbols));
      WHITTLE_ASSIGN_OR_RETURN(
          stored, BuildAt(connection, target.target, request.commit()));
      response.set_created(true);
    }
    if (!request.branch().empty()) {
      WHITTLE_RETURN_IF_ERROR(connection.Execute(
          R"(INSERT INTO branch_builds
             SELECT target_id, $2, commit_time, id, tie_order FROM builds
             WHERE id = $1 ON CONFLICT DO NOTHING)",
          {stored->id, request.branch()}));
    }
    *response.mutable_build() = std::move(stored->build);
    return response;
  };
  return Run<kWrite>(*database_, deadline, record);
}

absl::StatusOr<v1::Build> Store::Accept(const v1::AcceptGrowthRequest& request,
                                        absl::Time deadline) {
  const auto accept =
      [&](sql::Connection& connection) -> absl::StatusOr<v1::Build> {
    WHITTLE_ASSIGN_OR_RETURN(StoredBuild stored,
                             FindBuildOrMerge(connection, request.key()));
    WHITTLE_RETURN_IF_ERROR(connection.Execute(
        R"(UPDATE builds
           SET accept_reason = $2, accept_author = $3, accept_time = $4
           WHERE id = $1 AND (accept_reason <> $2 OR accept_author <> $3))",
        {stored.id, request.reason(), request.author(),
         absl::ToUnixMicros(absl::Now())}));
    v1::BuildKey key = request.key();
    key.set_commit(stored.build.commit());
    WHITTLE_ASSIGN_OR_RETURN(stored, FindBuild(connection, key));
    return std::move(stored.build);
  };
  return Run<kWrite>(*database_, deadline, accept);
}

absl::StatusOr<int> Store::DropSymbols(absl::Time cutoff, absl::Time deadline) {
  const auto drop = [&](sql::Connection& connection) {
    return connection.Query(
        R"(DELETE FROM symbols WHERE build_id IN (
             SELECT s.build_id FROM symbols s JOIN builds b ON b.id = s.build_id
             WHERE s.create_time < $1 AND b.id <> (
               SELECT id FROM builds WHERE target_id = b.target_id
               ORDER BY commit_time DESC, tie_order DESC, id DESC LIMIT 1)
             ORDER BY s.create_time LIMIT 100)
           RETURNING build_id)",
        {absl::ToUnixMicros(cutoff)});
  };
  WHITTLE_ASSIGN_OR_RETURN(const sql::Rows dropped,
                           Run<kWrite>(*database_, deadline, drop));
  return dropped.size();
}

absl::StatusOr<StoredBuild> Store::Find(const v1::BuildKey& key,
                                        absl::Time deadline) {
  return Run<kRead>(*database_, deadline, [&](sql::Connection& connection) {
    return FindBuild(connection, key);
  });
}

absl::StatusOr<std::optional<StoredBuild>> Store::FindBaseline(
    const v1::Target& target, const std::string& commit,
    const v1::CheckBuildRequest& request, absl::Time deadline) {
  const std::vector<std::string> ancestors(request.ancestors().begin(),
                                           request.ancestors().end());
  const auto find = [&](sql::Connection& connection)
      -> absl::StatusOr<std::optional<StoredBuild>> {
    const absl::StatusOr<StoredTarget> stored = FindTarget(connection, target);
    if (absl::IsNotFound(stored.status())) return std::nullopt;
    WHITTLE_RETURN_IF_ERROR(stored.status());
    WHITTLE_ASSIGN_OR_RETURN(
        const std::string baseline,
        Lineage(connection, target.project(), stored->id)
            .FindBaseline(commit, ancestors, request.baseline_branch()));
    return BuildAt(connection, stored->target, baseline);
  };
  return Run<kRead>(*database_, deadline, find);
}

absl::StatusOr<std::vector<AcceptedGrowth>> Store::FindAcceptedGrowth(
    const v1::Target& target, const std::string& head,
    const std::string& base_branch, absl::Time deadline) {
  return Run<kRead>(*database_, deadline, [&](sql::Connection& connection) {
    return AcceptedGrowthOf(connection, target, head, base_branch);
  });
}

absl::StatusOr<StoredReport> Store::Load(const StoredBuild& build,
                                         bool with_symbols,
                                         absl::Time deadline) {
  const auto select = [&](std::string_view statement) {
    return Run<kRead>(*database_, deadline, [&](sql::Connection& connection) {
      return connection.Query(statement, {build.id});
    });
  };
  StoredReport stored;
  WHITTLE_ASSIGN_OR_RETURN(
      sql::Rows rows,
      select("SELECT plain_bytes, packed FROM summaries WHERE build_id = $1"));
  if (rows.empty()) return absl::DataLossError("the stored report is missing");
  WHITTLE_RETURN_IF_ERROR(Unpack(rows[0], stored.report));
  if (!with_symbols) return stored;
  WHITTLE_ASSIGN_OR_RETURN(
      rows,
      select("SELECT plain_bytes, packed FROM symbols WHERE build_id = $1"));
  stored.symbols_expired = rows.empty();
  if (!rows.empty()) WHITTLE_RETURN_IF_ERROR(Unpack(rows[0], stored.report));
  return stored;
}

absl::StatusOr<v1::ListTargetsResponse> Store::ListTargets(
    const v1::ListTargetsRequest& request, absl::Time deadline) {
  return Run<kRead>(*database_, deadline, [&](sql::Connection& connection) {
    return PageOfTargets(connection, request);
  });
}

absl::StatusOr<v1::ListBuildsResponse> Store::ListBuilds(
    const v1::ListBuildsRequest& request, absl::Time deadline) {
  return Run<kRead>(*database_, deadline, [&](sql::Connection& connection) {
    return PageOfBuilds(connection, request);
  });
}

absl::Status Store::Ping(absl::Time deadline) {
  return database_->Read(deadline, [](sql::Connection& connection) {
    return connection.Execute("SELECT id FROM targets LIMIT 1");
  });
}

}  // namespace whittle::server
