#include <sqlite3.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "server/sql/connection.h"
#include "util/status_macros.h"

namespace whittle::server::sql {
namespace {

// Device and inode, or zeros if there is no such file.
using FileIdentity = std::pair<dev_t, ino_t>;

FileIdentity IdentityOf(const char* path) {
  struct stat file{};
  if (stat(path, &file) != 0) return {};
  return {file.st_dev, file.st_ino};
}

absl::Status FileLost() {
  return absl::UnavailableError(
      "the database file was removed or replaced; put it back, or put an empty "
      "file in its place to start afresh");
}

class SqliteConnection final : public Connection {
 public:
  ~SqliteConnection() override {
    for (const auto& [text, statement] : prepared_) sqlite3_finalize(statement);
    sqlite3_close(database_);
  }

  absl::Status Open(const std::string& path, bool create) {
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX |
                      (create ? SQLITE_OPEN_CREATE : 0);
    if (sqlite3_open_v2(path.c_str(), &database_, flags, nullptr) != SQLITE_OK)
      return LastError();
    // Otherwise a statement is planned again whenever its LIMIT is bound.
    sqlite3_db_config(database_, SQLITE_DBCONFIG_ENABLE_QPSG, 1, nullptr);
    sqlite3_busy_handler(database_, WaitWhileBusy, this);
    constexpr int kStepsBetweenChecks = 10000;
    sqlite3_progress_handler(database_, kStepsBetweenChecks, IsLate, this);
    // FULL: a commit is on the disk before it is acknowledged. The last
    // statement opens the log, so that its identity is known.
    for (const char* statement :
         {"PRAGMA journal_mode = WAL", "PRAGMA synchronous = FULL",
          "PRAGMA foreign_keys = ON", "PRAGMA journal_size_limit = 67108864",
          "PRAGMA schema_version"}) {
      WHITTLE_RETURN_IF_ERROR(Execute(statement));
    }
    opened_files_ = FilesNow();
    return absl::OkStatus();
  }

  Dialect dialect() const override { return Dialect::kSqlite; }

  absl::StatusOr<Rows> Query(std::string_view text,
                             Parameters parameters) override {
    WHITTLE_ASSIGN_OR_RETURN(sqlite3_stmt* const statement, Prepare(text));
    absl::StatusOr<Rows> rows = Run(statement, parameters);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return rows;
  }

  // SQLite itself would go on writing to a deleted file.
  absl::Status CheckAttached() override {
    return FilesNow() == opened_files_ ? absl::OkStatus() : FileLost();
  }

  bool IsIdle() const override {
    return sqlite3_get_autocommit(database_) != 0;
  }

 private:
  static int IsLate(void* self) {
    return absl::Now() > static_cast<SqliteConnection*>(self)->deadline();
  }

  static int WaitWhileBusy(void* self, int /*attempts*/) {
    absl::SleepFor(absl::Milliseconds(2));
    return IsLate(self) == 0;
  }

  static int Bind(sqlite3_stmt* statement, int index, const Parameter& value) {
    if (const auto* integer = std::get_if<int64_t>(&value))
      return sqlite3_bind_int64(statement, index, *integer);
    // A null pointer would bind NULL.
    const auto start = [](std::string_view view) {
      return view.empty() ? "" : view.data();
    };
    if (const auto* text = std::get_if<std::string_view>(&value)) {
      return sqlite3_bind_text64(statement, index, start(*text), text->size(),
                                 SQLITE_STATIC, SQLITE_UTF8);
    }
    const std::string_view bytes = std::get<Bytes>(value).data;
    return sqlite3_bind_blob64(statement, index, start(bytes), bytes.size(),
                               SQLITE_STATIC);
  }

  static Row ReadRow(sqlite3_stmt* statement) {
    Row row(sqlite3_column_count(statement));
    int column = 0;
    for (Cell& cell : row) {
      if (sqlite3_column_type(statement, column) == SQLITE_INTEGER) {
        cell.integer = sqlite3_column_int64(statement, column);
      } else if (const void* bytes = sqlite3_column_blob(statement, column)) {
        cell.text.assign(static_cast<const char*>(bytes),
                         sqlite3_column_bytes(statement, column));
      }
      ++column;
    }
    return row;
  }

