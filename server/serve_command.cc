#include "server/serve_command.h"

#include <memory>

#include "absl/strings/str_cat.h"
#include "server/common/command_line.h"
#include "server/serve.h"
#include "sizer/units.h"
#include "util/process.h"

namespace whittle::server {
namespace {

constexpr char kChildFlag[] = "--analyze-stdin";
constexpr char kMemoryFlag[] = "--analysis-memory";
constexpr char kMessageFlag[] = "--max-message";

void AddSizeFlag(CLI::App& command, const std::string& name, int64_t& bytes,
                 int64_t most, const std::string& help) {
  const auto store = [name, &bytes, most](const std::string& text) {
    const absl::StatusOr<int64_t> parsed = sizer::ParseBytes(text);
    if (!parsed.ok())
      throw CLI::ValidationError(name, std::string(parsed.status().message()));
    if (*parsed == 0 || *parsed > most) {
      throw CLI::ValidationError(
          name, "must be from 1 byte to " + sizer::FormatRounded(most));
    }
    bytes = *parsed;
  };
  command.add_option_function<std::string>(name, store, help)
      ->type_name("SIZE")
      ->default_str(sizer::FormatRounded(bytes));
}

void AddSecurityFlags(CLI::App& command, ServeOptions& options) {
  const auto file = [&](const char* name, std::string& path, const char* help) {
    return command.add_option(name, path, help)->type_name("FILE");
  };
  SecurityFiles& files = options.security;
  CLI::Option* certificate =
      file("--tls-cert", files.certificate, "The certificate chain, as PEM");
  certificate->needs(file("--tls-key", files.private_key, "Its private key")
                         ->needs(certificate));
  file("--read-tokens", files.read_tokens, "Tokens that may read, one a line")
      ->needs(file("--write-tokens", files.write_tokens,
                   "Tokens that may read and write"));
  command.add_flag("--insecure", options.insecure,
                   "Listen beyond loopback without TLS and tokens");
}

void AddLimitFlags(CLI::App& command, ServeOptions& options) {
  constexpr int64_t kGiB = int64_t{1} << 30;
  AddSizeFlag(command, kMessageFlag, options.uploads.max_message_bytes, kGiB,
              "The largest request, and so the largest report");
  AddSizeFlag(command, "--max-upload", options.uploads.max_bytes, 64 * kGiB,
              "The largest binary that AnalyzeBinary takes");
  AddSizeFlag(command, kMemoryFlag, options.uploads.memory_bytes, 1024 * kGiB,
              "The memory that analysing an upload may use");
  command
      .add_option("--analysis-seconds", options.uploads.seconds,
                  "The time that it may take")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
}

}  // namespace

void DefineServeCommand(CLI::App& command, Action& action) {
  const auto options = std::make_shared<ServeOptions>();
  command.description("Runs the size service and its dashboard.");
  command.add_option("--listen", options->listen, "Where gRPC listens")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  command
      .add_option("--dashboard", options->dashboard,
                  "Where the dashboard listens; by default the next port")
      ->type_name("HOST:PORT");
  command
      .add_option("--database", options->database,
                  "An SQLite file or a postgresql:// URL; by default "
                  "~/.local/share/whittle/sizes.db")
      ->type_name("FILE|URL")
      ->envname("WHITTLE_DATABASE");
  command
      .add_option("--keep-symbols-days", options->keep_symbols_days,
                  "Drop the symbols of older reports, and keep their totals")
      ->check(CLI::PositiveNumber);
  AddSecurityFlags(command, *options);
  AddLimitFlags(command, *options);
  // The server runs itself with this flag to analyse an upload.
  const CLI::Option* is_child = command.add_flag(kChildFlag)->group("");

  command.callback([&command, &action, options, is_child] {
    if (is_child->count() > 0) AnalyzeStandardInput(options->uploads);
    std::vector<std::string>& child = options->analysis_command;
    child = {
        util::PathOfThisProgram(), kChildFlag,
        absl::StrCat(kMemoryFlag, "=", options->uploads.memory_bytes),
        absl::StrCat(kMessageFlag, "=", options->uploads.max_message_bytes)};
    if (command.get_parent() != nullptr)
      child.insert(child.begin() + 1, command.get_name());
    action = [options] { return Serve(*options); };
  });
}

int ServeMain(int argc, char** argv) {
  return RunAsProgram(DefineServeCommand, argc, argv);
}

}  // namespace whittle::server
