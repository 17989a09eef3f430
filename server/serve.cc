#include "server/serve.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "server/common/authorities.h"
#include "server/common/monitor.h"
#include "server/dashboard/http_server.h"
#include "server/rpc/grpc_server.h"
#include "server/service/service.h"
#include "server/store/store.h"
#include "util/status_macros.h"

namespace whittle::server {
namespace {

// Kubernetes and systemd wait at least 30 seconds before they kill.
constexpr absl::Duration kDrainTime = absl::Seconds(25);
constexpr absl::Duration kChoreTimeout = absl::Seconds(5);

// Threads inherit the mask, so these reach only WaitForStop.
sigset_t BlockStopSignals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // The write fails, as on a full disk.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

bool WaitForStop(const sigset_t& signals, absl::Duration longest) {
#ifdef __APPLE__  // It has no sigtimedwait.
  const absl::Time deadline = absl::Now() + longest;
  do {
    sigset_t pending;
    sigpending(&pending);
    if ((pending & signals) != 0) return true;
    absl::SleepFor(absl::Milliseconds(100));
  } while (absl::Now() < deadline);
  return false;
#else
  const timespec timeout = absl::ToTimespec(longest);
  return sigtimedwait(&signals, nullptr, &timeout) > 0;
#endif
}

absl::StatusOr<std::string> DefaultDatabase() {
  const char* data = std::getenv("XDG_DATA_HOME");
  const char* home = std::getenv("HOME");
  const std::filesystem::path folder =
      data != nullptr && *data != '\0' ? absl::StrCat(data, "/whittle")
      : home != nullptr ? absl::StrCat(home, "/.local/share/whittle")
                        : ".";
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot make ", folder.string(), ": ", error.message(),
                     "; give --database"));
  }
  return folder / "sizes.db";
}

// What the server does between requests.
class Chores {
 public:
  Chores(Store& store, GrpcServer& grpc, Monitor& monitor, double keep_days)
      : store_(store),
        grpc_(grpc),
        monitor_(monitor),
        keep_symbols_(absl::Hours(24 * keep_days)) {}

  // Returns how long to wait before the next call.
  absl::Duration Run() {
    ProbeDatabase();
    return DropOldSymbols() ? absl::Milliseconds(20) : absl::Seconds(1);
  }

 private:
  void ProbeDatabase() {
    const absl::Status status = store_.Ping(absl::Now() + kChoreTimeout);
    if (status.ok() == monitor_.database_up()) return;
    monitor_.set_database_up(status.ok());
    grpc_.SetHealthy(status.ok());
    Log(status.ok() ? "event=database_up"
                    : absl::StrCat("event=database_down error=\"",
                                   absl::CEscape(status.message()), "\""));
  }

  // Works in small transactions, so that pushes go on. Returns whether there
  // may be more to drop.
  bool DropOldSymbols() {
    const absl::Time now = absl::Now();
    if (keep_symbols_ == absl::ZeroDuration() || now < next_sweep_)
      return false;
    const absl::StatusOr<int> dropped =
        store_.DropSymbols(now - keep_symbols_, now + kChoreTimeout);
    if (dropped.value_or(0) > 0) {
      Log(absl::StrCat("event=symbols_dropped reports=", *dropped));
      return true;
    }
    if (!dropped.ok()) {
      Log(absl::StrCat("event=retention_failed error=\"",
                       absl::CEscape(dropped.status().message()), "\""));
    }
    next_sweep_ = now + std::min(keep_symbols_, absl::Minutes(10));
    return false;
  }

  Store& store_;
  GrpcServer& grpc_;
  Monitor& monitor_;
  absl::Duration keep_symbols_;
  absl::Time next_sweep_ = absl::InfinitePast();
};

struct Addresses {
  Address grpc;
  Address dashboard;
};

absl::StatusOr<Addresses> ChooseAddresses(const ServeOptions& options) {
  Addresses addresses;
  WHITTLE_ASSIGN_OR_RETURN(addresses.grpc, Address::Parse(options.listen));
  if (options.dashboard.empty()) {
    const int port = addresses.grpc.port;
    addresses.dashboard = {addresses.grpc.host,
                           port == 0 ? 0 : (port + 1) % 65536};
  } else {
    WHITTLE_ASSIGN_OR_RETURN(addresses.dashboard,
                             Address::Parse(options.dashboard));
  }
  if (options.insecure) return addresses;
  WHITTLE_RETURN_IF_ERROR(CheckSafeToListen(addresses.grpc, options.security));
  WHITTLE_RETURN_IF_ERROR(
      CheckSafeToListen(addresses.dashboard, options.security));
  return addresses;
}

}  // namespace

absl::Status Serve(const ServeOptions& options) {
  UseSystemAuthorities();
  IgnoreBuildersOpenSslConfig();
  WHITTLE_ASSIGN_OR_RETURN(Addresses addresses, ChooseAddresses(options));
  WHITTLE_ASSIGN_OR_RETURN(const Security security,
                           Security::Load(options.security));
  std::string database = options.database;
  if (database.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(database, DefaultDatabase());
  }
  WHITTLE_ASSIGN_OR_RETURN(Store store, Store::Open(database));

  const sigset_t stop_signals = BlockStopSignals();
  Service service(store);
  Monitor monitor;
  UploadAnalyzer uploads(options.analysis_command, options.uploads);
  // The dashboard starts first: it gives the clearer error for a bad key.
  const HttpServer::Parts pages = {service, security, monitor,
                                   /*any_host=*/options.insecure};
  absl::StatusOr<std::unique_ptr<HttpServer>> http =
      HttpServer::Start(addresses.dashboard, pages);
  if (absl::IsUnavailable(http.status()) && options.dashboard.empty())
    http = HttpServer::Start({addresses.dashboard.host, 0}, pages);
  WHITTLE_RETURN_IF_ERROR(http.status());
  WHITTLE_ASSIGN_OR_RETURN(
      const std::unique_ptr<GrpcServer> grpc,
      GrpcServer::Start(addresses.grpc, options.uploads.max_message_bytes,
                        {service, uploads, security, monitor}));

  addresses.grpc.port = grpc->port();
  addresses.dashboard.port = (*http)->port();
  // A URL may hold a password.
  const bool is_url = database.find("://") != std::string::npos;
  absl::PrintF("gRPC:      %s\ndashboard: %s://%s/\ndatabase:  %s\n",
               addresses.grpc.ToString(), security.has_tls() ? "https" : "http",
               addresses.dashboard.ToString(),
               is_url ? "PostgreSQL" : database);
  std::fflush(stdout);

  Chores chores(store, *grpc, monitor, options.keep_symbols_days);
  while (!WaitForStop(stop_signals, chores.Run())) {
  }
  Log("event=draining");
  const absl::Time deadline = absl::Now() + kDrainTime;
  (*http)->Stop(deadline);
  grpc->Drain(deadline);
  http->reset();
  Log("event=stopped");
  return absl::OkStatus();
}

}  // namespace whittle::server
