#include "server/dashboard/http_server.h"

#include <semaphore>
#include <string>
#include <thread>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "httplib.h"
#include "server/common/monitor.h"
#include "server/common/security.h"
#include "server/dashboard/connection_threads.h"
#include "server/dashboard/pages.h"
#include "server/dashboard/tls_context.h"
#include "util/status_macros.h"

namespace whittle::server {
namespace {

struct Page {
  std::string_view path;
  absl::StatusOr<std::string> (*render)(Service&, const PageQuery&);
  bool has_script = false;
};

constexpr Page kPages[] = {
    {"/", TargetsPage},
    {"/history", HistoryPage},
    {"/diff", DiffPage},
    {"/treemap", TreemapPage, true},
};
constexpr std::string_view kMetricsPath = "/metrics";
constexpr std::string_view kHealthPath = "/healthz";

// Well within the usual limit of 1,024 open files.
constexpr int kMaxConnections = 256;
// A page can hold two whole reports in memory.
constexpr int kMaxRenderings = 8;

constexpr char kHtmlType[] = "text/html; charset=utf-8";
// No page loads anything, or sends anything elsewhere.
constexpr char kPolicy[] =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const Page* FindPage(std::string_view path) {
  for (const Page& page : kPages) {
    if (page.path == path) return &page;
  }
  return nullptr;
}

int HttpCode(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kFailedPrecondition:
      return httplib::BadRequest_400;
    case absl::StatusCode::kUnauthenticated:
      return httplib::Unauthorized_401;
    case absl::StatusCode::kPermissionDenied:
      return httplib::Forbidden_403;
    case absl::StatusCode::kNotFound:
      return httplib::NotFound_404;
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kDeadlineExceeded:
    case absl::StatusCode::kResourceExhausted:
      return httplib::ServiceUnavailable_503;
    default:
      return httplib::InternalServerError_500;
  }
}

bool NamesLoopback(const std::string& host) {
  absl::StatusOr<Address> address = Address::Parse(host);
  if (!address.ok()) address = Address::Parse(host + ":80");
  return address.ok() && address->IsLoopback();
}

PageQuery QueryOf(const httplib::Request& request) {
  return {.project = request.get_param_value("project"),
          .target = request.get_param_value("target"),
          .platform = request.get_param_value("platform"),
          .branch = request.get_param_value("branch"),
          .commit = request.get_param_value("commit"),
          .base = request.get_param_value("base"),
          .page = request.get_param_value("page")};
}

// Runs each task at once, on the thread that accepts connections.
class InlineQueue final : public httplib::TaskQueue {
 public:
  bool enqueue(std::function<void()> task) override {
    task();
    return true;
  }
  void shutdown() override {}
};

// httplib's server, with ConnectionThreads in place of its pool, which a few
// slow clients fill.
class ThreadedServer final : public httplib::Server {
 public:
  // `tls` may be null.
  explicit ThreadedServer(TlsContext tls) : tls_(std::move(tls)) {
    new_task_queue = [] { return new InlineQueue; };
  }

  ConnectionThreads& connections() { return connections_; }

 private:
  bool process_and_close_socket(socket_t socket) override {
    connections_.Start(socket, [this, socket] { Converse(socket); });
    return true;
  }

  void Converse(socket_t socket) {
    const auto answer = [this](httplib::Stream& stream, bool last,
                               bool& closed) {
      Address peer;
      stream.get_remote_ip_and_port(peer.host, peer.port);
      return process_request(stream, peer.host, peer.port, "", 0, last, closed,
                             nullptr);
    };
    if (tls_ == nullptr) {
      httplib::detail::process_server_socket(
          svr_sock_, socket, keep_alive_max_count_, keep_alive_timeout_sec_,
          read_timeout_sec_, 0, write_timeout_sec_, 0, answer);
      return;
    }
    const std::unique_ptr<SSL, decltype(&SSL_free)> session(SSL_new(tls_.get()),
                                                            SSL_free);
    if (session != nullptr && SSL_set_fd(session.get(), socket) == 1 &&
        SSL_accept(session.get()) == 1 &&
        httplib::detail::process_server_socket_ssl(
            svr_sock_, session.get(), socket, keep_alive_max_count_,
            keep_alive_timeout_sec_, read_timeout_sec_, 0, write_timeout_sec_,
            0, answer)) {
      SSL_shutdown(session.get());
    }
  }

  TlsContext tls_;
  ConnectionThreads connections_{kMaxConnections};
};

class RunningServer final : public HttpServer {
 public:
  RunningServer(const Parts& parts, TlsContext tls)
      : parts_(parts), server_(std::move(tls)) {}

  ~RunningServer() override {
    StopListening();
    server_.connections().Finish(deadline_);
  }

