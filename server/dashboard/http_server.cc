#include "server/dashboard/http_server.h"

#include <string>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "httplib.h"
#include "server/common/monitor.h"
#include "server/common/security.h"
#include "server/dashboard/pages.h"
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

std::unique_ptr<httplib::Server> NewServer(const Security& security) {
  if (!security.has_tls()) return std::make_unique<httplib::Server>();
  return std::make_unique<httplib::SSLServer>(httplib::SSLServer::PemMemory{
      .cert_pem = security.certificate().c_str(),
      .cert_pem_len = security.certificate().size(),
      .key_pem = security.private_key().c_str(),
      .key_pem_len = security.private_key().size(),
      .private_key_password = ""});  // Or OpenSSL would ask for one.
}

class RunningServer final : public HttpServer {
 public:
  explicit RunningServer(const Parts& parts)
      : parts_(parts), server_(NewServer(parts.security)) {}

  ~RunningServer() override {
    server_->stop();
    if (listener_.joinable()) listener_.join();
  }

  absl::Status Listen(const Address& address) {
    if (!server_->is_valid()) {
      return absl::InvalidArgumentError(
          "--tls-cert and --tls-key must be a certificate and its own private "
          "key, in PEM format and without a password");
    }
    // The default would let a second server share the port.
    server_->set_socket_options([](socket_t socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    });
    server_->set_tcp_nodelay(true);
    server_->set_pre_routing_handler(
        [this](const httplib::Request& request, httplib::Response& response) {
          Answer(request, response);
          return httplib::Server::HandlerResponse::Handled;
        });
    port_ = address.port == 0 ? server_->bind_to_any_port(address.host)
            : server_->bind_to_port(address.host, address.port) ? address.port
                                                                : -1;
    if (port_ < 0) {
      return absl::UnavailableError(
          absl::StrCat("cannot listen on ", address.ToString(),
                       ": it is in use, or not this machine's; give --listen "
                       "or --dashboard another"));
    }
    listener_ = std::thread([this] { server_->listen_after_bind(); });
    server_->wait_until_ready();
    return absl::OkStatus();
  }

  int port() const override { return port_; }
  void Stop() override { server_->stop(); }

 private:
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
    WHITTLE_ASSIGN_OR_RETURN(std::string html,
                             page->render(parts_.service, query));
    response.set_content(std::move(html), kHtmlType);
    return absl::OkStatus();
  }

  Parts parts_;
  std::unique_ptr<httplib::Server> server_;
  int port_ = 0;
  std::thread listener_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(
    const Address& address, const Parts& parts) {
  auto server = std::make_unique<RunningServer>(parts);
  WHITTLE_RETURN_IF_ERROR(server->Listen(address));
  return server;
}

}  // namespace whittle::server
