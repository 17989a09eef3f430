#ifndef WHITTLE_SERVER_SQL_DATABASE_H_
#define WHITTLE_SERVER_SQL_DATABASE_H_

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/sql/connection.h"

namespace whittle::server::sql {

// A statement, or a function for what SQL cannot do. In a statement, {ID} is an
// automatic primary key, {TEXT} is text that sorts by its bytes, and {BYTES} is
// a binary string.
using MigrationStep =
    std::variant<std::string_view, absl::Status (*)(Connection&)>;

// Takes a schema from one version to the next.
using Migration = std::vector<MigrationStep>;

// A pool of connections to SQLite or PostgreSQL. It reconnects by itself, and
// any thread may use it.
class Database {
 public:
  using Work = absl::FunctionRef<absl::Status(Connection&)>;

  // `location` is a postgresql:// URL or the path of an SQLite file. Applies
  // the migrations that it lacks, all or none, and refuses a newer schema.
  static absl::StatusOr<std::unique_ptr<Database>> Open(
      const std::string& location, std::vector<Migration> migrations);

  // Runs `work` outside a transaction.
  absl::Status Read(absl::Time deadline, Work work);

  // Runs `work` in a transaction. Success means that it is on the disk.
  absl::Status Write(absl::Time deadline, Work work);

 private:
  Database() = default;

  absl::StatusOr<std::unique_ptr<Connection>> Borrow(absl::Time deadline);
  absl::StatusOr<std::unique_ptr<Connection>> Connect(absl::Time deadline);
  // A null `connection` was closed, or never opened.
  void GiveBack(std::unique_ptr<Connection> connection);

  Connector connector_;
  std::vector<Migration> migrations_;

  // SQLite has one writer. Queueing here is fairer than its own polling, and
  // leaves the connections to the readers.
  bool single_writer_ = false;
  std::timed_mutex writer_;

  std::mutex mutex_;
  std::condition_variable given_back_;
  std::vector<std::unique_ptr<Connection>> idle_;
  int borrowed_ = 0;
  // The database was lost. SQLite shares state between the connections of a
  // process, so all the old ones close before a new one opens.
  bool closing_all_ = false;
};

}  // namespace whittle::server::sql

#endif  // WHITTLE_SERVER_SQL_DATABASE_H_
