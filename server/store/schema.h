#ifndef WHITTLE_SERVER_STORE_SCHEMA_H_
#define WHITTLE_SERVER_STORE_SCHEMA_H_

#include <vector>

#include "server/sql/database.h"
#include "server/store/packed_reports.h"

namespace whittle::server {

// Element N makes version N + 1. Databases outlive releases, so add a migration
// and never change one. Times are microseconds since 1970.
inline std::vector<sql::Migration> Migrations() {
  const sql::Migration first = {
      R"(CREATE TABLE targets (
           id {ID},
           project {TEXT} NOT NULL,
           name {TEXT} NOT NULL,
           platform {TEXT} NOT NULL,
           UNIQUE (project, name, platform)))",

      // First parents. All of a project's targets share what each push tells.
      R"(CREATE TABLE commits (
           project {TEXT} NOT NULL,
           commit_id {TEXT} NOT NULL,
           parent {TEXT} NOT NULL,
           PRIMARY KEY (project, commit_id)))",
      "CREATE INDEX commits_by_parent ON commits (project, parent, commit_id)",

      // Growth over the baseline is stored, so that a page of history is one
      // scan.
      R"(CREATE TABLE builds (
           id {ID},
           target_id BIGINT NOT NULL REFERENCES targets (id),
           commit_id {TEXT} NOT NULL,
           parent {TEXT} NOT NULL,
           branch {TEXT} NOT NULL,
           subject {TEXT} NOT NULL,
           commit_time BIGINT NOT NULL,
           create_time BIGINT NOT NULL,
           stripped_bytes BIGINT NOT NULL,
           unstripped_bytes BIGINT NOT NULL,
           compressed_bytes BIGINT NOT NULL,
           baseline_commit {TEXT} NOT NULL DEFAULT '',
           stripped_growth BIGINT NOT NULL DEFAULT 0,
           unstripped_growth BIGINT NOT NULL DEFAULT 0,
           accept_reason {TEXT} NOT NULL DEFAULT '',
           accept_author {TEXT} NOT NULL DEFAULT '',
           accept_time BIGINT NOT NULL DEFAULT 0,
           UNIQUE (target_id, commit_id)))",
      "CREATE INDEX builds_by_time ON builds (target_id, commit_time, id)",
      R"(CREATE INDEX builds_by_growth ON builds (target_id, stripped_growth, id)
           WHERE stripped_growth > 0)",

      R"(CREATE TABLE branch_builds (
           target_id BIGINT NOT NULL,
           branch {TEXT} NOT NULL,
           commit_time BIGINT NOT NULL,
           build_id BIGINT NOT NULL REFERENCES builds (id),
           PRIMARY KEY (target_id, branch, commit_time, build_id)))",

      // A whittle.v1.Report in two halves, each compressed with zlib. Retention
      // deletes the second.
      R"(CREATE TABLE summaries (
           build_id BIGINT PRIMARY KEY REFERENCES builds (id),
           plain_bytes BIGINT NOT NULL,
           packed {BYTES} NOT NULL))",
      R"(CREATE TABLE symbols (
           build_id BIGINT PRIMARY KEY REFERENCES builds (id),
           create_time BIGINT NOT NULL,
           plain_bytes BIGINT NOT NULL,
           packed {BYTES} NOT NULL))",
      "CREATE INDEX symbols_by_age ON symbols (create_time)",
  };

  const sql::Migration second = {
      R"(ALTER TABLE builds
           ADD COLUMN pull_request_head {TEXT} NOT NULL DEFAULT '')",
      R"(CREATE INDEX builds_by_pull_request
           ON builds (target_id, pull_request_head, id)
           WHERE pull_request_head <> '')",

      // Orders the builds of one commit_time. It starts as the time of
      // recording, and is raised to stay above that of a baseline with the same
      // commit_time.
      "ALTER TABLE builds ADD COLUMN tie_order BIGINT NOT NULL DEFAULT 0",
      R"(CREATE INDEX builds_by_baseline
           ON builds (baseline_commit, target_id, commit_time))",
      R"(WITH RECURSIVE tied (id, target_id, commit_id, commit_time, depth) AS (
           SELECT id, target_id, commit_id, commit_time, 0 FROM builds b
           WHERE NOT EXISTS (SELECT 1 FROM builds base
             WHERE base.target_id = b.target_id
               AND base.commit_id = b.baseline_commit
               AND base.commit_time + 0 = b.commit_time)
           UNION ALL
           SELECT b.id, b.target_id, b.commit_id, b.commit_time, t.depth + 1
           FROM tied t CROSS JOIN builds b
           WHERE b.target_id = t.target_id AND b.baseline_commit = t.commit_id
             AND b.commit_time = t.commit_time)
         UPDATE builds SET tie_order = tied.depth FROM tied
         WHERE builds.id = tied.id AND tied.depth > 0)",
      "DROP INDEX builds_by_time",
      R"(CREATE INDEX builds_by_time
           ON builds (target_id, commit_time, tie_order, id))",

      R"(CREATE TABLE branch_builds_2 (
           target_id BIGINT NOT NULL,
           branch {TEXT} NOT NULL,
           commit_time BIGINT NOT NULL,
           build_id BIGINT NOT NULL REFERENCES builds (id),
           tie_order BIGINT NOT NULL DEFAULT 0,
           PRIMARY KEY (build_id, branch)))",
      R"(INSERT INTO branch_builds_2
         SELECT o.target_id, o.branch, o.commit_time, o.build_id, b.tie_order
         FROM branch_builds o JOIN builds b ON b.id = o.build_id)",
      "DROP TABLE branch_builds",
      "ALTER TABLE branch_builds_2 RENAME TO branch_builds",
      R"(CREATE INDEX branch_builds_by_time ON branch_builds
           (target_id, branch, commit_time, tie_order, build_id))",
  };

  const sql::Migration third = {
      // The shipped size is stripped_bytes + model_bytes, so a row that a
      // replica of the last release still adds has a sound one.
      "ALTER TABLE builds ADD COLUMN model_bytes BIGINT NOT NULL DEFAULT 0",
      "ALTER TABLE builds ADD COLUMN shipped_growth BIGINT NOT NULL DEFAULT 0",
      R"(ALTER TABLE builds
           ADD COLUMN shipped_compressed_bytes BIGINT NOT NULL DEFAULT 0)",
      // A whittle.v1.Subject.
      "ALTER TABLE builds ADD COLUMN measured BIGINT NOT NULL DEFAULT 0",
      CopyModelBytesToBuilds,
      R"(UPDATE builds SET shipped_growth =
           builds.stripped_growth + builds.model_bytes - base.model_bytes
         FROM builds AS base
         WHERE base.target_id = builds.target_id
           AND base.commit_id = builds.baseline_commit)",
      R"(UPDATE builds SET shipped_compressed_bytes = compressed_bytes
         WHERE model_bytes = 0)",
      R"(CREATE INDEX builds_by_shipped_growth
           ON builds (target_id, shipped_growth, id) WHERE shipped_growth > 0)",
  };
  return {first, second, third};
}

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_STORE_SCHEMA_H_
