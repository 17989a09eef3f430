BEGIN TRANSACTION;
CREATE TABLE "branch_builds" (
           target_id BIGINT NOT NULL,
           branch TEXT NOT NULL,
           commit_time BIGINT NOT NULL,
           build_id BIGINT NOT NULL REFERENCES builds (id),
           tie_order BIGINT NOT NULL DEFAULT 0,
           PRIMARY KEY (build_id, branch));
INSERT INTO "branch_builds" VALUES(1,'main',1700000000000000,1,1798696031079348);
INSERT INTO "branch_builds" VALUES(1,'main',1700003600000000,2,1798696031082436);
CREATE TABLE builds (
           id INTEGER PRIMARY KEY,
           target_id BIGINT NOT NULL REFERENCES targets (id),
           commit_id TEXT NOT NULL,
           parent TEXT NOT NULL,
           branch TEXT NOT NULL,
           subject TEXT NOT NULL,
           commit_time BIGINT NOT NULL,
           create_time BIGINT NOT NULL,
           stripped_bytes BIGINT NOT NULL,
           unstripped_bytes BIGINT NOT NULL,
           compressed_bytes BIGINT NOT NULL,
           baseline_commit TEXT NOT NULL DEFAULT '',
           stripped_growth BIGINT NOT NULL DEFAULT 0,
           unstripped_growth BIGINT NOT NULL DEFAULT 0,
           accept_reason TEXT NOT NULL DEFAULT '',
           accept_author TEXT NOT NULL DEFAULT '',
           accept_time BIGINT NOT NULL DEFAULT 0, pull_request_head TEXT NOT NULL DEFAULT '', tie_order BIGINT NOT NULL DEFAULT 0, model_bytes BIGINT NOT NULL DEFAULT 0, shipped_growth BIGINT NOT NULL DEFAULT 0, shipped_compressed_bytes BIGINT NOT NULL DEFAULT 0, measured BIGINT NOT NULL DEFAULT 0,
           UNIQUE (target_id, commit_id));
INSERT INTO "builds" VALUES(1,1,'c0','','main','',1700000000000000,1798696031079348,1000,3000,0,'',0,0,'','',0,'',1798696031079348,0,0,0,0);
INSERT INTO "builds" VALUES(2,1,'c1','c0','main','',1700003600000000,1798696031082436,1200,3600,0,'c0',200,600,'Needs conv2d','',1798696031084362,'',1798696031082436,0,200,0,0);
CREATE TABLE commits (
           project TEXT NOT NULL,
           commit_id TEXT NOT NULL,
           parent TEXT NOT NULL,
           PRIMARY KEY (project, commit_id));
INSERT INTO "commits" VALUES('shop','c1','c0');
CREATE TABLE schema_versions (version BIGINT PRIMARY KEY);
INSERT INTO "schema_versions" VALUES(1);
INSERT INTO "schema_versions" VALUES(2);
INSERT INTO "schema_versions" VALUES(3);
CREATE TABLE summaries (
           build_id BIGINT PRIMARY KEY REFERENCES builds (id),
           plain_bytes BIGINT NOT NULL,
           packed BLOB NOT NULL);
INSERT INTO "summaries" VALUES(1,57,X'7801E36014E2D2D74F2C28B0CA4DCCCC53E24ACD49D3ADB0308B3733D1E248CE49CC4B5730323478C16EB1433C89978B55AF24B5A244E005BBC40B7600B8DB103A');
INSERT INTO "summaries" VALUES(2,57,X'7801E36014E2D2D74F2C28B0CA4DCCCC53E24ACD49D3ADB0308B3733D1E248CE49CC4B57303234D8C06931412689978B55AF24B5A2446003A7C4064E00B0CB0F75');
CREATE TABLE symbols (
           build_id BIGINT PRIMARY KEY REFERENCES builds (id),
           create_time BIGINT NOT NULL,
           plain_bytes BIGINT NOT NULL,
           packed BLOB NOT NULL);
INSERT INTO "symbols" VALUES(1,1798696031079348,21,X'7801CB12E662C94DCCCC1362D52B49AD289178C1AEF0821D003E4D0651');
INSERT INTO "symbols" VALUES(2,1798696031082436,42,X'7801CB12E662C94DCCCC1362D52B49AD289178C1AEF0823D0B28989C9F5706133CC1A870821100012C0C66');
CREATE TABLE targets (
           id INTEGER PRIMARY KEY,
           project TEXT NOT NULL,
           name TEXT NOT NULL,
           platform TEXT NOT NULL,
           UNIQUE (project, name, platform));
INSERT INTO "targets" VALUES(1,'shop','//app:main','elf-x86_64');
CREATE INDEX commits_by_parent ON commits (project, parent, commit_id);
CREATE INDEX builds_by_growth ON builds (target_id, stripped_growth, id)
           WHERE stripped_growth > 0;
CREATE INDEX symbols_by_age ON symbols (create_time);
CREATE INDEX builds_by_pull_request
           ON builds (target_id, pull_request_head, id)
           WHERE pull_request_head <> '';
CREATE INDEX builds_by_baseline
           ON builds (baseline_commit, target_id, commit_time);
CREATE INDEX builds_by_time
           ON builds (target_id, commit_time, tie_order, id);
CREATE INDEX branch_builds_by_time ON branch_builds
           (target_id, branch, commit_time, tie_order, build_id);
CREATE INDEX builds_by_shipped_growth
           ON builds (target_id, shipped_growth, id) WHERE shipped_growth > 0;
COMMIT;
