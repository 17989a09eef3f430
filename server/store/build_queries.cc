#include "server/store/build_queries.h"

#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "server/common/commit_names.h"
#include "server/common/timestamps.h"
#include "sizer/diff.h"
#include "util/status_macros.h"

namespace whittle::server {
namespace {

constexpr std::string_view kSelectBuilds =
    R"(SELECT b.id, b.commit_id, b.parent, b.branch, b.subject, b.commit_time,
         b.create_time, b.stripped_bytes, b.unstripped_bytes,
         b.compressed_bytes, b.baseline_commit, b.stripped_growth,
         b.unstripped_growth, b.accept_reason, b.accept_author, b.accept_time,
         b.pull_request_head, b.tie_order, b.model_bytes, b.shipped_growth,
         b.shipped_compressed_bytes, b.measured )";

// The columns of kSelectBuilds.
enum Column {
  kId,
  kCommit,
  kParent,
  kBranch,
  kSubject,
  kCommitTime,
  kCreateTime,
  kStripped,
  kUnstripped,
  kCompressed,
  kBaseline,
  kStrippedGrowth,
  kUnstrippedGrowth,
  kAcceptReason,
  kAcceptAuthor,
  kAcceptTime,
  kPullRequestHead,
  kTieOrder,
  kModelBytes,
  kShippedGrowth,
  kShippedCompressed,
  kMeasured,
};

void ReadBuild(sql::Row row, const v1::Target& target, v1::Build& build) {
  *build.mutable_target() = target;
  build.set_commit(std::move(row[kCommit].text));
  build.set_parent(std::move(row[kParent].text));
  build.set_branch(std::move(row[kBranch].text));
  build.set_subject(std::move(row[kSubject].text));
  build.set_pull_request_head(std::move(row[kPullRequestHead].text));
  SetMicros(row[kCommitTime].integer, *build.mutable_commit_time());
  SetMicros(row[kCreateTime].integer, *build.mutable_create_time());
  const int64_t stripped = row[kStripped].integer;
  const int64_t unstripped = row[kUnstripped].integer;
  build.set_stripped_bytes(stripped);
  build.set_unstripped_bytes(unstripped);
  build.set_compressed_bytes(row[kCompressed].integer);
  const int64_t shipped = stripped + row[kModelBytes].integer;
  build.set_shipped_bytes(shipped);
  build.set_shipped_compressed_bytes(row[kShippedCompressed].integer);
  build.set_measured(static_cast<v1::Subject>(row[kMeasured].integer));
  if (!row[kBaseline].text.empty()) {
    *build.mutable_shipped_change() = sizer::MakeChange(
        "shipped", shipped - row[kShippedGrowth].integer, shipped);
    build.set_baseline_commit(std::move(row[kBaseline].text));
    *build.mutable_stripped_change() = sizer::MakeChange(
        "stripped", stripped - row[kStrippedGrowth].integer, stripped);
    *build.mutable_unstripped_change() = sizer::MakeChange(
        "unstripped", unstripped - row[kUnstrippedGrowth].integer, unstripped);
  }
  if (!row[kAcceptReason].text.empty()) {
    v1::Acceptance& acceptance = *build.mutable_acceptance();
    acceptance.set_reason(std::move(row[kAcceptReason].text));
    acceptance.set_author(std::move(row[kAcceptAuthor].text));
    SetMicros(row[kAcceptTime].integer, *acceptance.mutable_create_time());
  }
}

StoredBuild ToStoredBuild(const sql::Row& row, const v1::Target& target) {
  StoredBuild stored{.id = row[kId].integer};
  ReadBuild(row, target, stored.build);
  return stored;
}

// A page token holds the sort key of the last row sent, so a late page costs no
// more than the first, and new rows do not shift it.
template <typename... Fields>
std::string MakeToken(std::string_view kind, const Fields&... fields) {
  return absl::WebSafeBase64Escape(
      absl::StrJoin(std::make_tuple(kind, fields...), "\n"));
}

absl::Status BadToken() {
  return absl::InvalidArgumentError(
      "page_token is not one that this kind of list returned");
}

absl::StatusOr<std::vector<int64_t>> ParseToken(std::string_view token,
                                                std::string_view kind) {
  std::string text;
  if (!absl::WebSafeBase64Unescape(token, &text)) return BadToken();
  const std::vector<std::string_view> fields = absl::StrSplit(text, '\n');
  if (fields.size() < 2 || fields[0] != kind) return BadToken();
  std::vector<int64_t> numbers(fields.size() - 1);
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (!absl::SimpleAtoi(fields[i + 1], &numbers[i])) return BadToken();
  }
  return numbers;
}

