// Migrations that no release has yet. tests/server covers the rest, on both
// databases.

#include "server/sql/database.h"

#include <limits>

#include "absl/time/clock.h"
#include "gtest/gtest.h"

namespace whittle::server::sql {
namespace {

Migration CreateTable() {
  return {"CREATE TABLE pets (id {ID}, name {TEXT})",
          "INSERT INTO pets (name) VALUES ('rex')"};
}

Migration AddColumn() {
  return {"ALTER TABLE pets ADD COLUMN legs BIGINT DEFAULT 4"};
}

std::string Path() {
  return testing::TempDir() +
         testing::UnitTest::GetInstance()->current_test_info()->name();
}

absl::Time Soon() { return absl::Now() + absl::Minutes(1); }

absl::StatusOr<Rows> Select(Database& database, std::string_view statement,
                            Parameters parameters = {}) {
  absl::StatusOr<Rows> rows;
  const absl::Status status = database.Read(Soon(), [&](Connection& session) {
    rows = session.Query(statement, parameters);
    return rows.status();
  });
  return status.ok() ? rows : status;
}

TEST(DatabaseTest, AppliesOnlyTheMissingMigrations) {
  ASSERT_TRUE(Database::Open(Path(), {CreateTable()}).ok());
  const auto database = Database::Open(Path(), {CreateTable(), AddColumn()});
  const Rows rows = Select(**database, "SELECT name, legs FROM pets").value();
  ASSERT_EQ(rows.size(), 1U);
  EXPECT_EQ(rows[0][0].text, "rex");
  EXPECT_EQ(rows[0][1].integer, 4);
}

TEST(DatabaseTest, AFailedMigrationChangesNothing) {
  ASSERT_TRUE(Database::Open(Path(), {CreateTable()}).ok());
  EXPECT_FALSE(
      Database::Open(Path(), {CreateTable(), AddColumn(), {"nonsense"}}).ok());
  const auto database = Database::Open(Path(), {CreateTable()});
  ASSERT_TRUE(database.ok()) << database.status();
  EXPECT_FALSE(Select(**database, "SELECT legs FROM pets").ok());
}

TEST(DatabaseTest, AFailedWriteIsRolledBack) {
  const auto database = Database::Open(Path(), {CreateTable()});
  EXPECT_TRUE(
      absl::IsAborted((*database)->Write(Soon(), [](Connection& session) {
        EXPECT_TRUE(session.Execute("DELETE FROM pets").ok());
        return absl::AbortedError("changed my mind");
      })));
  EXPECT_EQ(Select(**database, "SELECT name FROM pets")->size(), 1U);
}

TEST(DatabaseTest, ValuesComeBackAsTheyWent) {
  const auto database = Database::Open(Path(), {CreateTable()});
  constexpr int64_t kLeast = std::numeric_limits<int64_t>::min();
  const std::string bytes("\0\xFF$1", 4);
  const Row row = Select(**database, "SELECT $3, $2, $1, $4 IS NULL",
                         {kLeast, "'; --", Bytes{bytes}, std::string_view()})
                      .value()[0];
  EXPECT_EQ(row[0].text, bytes);
  EXPECT_EQ(row[1].text, "'; --");
  EXPECT_EQ(row[2].integer, kLeast);
  EXPECT_EQ(row[3].integer, 0);
}

TEST(DatabaseTest, AnEndlessQueryStopsAtTheDeadline) {
  const auto database = Database::Open(Path(), {CreateTable()});
  EXPECT_TRUE(absl::IsDeadlineExceeded((*database)->Read(
      absl::Now() + absl::Milliseconds(20), [](Connection& session) {
        return session.Execute(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
            "SELECT MAX(i) FROM n");
      })));
  EXPECT_TRUE(Select(**database, "SELECT name FROM pets").ok());
}

}  // namespace
}  // namespace whittle::server::sql
