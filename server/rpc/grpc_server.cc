#include "server/rpc/grpc_server.h"

#include <algorithm>
#include <deque>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "grpcpp/resource_quota.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server_builder.h"
#include "grpcpp/support/method_handler.h"
#include "server/common/monitor.h"
#include "server/common/security.h"
#include "server/rpc/health.h"
#include "server/rpc/reflection.h"
#include "server/rpc/request_parser.h"
#include "server/rpc/upload.h"
#include "server/service/service.h"
#include "util/status_macros.h"

namespace whittle::server {
namespace {

// A call has a thread. Beyond this many, calls are refused.
constexpr int kMaxThreads = 512;

// What gRPC may hold of requests that are not parsed yet, in all. Beyond it,
// gRPC slows its callers down, and then resets calls.
int64_t BufferQuota(int64_t max_message_bytes) {
  return 4 * max_message_bytes + (64 << 20);
}

// The project and target that a request is about, for the log.
template <typename Request>
std::string Describe(const Request& request) {
  if constexpr (requires { request.head(); }) {
    return Describe(request.head());
  } else if constexpr (requires { request.key(); }) {
    return Describe(request.key());
  } else if constexpr (requires { request.target(); }) {
    return absl::StrCat(request.target().project(), " ",
                        request.target().name());
  } else {
    return request.project();
  }
}

std::string_view AuthorizationOf(const grpc::ServerContext& context) {
  const auto found = context.client_metadata().find("authorization");
  if (found == context.client_metadata().end()) return "";
  return {found->second.data(), found->second.size()};
}

// whittle.v1.SizeService. Every method is registered as a stream of bytes from
// the client, which is the same on the wire. gRPC would read and parse a unary
// call's request before any handler could look at the token.
class Handlers final : public grpc::Service {
 public:
  Handlers(const GrpcServer::Parts& parts, int max_message_bytes)
      : parts_(parts), parser_(max_message_bytes) {
    using enum Permission;
    using Api = server::Service;
    Add<v1::AnalyzeBinaryResponse>("AnalyzeBinary", kWrite,
                                   [this](Call& call) { return Upload(call); });
    AddUnary("RecordReport", kWrite, &Api::RecordReport);
    AddUnary("GetReport", kRead, &Api::GetReport);
    AddUnary("CompareReports", kRead, &Api::CompareReports);
    AddUnary("ListTargets", kRead, &Api::ListTargets);
    AddUnary("ListBuilds", kRead, &Api::ListBuilds);
    AddUnary("CheckBuild", kRead, &Api::CheckBuild);
    AddUnary("AcceptGrowth", kWrite, &Api::AcceptGrowth);
  }

 private:
  using Reader = grpc::ServerReader<grpc::ByteBuffer>;

  struct Call {
    absl::Time Deadline() const {
      return std::min(absl::FromChrono(context.deadline()),
                      absl::Now() + kLongestRequest);
    }

    const grpc::ServerContext& context;
    Reader& reader;
    std::string subject;
  };

  // `work` takes a Call and returns a StatusOr<Response>.
  template <typename Response, typename Work>
  void Add(std::string_view name, Permission permission, Work work) {
    const auto handle = [=, this](Handlers*, grpc::ServerContext* context,
                                  Reader* reader, Response* response) {
      Call call{*context, *reader};
      return Answer(name, permission, call, [&] {
        WHITTLE_ASSIGN_OR_RETURN(*response, work(call));
        return absl::OkStatus();
      });
    };
    paths_.push_back(
        absl::StrCat("/", v1::SizeService::service_full_name(), "/", name));
    AddMethod(new grpc::internal::RpcServiceMethod(
        paths_.back().c_str(), grpc::internal::RpcMethod::CLIENT_STREAMING,
        new grpc::internal::ClientStreamingHandler<Handlers, grpc::ByteBuffer,
                                                   Response>(handle, this)));
  }

