#include <arpa/inet.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "server/sql/connection.h"
#include "util/status_macros.h"

namespace whittle::server::sql {
namespace {

// macOS has no htobe64.
uint64_t InNetworkOrder(uint64_t number) {
  return std::bit_cast<uint64_t>(
      std::array{htonl(number >> 32), htonl(number)});
}

// From the pg_type catalogue, where they are fixed.
constexpr Oid kByteaType = 17;
constexpr Oid kInt8Type = 20;
constexpr Oid kInt4Type = 23;
constexpr Oid kTextType = 25;
constexpr int kBinaryFormat = 1;

// PostgreSQL ignores a cancellation that overtakes its statement, so it is
// repeated.
constexpr int kCancellations = 5;
constexpr absl::Duration kCancelPause = absl::Seconds(1);

using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

// Parameters in the parallel arrays that libpq takes.
struct WireParameters {
  // NOLINTNEXTLINE(google-explicit-constructor)
  explicit WireParameters(Parameters parameters)
      : formats(parameters.size(), kBinaryFormat) {
    integers.reserve(parameters.size());  // `values` points into it.
    for (const Parameter& value : parameters) {
      if (const auto* integer = std::get_if<int64_t>(&value)) {
        const uint64_t& stored =
            integers.emplace_back(InNetworkOrder(*integer));
        Add(kInt8Type,
            {reinterpret_cast<const char*>(&stored), sizeof(stored)});
      } else if (const auto* text = std::get_if<std::string_view>(&value)) {
        Add(kTextType, *text);
      } else {
        Add(kByteaType, std::get<Bytes>(value).data);
      }
    }
  }

  void Add(Oid type, std::string_view bytes) {
    types.push_back(type);
    values.push_back(bytes.empty() ? "" : bytes.data());  // Null means NULL.
    lengths.push_back(bytes.size());
  }

  std::vector<int> formats;
  std::vector<uint64_t> integers;
  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> lengths;
};

Cell ReadCell(const PGresult* result, int row, int column) {
  const std::string_view bytes(PQgetvalue(result, row, column),
                               PQgetlength(result, row, column));
  const Oid type = PQftype(result, column);
  if (type != kInt8Type && type != kInt4Type)
    return {.text = std::string(bytes)};
  uint64_t bits = 0;
  for (const char byte : bytes) bits = bits << 8 | static_cast<uint8_t>(byte);
  return {.integer = type == kInt4Type ? static_cast<int32_t>(bits)
                                       : static_cast<int64_t>(bits)};
}

absl::Status TooLate() {
  return absl::DeadlineExceededError("PostgreSQL did not answer in time");
}

std::string Describe(std::string_view message) {
  return absl::StrCat("PostgreSQL: ", message.substr(0, message.find('\n')));
}

absl::Status ErrorOf(const PGresult* result) {
  const std::string message = Describe(PQresultErrorMessage(result));
  const char* field = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  if (field == nullptr) return absl::UnavailableError(message);
  const std::string_view state = field;
  if (state == "53100") {
    return absl::ResourceExhaustedError(absl::StrCat(
        "the database has no room (", message, "); free some space there"));
  }
  if (state == "XX001" || state == "XX002") return absl::DataLossError(message);
  // Connection, read-only standby, deadlock, resources, shutdown and I/O.
  for (const char* passing : {"08", "25006", "40", "53", "57", "58"}) {
    if (state.starts_with(passing)) return absl::UnavailableError(message);
  }
  return absl::InternalError(message);
}

// Uses libpq's asynchronous calls, so that a server that hangs cannot hold a
// request past its deadline.
class PostgresConnection final : public Connection {
 public:
  ~PostgresConnection() override { PQfinish(session_); }

  absl::Status Open(const std::string& url) {
    // libpq's own complaint would repeat the URL, with its password.
    PQconninfoOption* parsed = PQconninfoParse(url.c_str(), nullptr);
    if (parsed == nullptr) {
      return absl::InvalidArgumentError(
          "the URL is not like postgresql://USER:PASSWORD@HOST:PORT/DATABASE");
    }
    PQconninfoFree(parsed);

    const std::string seconds = absl::StrCat(std::clamp<int64_t>(
        absl::ToInt64Seconds(deadline() - absl::Now()), 1, 10));
    // The URL may override what comes before it.
    const char* keys[] = {"application_name", "connect_timeout",
                          "tcp_user_timeout", "dbname",
                          "client_encoding",  nullptr};
    const char* values[] = {"whittle",   seconds.c_str(), "10000",
                            url.c_str(), "UTF8",          nullptr};
    session_ = PQconnectdbParams(keys, values, /*expand_dbname=*/1);
    if (PQstatus(session_) != CONNECTION_OK ||
        PQsetnonblocking(session_, 1) != 0) {
      return Disconnected();
    }
    PQsetNoticeProcessor(session_, [](void*, const char*) {}, nullptr);
    return absl::OkStatus();
  }

