#ifndef WHITTLE_SERVER_STORE_SCHEMA_H_
#define WHITTLE_SERVER_STORE_SCHEMA_H_

#include <vector>

#include "server/sql/database.h"

namespace whittle::server {

// Element N makes version N + 1. Databases outlive releases, so add a migration
// and never change one. Times are microseconds since 1970.
inline std::vector<sql::Migration> Migrations() {
  return {{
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
  }};
}

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_STORE_SCHEMA_H_