  template <typename Parameter, typename Response>
  void AddUnary(std::string_view name, Permission permission,
                absl::StatusOr<Response> (server::Service::*method)(
                    Parameter, absl::Time)) {
    const auto work = [this, method](Call& call) -> absl::StatusOr<Response> {
      grpc::ByteBuffer wire;
      call.reader.Read(&wire);
      const absl::Time deadline = call.Deadline();
      RequestParser::Share share;  // Outlives the request.
      std::remove_cvref_t<Parameter> request;
      WHITTLE_ASSIGN_OR_RETURN(share, parser_.Parse(wire, request, deadline));
      call.subject = Describe(request);
      return (parts_.service.*method)(std::move(request), deadline);
    };
    Add<Response>(name, permission, work);
  }

  absl::StatusOr<v1::AnalyzeBinaryResponse> Upload(const Call& call) {
    const auto read = [&](UploadStream::Consumer consume) {
      for (grpc::ByteBuffer wire; call.reader.Read(&wire);) {
        RequestParser::Share share;
        v1::AnalyzeBinaryRequest piece;
        WHITTLE_ASSIGN_OR_RETURN(share,
                                 parser_.Parse(wire, piece, call.Deadline()));
        WHITTLE_RETURN_IF_ERROR(consume(piece));
      }
      return absl::OkStatus();
    };
    return parts_.uploads.Analyze({.for_each_piece = read, .is_cancelled = [&] {
                                     return call.context.IsCancelled();
                                   }});
  }

  // Every call comes through here, to be authorised, timed and logged.
  grpc::Status Answer(std::string_view method, Permission permission,
                      const Call& call,
                      absl::FunctionRef<absl::Status()> work) {
    const absl::Time start = absl::Now();
    absl::Status status =
        parts_.security.Authorize(AuthorizationOf(call.context), permission);
    if (status.ok()) status = work();
    parts_.monitor.Observe(
        {method, call.context.peer(), call.subject, start, status});
    return ToGrpc(status);
  }

  GrpcServer::Parts parts_;
  RequestParser parser_;
  std::deque<std::string> paths_;  // gRPC points into them.
};

std::shared_ptr<grpc::ServerCredentials> Credentials(const Security& security) {
  if (!security.has_tls()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options;
  options.pem_key_cert_pairs = {
      {security.private_key(), security.certificate()}};
  return grpc::SslServerCredentials(options);
}

class RunningServer final : public GrpcServer {
 public:
  RunningServer(const Address& address, int max_message_bytes,
                const Parts& parts)
      : handlers_(parts, max_message_bytes) {
    grpc::ServerBuilder builder;
    builder.AddListeningPort(address.ToString(), Credentials(parts.security),
                             &port_);
    // Otherwise a second server would share the port and get half the calls.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.SetMaxReceiveMessageSize(max_message_bytes);
    // RequestParser inflates requests, and stops at the limit.
    builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
    builder.SetResourceQuota(grpc::ResourceQuota()
                                 .SetMaxThreads(kMaxThreads)
                                 .Resize(BufferQuota(max_message_bytes)));
    // With the default of 2, a busy server starts a thread for most calls.
    builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 32);
    builder.RegisterService(&handlers_);
    builder.RegisterService(&health_);
    reflection_.AddTo(builder);
    server_ = builder.BuildAndStart();
  }

  bool started() const { return server_ != nullptr; }
  int port() const override { return port_; }

  void SetHealthy(bool healthy) override { health_.SetServing(healthy); }

  void Drain(absl::Time deadline) override {
    SetHealthy(false);
    server_->Shutdown(absl::ToChronoTime(deadline));
  }

 private:
  Handlers handlers_;
  HealthService health_;
  ReflectionService reflection_;
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(
    const Address& address, int max_message_bytes, const Parts& parts) {
  auto server =
      std::make_unique<RunningServer>(address, max_message_bytes, parts);
  if (!server->started()) {
    return absl::UnavailableError(absl::StrCat(
        "cannot listen on ", address.ToString(),
        ": it is in use, or not this machine's; give --listen another"));
  }
  return server;
}

}  // namespace whittle::server