  absl::Status Listen(const Address& address) {
    // The default would let a second server share the port.
    server_.set_socket_options([](socket_t socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    });
    server_.set_tcp_nodelay(true);
    server_.set_payload_max_length(1);  // No request has a body, and 0 is any.
    server_.set_pre_routing_handler(
        [this](const httplib::Request& request, httplib::Response& response) {
          Answer(request, response);
          return httplib::Server::HandlerResponse::Handled;
        });
    port_ = address.port == 0 ? server_.bind_to_any_port(address.host)
            : server_.bind_to_port(address.host, address.port) ? address.port
                                                               : -1;
    if (port_ < 0) {
      return absl::UnavailableError(
          absl::StrCat("cannot listen on ", address.ToString(),
                       ": it is in use, or not this machine's; give --listen "
                       "or --dashboard another"));
    }
    listener_ = std::thread([this] { server_.listen_after_bind(); });
    server_.wait_until_ready();
    return absl::OkStatus();
  }

  int port() const override { return port_; }

  void Stop(absl::Time deadline) override {
    deadline_ = deadline;
    StopListening();
    server_.connections().StopReading();
  }

 private:
  void StopListening() {
    server_.stop();
    if (listener_.joinable()) listener_.join();
  }

  void Answer(const httplib::Request& request, httplib::Response& response) {
    const absl::Time start = absl::Now();
    const Page* page = FindPage(request.path);
    const PageQuery query = QueryOf(request);
    const absl::Status status = Route(request, page, query, response);
    response.status = status.ok() ? httplib::OK_200 : HttpCode(status.code());
    if (!status.ok()) response.set_content(ErrorPage(status), kHtmlType);
    if (absl::IsUnauthenticated(status))
      response.set_header("WWW-Authenticate", "Basic realm=\"Whittle\"");
    const bool script = status.ok() && page != nullptr && page->has_script;
    response.set_header(
        "Content-Security-Policy",
        absl::StrCat(kPolicy, script ? "; script-src 'unsafe-inline'" : ""));
    response.set_header("X-Content-Type-Options", "nosniff");
    response.set_header("Cache-Control", "no-store");

    const bool known = page != nullptr || request.path == kMetricsPath ||
                       request.path == kHealthPath;
    parts_.monitor.Observe(
        {known ? std::string_view(request.path) : "other",
         absl::StrCat(request.remote_addr, ":", request.remote_port),
         absl::StrCat(query.project, query.target.empty() ? "" : " ",
                      query.target),
         start, status});
  }

  absl::Status Route(const httplib::Request& request, const Page* page,
                     const PageQuery& query, httplib::Response& response) {
    if (request.method != "GET" && request.method != "HEAD")
      return absl::InvalidArgumentError("the dashboard answers only GET");
    if (request.path == kHealthPath) {
      if (!parts_.monitor.database_up())
        return absl::UnavailableError("the database is out of reach");
      response.set_content("ok\n", "text/plain");
      return absl::OkStatus();
    }
    if (!parts_.any_host && !parts_.security.reading_needs_token() &&
        !NamesLoopback(request.get_header_value("Host"))) {
      return absl::PermissionDeniedError(
          "without --read-tokens, the dashboard answers only as localhost");
    }
    WHITTLE_RETURN_IF_ERROR(parts_.security.Authorize(
        request.get_header_value("Authorization"), Permission::kRead));
    if (request.path == kMetricsPath) {
      response.set_content(parts_.monitor.Metrics(),
                           "text/plain; version=0.0.4");
      return absl::OkStatus();
    }
    if (page == nullptr) return absl::NotFoundError("there is no such page");
    while (!free_renderings_.try_acquire_for(std::chrono::milliseconds(100))) {
      if (request.is_connection_closed())
        return absl::UnavailableError("the server is busy or stopping");
    }
    const absl::Cleanup release = [this] { free_renderings_.release(); };
    WHITTLE_ASSIGN_OR_RETURN(std::string html,
                             page->render(parts_.service, query));
    response.set_content(std::move(html), kHtmlType);
    return absl::OkStatus();
  }

  Parts parts_;
  std::counting_semaphore<kMaxRenderings> free_renderings_{kMaxRenderings};
  ThreadedServer server_;
  absl::Time deadline_ = absl::UnixEpoch();
  int port_ = 0;
  std::thread listener_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(
    const Address& address, const Parts& parts) {
  WHITTLE_ASSIGN_OR_RETURN(TlsContext tls, NewTlsContext(parts.security));
  auto server = std::make_unique<RunningServer>(parts, std::move(tls));
  WHITTLE_RETURN_IF_ERROR(server->Listen(address));
  return server;
}

}  // namespace whittle::server