  Dialect dialect() const override { return Dialect::kPostgres; }

  absl::StatusOr<Rows> Query(std::string_view statement,
                             Parameters parameters) override {
    if (abandoned_) return absl::UnavailableError(TooLate().message());
    if (absl::Now() >= deadline()) return TooLate();
    // A statement with a name would belong to the session.
    const WireParameters wire(parameters);
    if (PQsendQueryParams(session_, std::string(statement).c_str(),
                          parameters.size(), wire.types.data(),
                          wire.values.data(), wire.lengths.data(),
                          wire.formats.data(), kBinaryFormat) == 0) {
      return Disconnected();
    }
    WHITTLE_ASSIGN_OR_RETURN(const Result result, AwaitOrCancel());
    const int height = PQntuples(result.get());
    const int width = PQnfields(result.get());
    Rows rows(height);
    for (int row = 0; row < height; ++row) {
      rows[row].reserve(width);
      for (int column = 0; column < width; ++column)
        rows[row].push_back(ReadCell(result.get(), row, column));
    }
    return rows;
  }

  // A server that stops sends a last message and then closes the socket.
  absl::Status CheckAttached() override {
    pollfd socket{.fd = PQsocket(session_), .events = POLLIN};
    while (poll(&socket, 1, 0) > 0) {
      if (PQconsumeInput(session_) == 0) return Disconnected();
    }
    return PQstatus(session_) == CONNECTION_OK ? absl::OkStatus()
                                               : Disconnected();
  }

  bool IsIdle() const override {
    return !abandoned_ && PQtransactionStatus(session_) == PQTRANS_IDLE;
  }

 private:
  absl::Status Disconnected() const {
    return absl::UnavailableError(Describe(PQerrorMessage(session_)));
  }

  absl::Status WaitUntilAnswered(absl::Time until) {
    while (true) {
      const int unsent = PQflush(session_);
      if (unsent < 0) return Disconnected();
      if (unsent == 0 && PQisBusy(session_) == 0) return absl::OkStatus();
      const absl::Duration left = until - absl::Now();
      if (left <= absl::ZeroDuration()) return TooLate();
      pollfd socket{.fd = PQsocket(session_), .events = POLLIN};
      if (unsent > 0) socket.events |= POLLOUT;
      poll(&socket, 1,
           absl::ToInt64Milliseconds(std::min(left, absl::Seconds(1))) + 1);
      if (PQconsumeInput(session_) == 0) return Disconnected();
    }
  }

  // Reads to the end of the statement, and keeps its last result.
  absl::Status Await(absl::Time until, Result& answer) {
    while (true) {
      WHITTLE_RETURN_IF_ERROR(WaitUntilAnswered(until));
      PGresult* next = PQgetResult(session_);
      if (next == nullptr) return absl::OkStatus();
      answer.reset(next);
    }
  }

  // Closing the connection would not do: the server goes on with a statement,
  // or its wait for a lock, until it has something to send.
  absl::StatusOr<Result> AwaitOrCancel() {
    Result answer(nullptr, PQclear);
    absl::Status status = Await(deadline(), answer);
    const bool late = absl::IsDeadlineExceeded(status);
    for (int i = 0;
         i < kCancellations && absl::IsDeadlineExceeded(status) && !abandoned_;
         ++i) {
      // One that was not confirmed might yet hit a later statement.
      abandoned_ = !Cancel();
      status = Await(absl::Now() + kCancelPause, answer);
    }
    if (!status.ok()) {
      abandoned_ = true;
      return late ? TooLate() : status;
    }
    const ExecStatusType outcome = PQresultStatus(answer.get());
    if (outcome == PGRES_COMMAND_OK || outcome == PGRES_TUPLES_OK)
      return answer;
    return late ? TooLate() : ErrorOf(answer.get());
  }

  // It takes at most the connection's connect_timeout.
  bool Cancel() {
    const std::unique_ptr<PGcancelConn, decltype(&PQcancelFinish)> request(
        PQcancelCreate(session_), PQcancelFinish);
    return PQcancelBlocking(request.get()) == 1;
  }

  PGconn* session_ = nullptr;
  // What the server is doing is unknown.
  bool abandoned_ = false;
};

}  // namespace

Connector PostgresConnector(std::string url) {
  return
      [url = std::move(url)](
          absl::Time deadline) -> absl::StatusOr<std::unique_ptr<Connection>> {
        auto connection = std::make_unique<PostgresConnection>();
        connection->set_deadline(deadline);
        WHITTLE_RETURN_IF_ERROR(connection->Open(url));
        return connection;
      };
}

}  // namespace whittle::server::sql
