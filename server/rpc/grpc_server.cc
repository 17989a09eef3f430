#include "server/rpc/grpc_server.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/resource_quota.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server_builder.h"
#include "proto/size_service.grpc.pb.h"
#include "server/common/monitor.h"
#include "server/common/security.h"
#include "server/rpc/upload.h"
#include "server/service/service.h"
#include "util/status_macros.h"

namespace whittle::server {
namespace {

// A call has a thread. Beyond this many, calls are refused.
constexpr int kMaxThreads = 512;

std::string Describe(const v1::Target& target) {
  return absl::StrCat(target.project(), " ", target.name());
}

std::string_view AuthorizationOf(const grpc::ServerContext& context) {
  const auto found = context.client_metadata().find("authorization");
  if (found == context.client_metadata().end()) return "";
  return {found->second.data(), found->second.size()};
}

class Handlers final : public v1::SizeService::Service {
 public:
  explicit Handlers(const GrpcServer::Parts& parts) : parts_(parts) {}

  grpc::Status AnalyzeBinary(
      grpc::ServerContext* context,
      grpc::ServerReader<v1::AnalyzeBinaryRequest>* reader,
      v1::AnalyzeBinaryResponse* response) override {
    const UploadStream stream = {
        .read = [&](auto& piece) { return reader->Read(&piece); },
        .is_cancelled = [&] { return context->IsCancelled(); }};
    return Answer(
        *context, {"AnalyzeBinary", Permission::kWrite}, [&](absl::Time) {
          WHITTLE_ASSIGN_OR_RETURN(*response, parts_.uploads.Analyze(stream));
          return absl::OkStatus();
        });
  }

  grpc::Status RecordReport(grpc::ServerContext* context,
                            const v1::RecordReportRequest* request,
                            v1::RecordReportResponse* response) override {
    return Forward(
        *context,
        {"RecordReport", Permission::kWrite, Describe(request->target())},
        &server::Service::RecordReport, *request, *response);
  }

  grpc::Status GetReport(grpc::ServerContext* context,
                         const v1::GetReportRequest* request,
                         v1::GetReportResponse* response) override {
    return Forward(
        *context,
        {"GetReport", Permission::kRead, Describe(request->key().target())},
        &server::Service::GetReport, *request, *response);
  }

  grpc::Status CompareReports(grpc::ServerContext* context,
                              const v1::CompareReportsRequest* request,
                              v1::CompareReportsResponse* response) override {
    return Forward(*context,
                   {"CompareReports", Permission::kRead,
                    Describe(request->head().target())},
                   &server::Service::CompareReports, *request, *response);
  }

  grpc::Status ListTargets(grpc::ServerContext* context,
                           const v1::ListTargetsRequest* request,
                           v1::ListTargetsResponse* response) override {
    return Forward(*context,
                   {"ListTargets", Permission::kRead, request->project()},
                   &server::Service::ListTargets, *request, *response);
  }

  grpc::Status ListBuilds(grpc::ServerContext* context,
                          const v1::ListBuildsRequest* request,
                          v1::ListBuildsResponse* response) override {
    return Forward(
        *context,
        {"ListBuilds", Permission::kRead, Describe(request->target())},
        &server::Service::ListBuilds, *request, *response);
  }

  grpc::Status CheckBuild(grpc::ServerContext* context,
                          const v1::CheckBuildRequest* request,
                          v1::CheckBuildResponse* response) override {
    return Forward(
        *context,
        {"CheckBuild", Permission::kRead, Describe(request->target())},
        &server::Service::CheckBuild, *request, *response);
  }

  grpc::Status AcceptGrowth(grpc::ServerContext* context,
                            const v1::AcceptGrowthRequest* request,
                            v1::Build* response) override {
    return Forward(
        *context,
        {"AcceptGrowth", Permission::kWrite, Describe(request->key().target())},
        &server::Service::AcceptGrowth, *request, *response);
  }

 private:
  struct Call {
    std::string_view method;
    Permission permission;
    std::string subject;
  };

  // Every call comes through here, to be authorised, timed and logged.
  grpc::Status Answer(const grpc::ServerContext& context, const Call& call,
                      absl::FunctionRef<absl::Status(absl::Time)> work) {
    const absl::Time start = absl::Now();
    absl::Status status =
        parts_.security.Authorize(AuthorizationOf(context), call.permission);
    if (status.ok()) {
      status = work(std::min(absl::FromChrono(context.deadline()),
                             start + kLongestRequest));
    }
    parts_.monitor.Observe(
        {call.method, context.peer(), call.subject, start, status});
    // The message travels in a header, and clients drop large ones.
    constexpr size_t kLongestMessage = 2000;
    return {static_cast<grpc::StatusCode>(status.code()),
            std::string(status.message().substr(0, kLongestMessage))};
  }

  template <typename Method, typename Request, typename Response>
  grpc::Status Forward(const grpc::ServerContext& context, const Call& call,
                       Method method, const Request& request,
                       Response& response) {
    return Answer(context, call, [&](absl::Time deadline) {
      WHITTLE_ASSIGN_OR_RETURN(response,
                               (parts_.service.*method)(request, deadline));
      return absl::OkStatus();
    });
  }

  GrpcServer::Parts parts_;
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
      : handlers_(parts) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    builder.AddListeningPort(address.ToString(), Credentials(parts.security),
                             &port_);
    // Otherwise a second server would share the port and get half the calls.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.SetMaxReceiveMessageSize(max_message_bytes);
    builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxThreads));
    // With the default of 2, a busy server starts a thread for most calls.
    builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 32);
    builder.RegisterService(&handlers_);
    server_ = builder.BuildAndStart();
  }

  bool started() const { return server_ != nullptr; }
  int port() const override { return port_; }

  void SetHealthy(bool healthy) override {
    grpc::HealthCheckServiceInterface& health =
        *server_->GetHealthCheckService();
    health.SetServingStatus(v1::SizeService::service_full_name(), healthy);
    health.SetServingStatus(healthy);
  }

  void Drain(absl::Time deadline) override {
    server_->GetHealthCheckService()->Shutdown();
    server_->Shutdown(absl::ToChronoTime(deadline));
  }

 private:
  Handlers handlers_;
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
  server->SetHealthy(true);
  return server;
}

}  // namespace whittle::server
