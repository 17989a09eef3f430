#ifndef WHITTLE_SERVER_SQL_CONNECTION_H_
#define WHITTLE_SERVER_SQL_CONNECTION_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace whittle::server::sql {

enum class Dialect { kSqlite, kPostgres };

struct Bytes {
  std::string_view data;
};
using Parameter = std::variant<int64_t, std::string_view, Bytes>;
using Parameters = std::initializer_list<Parameter>;

// One column of one row. NULL reads as 0 and as "".
struct Cell {
  int64_t integer = 0;
  std::string text;  // Or bytes.
};
using Row = std::vector<Cell>;
using Rows = std::vector<Row>;

// A connection to a database, for one thread at a time. Behind a pooler, each
// transaction may get another session, so none may leave state for the next.
//
// A full disk is kResourceExhausted, a database that is gone or busy is
// kUnavailable, and a damaged one is kDataLoss.
class Connection {
 public:
  virtual ~Connection() = default;

  virtual Dialect dialect() const = 0;

  // Runs one statement, whose placeholders are $1, $2 and so on. It may be
  // prepared once and kept, so its text must never contain a value.
  virtual absl::StatusOr<Rows> Query(std::string_view statement,
                                     Parameters parameters) = 0;

  // Fails if the database that this connection opened is no longer there.
  virtual absl::Status CheckAttached() = 0;

  // Whether it is outside any statement and any transaction.
  virtual bool IsIdle() const = 0;

  absl::Status Execute(std::string_view statement, Parameters parameters = {}) {
    return Query(statement, parameters).status();
  }

  // A statement that is still waiting at this time is cancelled, and fails.
  void set_deadline(absl::Time deadline) { deadline_ = deadline; }
  absl::Time deadline() const { return deadline_; }

 private:
  absl::Time deadline_ = absl::InfiniteFuture();
};

using Connector = std::function<absl::StatusOr<std::unique_ptr<Connection>>(
    absl::Time deadline)>;

// Only the first connection creates the file. If it vanishes later, starting
// again from nothing would hide the loss.
Connector SqliteConnector(std::string path);

Connector PostgresConnector(std::string url);

}  // namespace whittle::server::sql

#endif  // WHITTLE_SERVER_SQL_CONNECTION_H_