  absl::StatusOr<sqlite3_stmt*> Prepare(std::string_view text) {
    if (const auto found = prepared_.find(text); found != prepared_.end())
      return found->second;
    std::string numbered(text);
    std::replace(numbered.begin(), numbered.end(), '$', '?');
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v3(database_, numbered.c_str(), -1,
                           SQLITE_PREPARE_PERSISTENT, &statement,
                           nullptr) != SQLITE_OK) {
      return LastError();
    }
    prepared_.emplace(text, statement);
    return statement;
  }

  absl::StatusOr<Rows> Run(sqlite3_stmt* statement, Parameters parameters) {
    int index = 0;
    for (const Parameter& value : parameters) {
      if (Bind(statement, ++index, value) != SQLITE_OK) return LastError();
    }
    Rows rows;
    while (true) {
      const int result = sqlite3_step(statement);
      if (result == SQLITE_DONE) return rows;
      if (result != SQLITE_ROW) return LastError();
      rows.push_back(ReadRow(statement));
    }
  }

  std::pair<FileIdentity, FileIdentity> FilesNow() const {
    const sqlite3_filename name = sqlite3_db_filename(database_, "main");
    return {IdentityOf(name), IdentityOf(sqlite3_filename_wal(name))};
  }

  absl::Status LastError() const {
    const std::string message =
        absl::StrCat("SQLite: ", sqlite3_errmsg(database_));
    const int cause = sqlite3_system_errno(database_);
    const auto full = [&] {
      return absl::ResourceExhaustedError(
          absl::StrCat("the database has no room (", message,
                       "); free some space on the server's disk"));
    };
    switch (sqlite3_errcode(database_)) {
      case SQLITE_FULL:
        return full();
      case SQLITE_IOERR:
      case SQLITE_CANTOPEN:
        if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG) return full();
        return absl::UnavailableError(
            absl::StrCat(message, ": ", std::strerror(cause)));
      case SQLITE_BUSY:
        if (absl::Now() > deadline())
          return absl::DeadlineExceededError(
              "the database was busy until the deadline");
        [[fallthrough]];
      case SQLITE_LOCKED:
      case SQLITE_PROTOCOL:
      case SQLITE_READONLY:
        return absl::UnavailableError(message);
      case SQLITE_INTERRUPT:
        return absl::DeadlineExceededError("the query passed its deadline");
      case SQLITE_CORRUPT:
      case SQLITE_NOTADB:
        return absl::DataLossError(message);
      default:
        return absl::InternalError(message);
    }
  }

  sqlite3* database_ = nullptr;
  std::map<std::string, sqlite3_stmt*, std::less<>> prepared_;
  std::pair<FileIdentity, FileIdentity> opened_files_;
};

// Opens connections, and remembers which file they were to.
class SqliteFile {
 public:
  explicit SqliteFile(std::string path) : path_(std::move(path)) {}

  absl::StatusOr<std::unique_ptr<Connection>> Connect(absl::Time deadline) {
    const FileIdentity known = known_identity();
    const bool first = known == FileIdentity();
    if (!first) WHITTLE_RETURN_IF_ERROR(CheckReplacement(known));
    auto connection = std::make_unique<SqliteConnection>();
    connection->set_deadline(deadline);
    WHITTLE_RETURN_IF_ERROR(connection->Open(path_, /*create=*/first));
    const std::lock_guard lock(mutex_);
    identity_ = IdentityOf(path_.c_str());
    return connection;
  }

 private:
  FileIdentity known_identity() {
    const std::lock_guard lock(mutex_);
    return identity_;
  }

  // SQLite would apply the old file's log to the new one, and damage it.
  absl::Status CheckReplacement(const FileIdentity& known) const {
    const FileIdentity now = IdentityOf(path_.c_str());
    if (now == FileIdentity()) return FileLost();
    if (now == known || IsEmpty(path_) || IsEmpty(path_ + "-wal"))
      return absl::OkStatus();
    return absl::UnavailableError(
        "the database file was replaced, and the old one's log is beside it; "
        "if the new one is a backup, delete the -wal and -shm files");
  }

  static bool IsEmpty(const std::string& path) {
    struct stat file{};
    return stat(path.c_str(), &file) != 0 || file.st_size == 0;
  }

  std::string path_;
  std::mutex mutex_;
  FileIdentity identity_;
};

}  // namespace

Connector SqliteConnector(std::string path) {
  // SQLite gives "", ":memory:" and "file:" meanings of its own.
  if (!path.starts_with('/')) path.insert(0, "./");
  return [file = std::make_shared<SqliteFile>(std::move(path))](
             absl::Time deadline) { return file->Connect(deadline); };
}

}  // namespace whittle::server::sql
