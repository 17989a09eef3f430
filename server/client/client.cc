#include "server/client/client.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <random>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/impl/proto_utils.h"
#include "grpcpp/security/credentials.h"
#include "server/common/authorities.h"
#include "server/common/security.h"
#include "sizer/names/names.h"
#include "util/status_macros.h"

namespace whittle::server {
namespace {

constexpr absl::Duration kFirstPause = absl::Milliseconds(250);
constexpr absl::Duration kLongestPause = absl::Seconds(15);

absl::StatusOr<std::string> FindToken(const std::string& file) {
  if (!file.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(const std::vector<std::string> tokens,
                             ReadTokens(file));
    return tokens.front();
  }
  const char* variable = std::getenv("WHITTLE_TOKEN");
  std::string token(
      absl::StripAsciiWhitespace(variable != nullptr ? variable : ""));
  if (!std::all_of(token.begin(), token.end(), absl::ascii_isgraph)) {
    return absl::InvalidArgumentError(
        "WHITTLE_TOKEN must be ASCII characters without spaces");
  }
  return token;
}

bool MayPass(const absl::Status& status) {
  // A server that was stopped in the middle of a call cancels it, and one
  // whose buffers are full resets it.
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) ||
         absl::IsCancelled(status) ||
         (absl::IsResourceExhausted(status) &&
          absl::StrContains(status.message(), "RST_STREAM"));
}

absl::Status WithRemedy(const absl::Status& status, const Address& server) {
  std::string message = sizer::Printable(std::string(status.message()));
  if (absl::IsUnauthenticated(status)) {
    message += "; set WHITTLE_TOKEN, or give --token-file";
  } else if (absl::StrContains(message, "message larger than max")) {
    message += "; start the server with a larger --max-message";
  } else if (MayPass(status)) {
    message = absl::StrCat("the size service at ", server.ToString(),
                           " is not available: ", message,
                           "; check that it runs, and --server, --tls and "
                           "--ca-file");
  }
  return absl::Status(status.code(), message);
}

}  // namespace

absl::StatusOr<Client> Client::Create(const ClientOptions& options) {
  Client client;
  client.options_ = options;
  WHITTLE_ASSIGN_OR_RETURN(client.address_, Address::Parse(options.server));
  client.tls_ = options.tls || !options.ca_file.empty() ||
                (!options.insecure && !client.address_.IsLoopback());
  if (!options.ca_file.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(client.authorities_,
                             ReadCertificates(options.ca_file));
  } else if (client.tls_) {
    WHITTLE_ASSIGN_OR_RETURN(client.authorities_, ReadChosenAuthorities());
  }
  IgnoreBuildersOpenSslConfig();
  WHITTLE_ASSIGN_OR_RETURN(client.token_, FindToken(options.token_file));
  return client;
}

absl::Status Client::CallWithRetries(
    std::string_view method, const google::protobuf::MessageLite& request,
    google::protobuf::MessageLite& response) const {
  std::random_device random;
  absl::Duration pause = kFirstPause;
  for (int retry = 1;; ++retry) {
    absl::Status status = CallOnce(method, request, response);
    if (status.ok()) return status;
    if (!MayPass(status) || retry > options_.retries)
      return WithRemedy(status, address_);
    absl::FPrintF(stderr, "whittle: %s: %s; retry %d of %d\n", options_.server,
                  absl::StatusCodeToString(status.code()), retry,
                  options_.retries);
    // Jitter keeps a fleet of CI jobs from coming back all at once.
    absl::SleepFor(pause * std::uniform_real_distribution(0.75, 1.25)(random));
    pause = std::min(pause * 2, kLongestPause);
  }
}

// Each attempt has its own channel: an old one would wait out a backoff of its
// own, and stay with the replica that failed.
absl::Status Client::CallOnce(std::string_view method,
                              const google::protobuf::MessageLite& request,
                              google::protobuf::MessageLite& response) const {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  if (address_.IsLoopback()) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // The name as it was typed, which is what a certificate holds.
  const std::shared_ptr<grpc::Channel> channel = grpc::CreateCustomChannel(
      "dns:///" + (tls_ ? options_.server : address_.ToString()),
      tls_ ? grpc::SslCredentials({.pem_root_certs = authorities_})
           : grpc::InsecureChannelCredentials(),
      arguments);

  grpc::ClientContext context;
  context.set_deadline(absl::ToChronoTime(
      absl::Now() + absl::Seconds(options_.timeout_seconds)));
  if (!token_.empty()) context.AddMetadata("authorization", "Bearer " + token_);
  using Message = google::protobuf::MessageLite;
  const auto done = std::make_shared<std::promise<grpc::Status>>();
  std::future<grpc::Status> answer = done->get_future();
  grpc::TemplatedGenericStub<Message, Message> stub(channel);
  stub.UnaryCall(&context, absl::StrCat("/whittle.v1.SizeService/", method), {},
                 &request, &response, [done](const grpc::Status& status) {
                   done->set_value(status);
                 });
  const grpc::Status status = answer.get();
  return absl::Status(static_cast<absl::StatusCode>(status.error_code()),
                      status.error_message());
}

}  // namespace whittle::server
