#include "server/rpc/upload.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "server/common/process.h"
#include "server/rpc/message_limits.h"
#include "server/service/request_checks.h"
#include "sizer/analyze.h"
#include "sizer/names/names.h"
#include "sizer/units.h"
#include "util/status_macros.h"

namespace whittle::server {
namespace {

// The child's exit codes, and what it has written with each.
constexpr int kAnalyzed = 0;      // The report.
constexpr int kRefused = 10;      // Why the file cannot be read.
constexpr int kOutOfMemory = 11;  // Nothing.
constexpr int kTooLarge = 12;     // The limit that the report is over.

constexpr char kStandardInput[] = "/dev/fd/0";

// The file has no name, so nothing is left behind, however the server ends.
absl::StatusOr<int> OpenScratchFile() {
  const char* folder = std::getenv("TMPDIR");
  std::string path =
      absl::StrCat(folder != nullptr ? folder : "/tmp", "/whittle-XXXXXX");
  const int file = mkostemp(path.data(), O_CLOEXEC);
  if (file < 0) {
    return absl::UnavailableError(
        absl::ErrnoToStatus(errno, "the server cannot make a temporary file")
            .message());
  }
  unlink(path.c_str());
  return file;
}

absl::Status WriteAll(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(file, bytes.data(), bytes.size());
    if (count < 0) {
      return absl::ResourceExhaustedError(
          absl::ErrnoToStatus(errno, "the server cannot store the upload")
              .message());
    }
    bytes.remove_prefix(count);
  }
  return absl::OkStatus();
}

// Returns the name that the client gave.
absl::StatusOr<std::string> Receive(const UploadStream& stream,
                                    int64_t max_bytes, int file) {
  std::string name;
  int64_t announced = 0;
  int64_t received = 0;
  const auto store = [&](const v1::AnalyzeBinaryRequest& piece) {
    if (name.empty()) {
      WHITTLE_RETURN_IF_ERROR(Validate(piece));
      name = piece.name().empty() ? "upload" : piece.name();
      announced = piece.size_bytes();
    }
    received += std::ssize(piece.chunk());
    if (std::max(announced, received) > max_bytes) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "the upload is over the server's limit of ",
          sizer::FormatRounded(max_bytes),
          "; analyse it on the client, with `whittle report push`"));
    }
    return WriteAll(file, piece.chunk());
  };
  WHITTLE_RETURN_IF_ERROR(stream.for_each_piece(store));
  if (name.empty()) return absl::InvalidArgumentError("the upload is empty");
  if (announced != 0 && announced != received) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the upload has ", received, " bytes, but size_bytes is ", announced));
  }
  return name;
}

// The server's environment may hold the database's password.
std::vector<std::string> ChildEnvironment() {
  const char* libraries = std::getenv("LD_LIBRARY_PATH");
  if (libraries == nullptr) return {};
  return {absl::StrCat("LD_LIBRARY_PATH=", libraries)};
}

void Restrict(int resource, rlim_t limit) {
  rlimit limits{};
  getrlimit(resource, &limits);
  limits.rlim_cur = limits.rlim_max = std::min(limit, limits.rlim_max);
  if (setrlimit(resource, &limits) != 0) std::abort();
}

[[noreturn]] void Exit(int code, std::string_view output) {
  if (!WriteAll(STDOUT_FILENO, output).ok()) std::abort();
  _exit(code);
}

}  // namespace

absl::StatusOr<v1::AnalyzeBinaryResponse> UploadAnalyzer::Analyze(
    const UploadStream& stream) {
  WHITTLE_ASSIGN_OR_RETURN(const int file, OpenScratchFile());
  const absl::Cleanup close_file = [file] { close(file); };
  WHITTLE_ASSIGN_OR_RETURN(const std::string name,
                           Receive(stream, limits_.max_bytes, file));
  while (!free_slots_.try_acquire_for(std::chrono::milliseconds(100))) {
    if (stream.is_cancelled()) return absl::CancelledError("the client left");
  }
  const absl::Cleanup free_slot = [this] { free_slots_.release(); };
  v1::AnalyzeBinaryResponse response;
  WHITTLE_ASSIGN_OR_RETURN(*response.mutable_report(), RunChild(file, stream));
  response.mutable_report()->set_name(name);
  return response;
}

absl::StatusOr<v1::Report> UploadAnalyzer::RunChild(
    int file, const UploadStream& stream) {
  const absl::Time deadline = absl::Now() + absl::Seconds(limits_.seconds);
  const auto keep_going = [&] {
    if (stream.is_cancelled()) return absl::CancelledError("the client left");
    if (absl::Now() < deadline) return absl::OkStatus();
    return absl::ResourceExhaustedError(
        absl::StrCat("the analysis passed the server's limit of ",
                     limits_.seconds, " seconds"));
  };
  WHITTLE_ASSIGN_OR_RETURN(const Outcome outcome,
                           RunCommand({.words = child_,
                                       .input = file,
                                       .environment = ChildEnvironment(),
                                       .keep_going = keep_going}));
  v1::Report report;
  if (outcome.exit_code == kAnalyzed && report.ParseFromString(outcome.output))
    return report;
  if (outcome.exit_code == kRefused)
    return absl::InvalidArgumentError(sizer::Printable(outcome.output));
  if (outcome.exit_code == kTooLarge)
    return absl::ResourceExhaustedError(sizer::Printable(outcome.output));
  const std::string memory = sizer::FormatRounded(limits_.memory_bytes);
  if (outcome.exit_code == kOutOfMemory) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "the analysis passed the server's limit of ", memory, " of memory"));
  }
  return absl::InternalError(absl::StrCat(
      "the analysis crashed (", outcome.exit_code,
      "); the file may be damaged, or need over ", memory, " of memory"));
}

void AnalyzeStandardInput(const UploadLimits& limits) {
#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
  Restrict(RLIMIT_CORE, 0);
  Restrict(RLIMIT_DATA, limits.memory_bytes);
  std::set_new_handler([] { _exit(kOutOfMemory); });

  const absl::StatusOr<v1::Report> report = sizer::AnalyzeFile(kStandardInput);
  if (!report.ok()) {
    Exit(kRefused, absl::StrReplaceAll(report.status().message(),
                                       {{kStandardInput, "the upload"}}));
  }
  // The server parses the report, so it has the limits of a request.
  const std::string output = report->SerializeAsString();
  google::protobuf::io::ArrayInputStream bytes(output.data(), output.size());
  const absl::Status fits =
      WeighMessage(bytes, *v1::Report::descriptor(), limits.max_message_bytes)
          .status();
  if (!fits.ok())
    Exit(kTooLarge, absl::StrCat("the upload's report: ", fits.message()));
  Exit(kAnalyzed, output);
}

}  // namespace whittle::server
