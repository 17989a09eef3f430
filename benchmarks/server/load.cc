// The clients of run.py. Each mode prints its figures as one JSON object.
//
//   load fill ADDRESS REPORTS     records that many reports
//   load query ADDRESS REPORTS    asks for sizes and history for five seconds
//   load lonely ADDRESS REPORTS   checks a build against branches without its
//   ancestors load large ADDRESS SYMBOLS    pushes and compares two large
//   reports

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <functional>
#include <memory>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "grpcpp/create_channel.h"
#include "proto/size_service.grpc.pb.h"

namespace whittle {
namespace {

using Stub = v1::SizeService::Stub;

constexpr int kClients = 16;
constexpr int kTargets = 100;
constexpr absl::Duration kQueryTime = absl::Seconds(5);

void Require(bool holds, const std::string& complaint) {
  if (holds) return;
  absl::FPrintF(stderr, "load: %s\n", complaint);
  std::_Exit(1);
}

template <typename Request, typename Response>
Response Call(Stub& stub,
              grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                           Response*),
              const Request& request) {
  grpc::ClientContext context;
  Response response;
  const grpc::Status status = (stub.*method)(&context, request, &response);
  Require(status.ok(), status.error_message());
  return response;
}

// Each has a connection of its own.
std::unique_ptr<Stub> Connect(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return v1::SizeService::NewStub(grpc::CreateCustomChannel(
      address, grpc::InsecureChannelCredentials(), arguments));
}

// Returns the seconds that the clients took.
double RunClients(const std::string& address,
                  const std::function<void(Stub&, int client)>& work) {
  const absl::Time start = absl::Now();
  std::vector<std::thread> threads(kClients);
  for (int client = 0; client < kClients; ++client) {
    threads[client] =
        std::thread([&, client] { work(*Connect(address), client); });
  }
  for (std::thread& thread : threads) thread.join();
  return absl::ToDoubleSeconds(absl::Now() - start);
}

v1::Target TargetOf(int target) {
  v1::Target message;
  message.set_project("monorepo");
  message.set_name(absl::StrCat("//apps/app", target, ":main"));
  message.set_platform("elf-x86_64");
  return message;
}

// Scattered, as git's hashes are.
std::string CommitOf(int commit) {
  return absl::StrFormat("%016x%024d", commit * 0x9E3779B97F4A7C15U, commit);
}

int64_t SizeOf(int target, int commit) {
  return 200'000 + 1000 * target + 16 * commit + 512 * (commit % 7);
}

v1::RecordReportRequest Push(int target, int commit, int symbols) {
  v1::RecordReportRequest request;
  *request.mutable_target() = TargetOf(target);
  request.set_commit(CommitOf(commit));
  if (commit > 0) request.set_parent(CommitOf(commit - 1));
  request.set_branch("main");
  request.set_subject(absl::StrCat("Make change number ", commit, " to it"));
  request.mutable_commit_time()->set_seconds(1'700'000'000 + 600 * commit);
  v1::Report& report = *request.mutable_report();
  report.set_format_version(1);
  report.set_stripped_bytes(SizeOf(target, commit));
  report.set_unstripped_bytes(2 * SizeOf(target, commit));
  for (int i = 0; i < symbols; ++i) {
    v1::Symbol& symbol = *report.add_symbols();
    symbol.set_name(absl::StrCat("app::detail::Widget<std::vector<Item", i,
                                 ">>::Draw(app::Canvas&, float) const"));
    symbol.set_section(".text");
    symbol.set_source(absl::StrCat("app/widgets/widget", i / 50, ".cc"));
    symbol.set_file_bytes(i % 100 == 0 ? 64 + commit : 64);
  }
  return request;
}

void Fill(const std::string& address, int reports) {
  constexpr int kSymbols = 50;
  std::atomic<int> next = 0;
  const double seconds = RunClients(address, [&](Stub& stub, int) {
    for (int i = next++; i < reports; i = next++) {
      Call(stub, &Stub::RecordReport,
           Push(i % kTargets, i / kTargets, kSymbols));
    }
  });
  absl::PrintF(R"({"per_second": %f})", reports / seconds);
}

void AskForSize(Stub& stub, int target, int commit) {
  v1::GetReportRequest request;
  *request.mutable_key()->mutable_target() = TargetOf(target);
  request.mutable_key()->set_commit(CommitOf(commit));
  request.set_view(v1::GetReportRequest::TOTALS);
  Require(Call(stub, &Stub::GetReport, request).build().stripped_bytes() ==
              SizeOf(target, commit),
          "a wrong size");
}

// Reads one target's pages to the end before it goes on to `next_target`, so
// that old rows are read as often as new ones.
void AskForHistory(Stub& stub, int next_target,
                   v1::ListBuildsRequest& request) {
  if (request.page_token().empty())
    *request.mutable_target() = TargetOf(next_target);
  // The clients share the server's cores, and an arena makes them cheaper.
  google::protobuf::Arena arena;
  auto& page = *google::protobuf::Arena::Create<v1::ListBuildsResponse>(&arena);
  grpc::ClientContext context;
  const grpc::Status status = stub.ListBuilds(&context, request, &page);
  Require(status.ok(), status.error_message());
  Require(page.builds_size() == 50, "a page that is not full");
  request.set_page_token(page.next_page_token());
}

void Query(const std::string& address, int reports) {
  std::vector<std::vector<double>> by_client(kClients);
  const absl::Time end = absl::Now() + kQueryTime;
  const double seconds = RunClients(address, [&](Stub& stub, int client) {
    std::mt19937 random(std::random_device{}());
    v1::ListBuildsRequest history;
    history.set_branch("main");
    std::vector<double>& times = by_client[client];
    for (absl::Time start = absl::Now(); start < end; start = absl::Now()) {
      if (times.size() % 2 == 0) {
        AskForSize(stub, random() % kTargets, random() % (reports / kTargets));
      } else {
        AskForHistory(stub, random() % kTargets, history);
      }
      times.push_back(absl::ToDoubleMilliseconds(absl::Now() - start));
    }
  });
  std::vector<double> all;
  for (const auto& times : by_client)
    all.insert(all.end(), times.begin(), times.end());
  std::sort(all.begin(), all.end());
  absl::PrintF(R"({"per_second": %f, "p50_ms": %f, "p99_ms": %f})",
               all.size() / seconds, all[all.size() / 2],
               all[all.size() * 99 / 100]);
}

// Returns the median milliseconds of a check that finds no baseline.
double TimeCheck(Stub& stub, int commit, const std::string& branch) {
  v1::CheckBuildRequest request;
  *request.mutable_target() = TargetOf(0);
  request.set_commit(CommitOf(commit));
  request.add_ancestors(CommitOf(commit - 1));
  request.set_baseline_branch(branch);
  std::vector<double> times(21);
  for (double& time : times) {
    const absl::Time start = absl::Now();
    Require(Call(stub, &Stub::CheckBuild, request).verdict() ==
                v1::CheckBuildResponse::NO_BASELINE,
            "a baseline");
    time = absl::ToDoubleMilliseconds(absl::Now() - start);
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

void Lonely(const std::string& address, int reports) {
  const std::unique_ptr<Stub> stub = Connect(address);
  v1::RecordReportRequest orphan = Push(0, reports, 0);
  orphan.clear_parent();
  orphan.set_branch("orphan");
  Call(*stub, &Stub::RecordReport, orphan);
  const int newest = reports / kTargets - 1;
  absl::PrintF(R"({"empty_ms": %f, "unrelated_ms": %f})",
               TimeCheck(*stub, newest, "absent"),
               TimeCheck(*stub, newest, "orphan"));
}

void Large(const std::string& address, int symbols) {
  const std::unique_ptr<Stub> stub = Connect(address);
  Call(*stub, &Stub::RecordReport, Push(kTargets, 0, symbols));
  const v1::RecordReportRequest push = Push(kTargets, 1, symbols);
  const absl::Time start = absl::Now();
  Call(*stub, &Stub::RecordReport, push);
  const absl::Time pushed = absl::Now();
  v1::CompareReportsRequest compare;
  *compare.mutable_head()->mutable_target() = push.target();
  compare.set_max_changes(symbols);
  Require(Call(*stub, &Stub::CompareReports, compare).diff().symbols_size() ==
              symbols / 100,
          "a wrong diff");
  absl::PrintF(R"({"megabytes": %f, "push_s": %f, "compare_s": %f})",
               push.ByteSizeLong() / 1e6, absl::ToDoubleSeconds(pushed - start),
               absl::ToDoubleSeconds(absl::Now() - pushed));
}

}  // namespace
}  // namespace whittle

int main(int argc, char** argv) {
  int count = 0;
  whittle::Require(argc == 4 && absl::SimpleAtoi(argv[3], &count),
                   "usage: load fill|query|lonely|large ADDRESS COUNT");
  const std::string mode = argv[1];
  (mode == "fill"     ? whittle::Fill
   : mode == "lonely" ? whittle::Lonely
   : mode == "large"  ? whittle::Large
                      : whittle::Query)(argv[2], count);
}