struct BuildRange {
  std::string_view branch;
  Column order = kCommitTime;  // Or one of the growths.
  int64_t start_time = 0;
  // Rows sort below commit time, tie order and id, or below growth and id.
  int64_t key = std::numeric_limits<int64_t>::max();
  int64_t tie_order = 0;
  int64_t id = std::numeric_limits<int64_t>::max();
  int64_t limit = 1;
};

// Fills in {TARGET}, the id of the target named by $1, $2 and $3. Looking it up
// in the same statement saves a round trip.
std::string WithTarget(std::string_view statement) {
  return absl::StrReplaceAll(statement, {{"{TARGET}", R"((SELECT id FROM targets
          WHERE project = $1 AND name = $2 AND platform = $3))"}});
}

std::string SelectBuilds(std::string_view clauses) {
  return absl::StrCat(kSelectBuilds, WithTarget(clauses));
}

// The index by growth has every branch's builds, and a short branch's are too
// few of them to be found that way.
absl::StatusOr<bool> IsShortBranch(sql::Connection& connection,
                                   const v1::Target& target,
                                   std::string_view branch) {
  if (branch.empty()) return false;
  WHITTLE_ASSIGN_OR_RETURN(
      const sql::Rows rows,
      connection.Query(
          WithTarget(R"(SELECT 1 FROM branch_builds
                        WHERE target_id = {TARGET} AND branch = $4
                        ORDER BY commit_time LIMIT 1 OFFSET 1000)"),
          {target.project(), target.name(), target.platform(), branch}));
  return rows.empty();
}

absl::StatusOr<sql::Rows> SelectByGrowth(sql::Connection& connection,
                                         const v1::Target& target,
                                         const BuildRange& range) {
  // "+ 0" keeps the planner off a column's index. In a join it leaves one
  // order to consider, and PostgreSQL plans each statement anew.
  static const absl::NoDestructor<std::string> kByIndex(SelectBuilds(
      R"(FROM builds b WHERE b.target_id = {TARGET} AND {GROWTH} > 0
           AND ({GROWTH}, b.id) < ($4, $5) AND b.commit_time + 0 >= $6
           AND ($7 = '' OR (SELECT 1 FROM branch_builds o
             WHERE o.build_id = b.id AND o.branch = $7) = 1)
         ORDER BY {GROWTH} DESC, b.id DESC LIMIT $8)"));
  static const absl::NoDestructor<std::string> kBySorting(SelectBuilds(
      R"(FROM branch_builds o JOIN builds b ON b.id = o.build_id + 0
         WHERE o.target_id = {TARGET} AND o.branch = $7 AND o.commit_time >= $6
           AND {GROWTH} + 0 > 0
           AND ({GROWTH} + 0, b.id) < ($4, $5)
         ORDER BY {GROWTH} DESC, b.id DESC LIMIT $8)"));
  WHITTLE_ASSIGN_OR_RETURN(const bool is_short,
                           IsShortBranch(connection, target, range.branch));
  const std::string& statement = is_short ? *kBySorting : *kByIndex;
  return connection.Query(
      absl::StrReplaceAll(statement, {{"{GROWTH}", range.order == kShippedGrowth
                                                       ? "b.shipped_growth"
                                                       : "b.stripped_growth"}}),
      {target.project(), target.name(), target.platform(), range.key, range.id,
       range.start_time, range.branch, range.limit});
}

absl::StatusOr<sql::Rows> SelectRange(sql::Connection& connection,
                                      const v1::Target& target,
                                      const BuildRange& range) {
  if (range.order != kCommitTime)
    return SelectByGrowth(connection, target, range);
  static const absl::NoDestructor<std::string> kAllBranches(SelectBuilds(
      R"(FROM builds b WHERE b.target_id = {TARGET} AND $7 = ''
           AND (b.commit_time, b.tie_order, b.id) < ($4, $9, $5)
           AND b.commit_time >= $6
         ORDER BY b.commit_time DESC, b.tie_order DESC, b.id DESC LIMIT $8)"));
  static const absl::NoDestructor<std::string> kOneBranch(SelectBuilds(
      R"(FROM branch_builds o JOIN builds b ON b.id = o.build_id + 0
         WHERE o.target_id = {TARGET} AND o.branch = $7
           AND (o.commit_time, o.tie_order, o.build_id) < ($4, $9, $5)
           AND o.commit_time >= $6
         ORDER BY o.commit_time DESC, o.tie_order DESC, o.build_id DESC
         LIMIT $8)"));
  return connection.Query(
      range.branch.empty() ? *kAllBranches : *kOneBranch,
      {target.project(), target.name(), target.platform(), range.key, range.id,
       range.start_time, range.branch, range.limit, range.tie_order});
}

// The builds whose commits start with `prefix`: none, one, or two of many.
absl::StatusOr<sql::Rows> SelectByPrefix(sql::Connection& connection,
                                         const v1::Target& target,
                                         const std::string& prefix) {
  return connection.Query(
      SelectBuilds(R"(FROM builds b WHERE target_id = {TARGET}
                        AND commit_id > $4 AND commit_id < $5
                      ORDER BY commit_id LIMIT 2)"),
      {target.project(), target.name(), target.platform(), prefix,
       prefix + "g"});
}

std::string JoinColumn(const sql::Rows& rows, int column) {
  return absl::StrJoin(rows, ", ", [&](std::string* out, const sql::Row& row) {
    absl::StrAppend(out, "'", row[column].text, "'");
  });
}

absl::Status UnknownTarget(sql::Connection& connection,
                           const v1::Target& target) {
  WHITTLE_ASSIGN_OR_RETURN(
      const sql::Rows names,
      connection.Query(R"(SELECT DISTINCT name FROM targets WHERE project = $1
                          ORDER BY name LIMIT 5)",
                       {target.project()}));
  if (names.empty()) {
    return absl::NotFoundError(absl::StrCat(
        "nothing is recorded for the project '", target.project(), "'"));
  }
  return absl::NotFoundError(absl::StrCat(
      "the project '", target.project(), "' has no target '", target.name(),
      "'; it has, for example, ", JoinColumn(names, 0)));
}

absl::StatusOr<v1::Target> WithPlatform(sql::Connection& connection,
                                        const v1::Target& target) {
  if (!target.platform().empty()) return target;
  WHITTLE_ASSIGN_OR_RETURN(StoredTarget stored, FindTarget(connection, target));
  return std::move(stored.target);
}

}  // namespace

absl::StatusOr<StoredTarget> FindTarget(sql::Connection& connection,
                                        const v1::Target& target) {
  WHITTLE_ASSIGN_OR_RETURN(const sql::Rows rows,
                           connection.Query(R"(SELECT id, platform FROM targets
                          WHERE project = $1 AND name = $2 ORDER BY platform)",
                                            {target.project(), target.name()}));
  if (rows.empty()) return UnknownTarget(connection, target);
  const bool any = target.platform().empty();
  for (const sql::Row& row : rows) {
    if (any ? rows.size() == 1 : row[1].text == target.platform()) {
      StoredTarget stored{.id = row[0].integer, .target = target};
      stored.target.set_platform(row[1].text);
      return stored;
    }
  }
  return absl::Status(
      any ? absl::StatusCode::kInvalidArgument : absl::StatusCode::kNotFound,
      absl::StrCat("name one of the platforms that '", target.name(),
                   "' is recorded for: ", JoinColumn(rows, 1)));
}

absl::StatusOr<std::optional<StoredBuild>> BuildAt(sql::Connection& connection,
                                                   const v1::Target& target,
                                                   const std::string& commit) {
  static const absl::NoDestructor<std::string> kAtCommit(SelectBuilds(
      "FROM builds b WHERE target_id = {TARGET} AND commit_id = $4"));
  WHITTLE_ASSIGN_OR_RETURN(
      const sql::Rows rows,
      connection.Query(*kAtCommit, {target.project(), target.name(),
                                    target.platform(), commit}));
  if (rows.empty()) return std::nullopt;
  return ToStoredBuild(rows[0], target);
}

absl::StatusOr<std::vector<StoredBuild>> TrialMerges(
    sql::Connection& connection, const v1::Target& target,
    const std::string& head) {
  WHITTLE_ASSIGN_OR_RETURN(
      const sql::Rows rows,
      connection.Query(
          SelectBuilds(R"(FROM builds b WHERE target_id = {TARGET}
                            AND pull_request_head = $4
                            AND pull_request_head <> ''
                          ORDER BY b.id DESC LIMIT 100)"),
          {target.project(), target.name(), target.platform(), head}));
  std::vector<StoredBuild> merges;
  merges.reserve(rows.size());
  for (const sql::Row& row : rows) merges.push_back(ToStoredBuild(row, target));
  return merges;
}

absl::StatusOr<StoredBuild> FindBuild(sql::Connection& connection,
                                      const v1::BuildKey& key) {
  WHITTLE_ASSIGN_OR_RETURN(const v1::Target target,
                           WithPlatform(connection, key.target()));
  const std::string& commit = key.commit();
  sql::Rows rows;
  if (commit.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(
        rows, SelectRange(connection, target, {.branch = key.branch()}));
  } else {
    WHITTLE_ASSIGN_OR_RETURN(std::optional<StoredBuild> exact,
                             BuildAt(connection, target, commit));
    if (exact.has_value()) return *std::move(exact);
  }
  if (LooksLikeHash(commit)) {
    WHITTLE_ASSIGN_OR_RETURN(rows, SelectByPrefix(connection, target, commit));
  }
  if (rows.size() > 1) {
    return absl::InvalidArgumentError(
        absl::StrCat("several commits start with ", commit, ": ",
                     JoinColumn(rows, kCommit)));
  }
  if (!rows.empty()) return ToStoredBuild(rows[0], target);
  WHITTLE_RETURN_IF_ERROR(FindTarget(connection, target).status());
  return absl::NotFoundError(
      absl::StrCat("'", key.target().name(), "' has no report ",
                   commit.empty() ? "on the branch '" + key.branch()
                                  : "at commit '" + commit,
                   "'; push one first"));
}

absl::StatusOr<v1::ListBuildsResponse> PageOfBuilds(
    sql::Connection& connection, const v1::ListBuildsRequest& request) {
  // One row more than the page shows whether another page follows.
  BuildRange range{
      .branch = request.branch(),
      .order = request.order() == v1::ListBuildsRequest::LARGEST_GROWTH_FIRST
                   ? kStrippedGrowth
               : request.order() ==
                       v1::ListBuildsRequest::LARGEST_SHIPPED_GROWTH_FIRST
                   ? kShippedGrowth
                   : kCommitTime,
      .start_time = ToMicros(request.start_time()),
      .limit = request.page_size() + 1};
  const std::string_view kind = range.order == kStrippedGrowth  ? "growth"
                                : range.order == kShippedGrowth ? "shipped"
                                                                : "time";
  if (!request.page_token().empty()) {
    WHITTLE_ASSIGN_OR_RETURN(const std::vector<int64_t> last,
                             ParseToken(request.page_token(), kind));
    if (last.size() < 2) return BadToken();
    range.key = last[0];
    range.id = last[1];
    // The tokens of schema version 1 end here.
    if (last.size() > 2) range.tie_order = last[2];
  }
  WHITTLE_ASSIGN_OR_RETURN(const v1::Target target,
                           WithPlatform(connection, request.target()));
  WHITTLE_ASSIGN_OR_RETURN(sql::Rows rows,
                           SelectRange(connection, target, range));
  if (rows.empty())
    WHITTLE_RETURN_IF_ERROR(FindTarget(connection, target).status());
  v1::ListBuildsResponse response;
  if (std::ssize(rows) == range.limit) {
    rows.pop_back();
    const sql::Row& last = rows.back();
    response.set_next_page_token(MakeToken(kind, last[range.order].integer,
                                           last[kId].integer,
                                           last[kTieOrder].integer));
  }
  for (sql::Row& row : rows)
    ReadBuild(std::move(row), target, *response.add_builds());
  return response;
}

absl::StatusOr<v1::ListTargetsResponse> PageOfTargets(
    sql::Connection& connection, const v1::ListTargetsRequest& request) {
  sql::Row after = {{.text = request.project()}, {}, {}};
  if (!request.page_token().empty()) {
    WHITTLE_ASSIGN_OR_RETURN(const std::vector<int64_t> last,
                             ParseToken(request.page_token(), "targets"));
    WHITTLE_ASSIGN_OR_RETURN(
        const sql::Rows rows,
        connection.Query(
            "SELECT project, name, platform FROM targets WHERE id = $1",
            {last[0]}));
    if (rows.empty()) return BadToken();
    after = rows[0];
  }
  WHITTLE_ASSIGN_OR_RETURN(
      sql::Rows rows,
      connection.Query(R"(SELECT project, name, platform, id FROM targets
                          WHERE (project, name, platform) > ($1, $2, $3)
                          ORDER BY project, name, platform LIMIT $4)",
                       {after[0].text, after[1].text, after[2].text,
                        int64_t{request.page_size() + 1}}));
  if (!request.project().empty()) {
    std::erase_if(rows, [&](const sql::Row& row) {
      return row[0].text != request.project();
    });
  }
  v1::ListTargetsResponse response;
  if (std::ssize(rows) > request.page_size()) {
    rows.pop_back();
    response.set_next_page_token(MakeToken("targets", rows.back()[3].integer));
  }
  for (const sql::Row& row : rows) {
    v1::Target target;
    target.set_project(row[0].text);
    target.set_name(row[1].text);
    target.set_platform(row[2].text);
    WHITTLE_ASSIGN_OR_RETURN(const sql::Rows newest,
                             SelectRange(connection, target, {}));
    if (!newest.empty())
      ReadBuild(newest[0], target, *response.add_newest_builds());
  }
  return response;
}

}  // namespace whittle::server
