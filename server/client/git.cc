#include "server/client/git.h"

#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "server/common/api_limits.h"
#include "server/common/process.h"
#include "sizer/names.h"

namespace whittle::server::git {
namespace {

// Returns git's output, or "" if it fails.
std::string Git(std::vector<std::string> words) {
  words.insert(words.begin(), "git");
  const absl::StatusOr<Outcome> outcome =
      RunCommand({.words = std::move(words)});
  if (!outcome.ok() || outcome->exit_code != 0) return "";
  return std::string(absl::StripTrailingAsciiWhitespace(outcome->output));
}

std::string CleanSubject(std::string_view subject) {
  std::string clean =
      sizer::Printable(absl::StrReplaceAll(subject, {{"\t", " "}}));
  if (clean.size() <= kMaxSubjectBytes) return clean;
  size_t end = kMaxSubjectBytes;
  while ((clean[end] & 0xC0) == 0x80) --end;  // Inside a character.
  return clean.substr(0, end);
}

// A shallow clone has no history, but its commit still names its parent.
std::vector<std::string> ParentInObject(const std::string& id) {
  const std::string object = Git({"cat-file", "commit", id});
  for (std::string_view line : absl::StrSplit(object, '\n')) {
    if (line.empty()) break;
    if (absl::ConsumePrefix(&line, "parent ")) return {std::string(line)};
  }
  return {};
}

}  // namespace

std::optional<Commit> ReadCommit(const std::string& revision) {
  if (revision.starts_with('-')) return std::nullopt;
  Commit commit;
  commit.id = Git({"rev-parse", "--verify", "--quiet", revision + "^{commit}"});
  if (commit.id.empty()) return std::nullopt;

  const std::string summary =
      Git({"log", "-1", "--no-show-signature", "--encoding=UTF-8",
           "--format=%ct %s", commit.id, "--"});
  const std::pair<std::string_view, std::string_view> fields =
      absl::StrSplit(summary, absl::MaxSplits(' ', 1));
  if (!absl::SimpleAtoi(fields.first, &commit.unix_seconds))
    return std::nullopt;
  commit.subject = CleanSubject(fields.second);

  const std::string line =
      Git({"rev-list", "--first-parent", "--skip=1",
           absl::StrCat("--max-count=", kMaxAncestors), commit.id, "--"});
  commit.ancestors = absl::StrSplit(line, '\n', absl::SkipEmpty());
  if (commit.ancestors.empty()) commit.ancestors = ParentInObject(commit.id);
  return commit;
}

std::string CurrentBranch() {
  std::string branch = Git({"branch", "--show-current"});
  for (const char* variable : {"GITHUB_HEAD_REF", "GITHUB_REF_NAME",
                               "CI_COMMIT_REF_NAME", "BUILDKITE_BRANCH"}) {
    const char* value = std::getenv(variable);
    if (branch.empty() && value != nullptr) branch = value;
  }
  return branch;
}

std::string ProjectName() {
  std::string place = Git({"config", "--get", "remote.origin.url"});
  if (place.empty()) place = Git({"rev-parse", "--show-toplevel"});
  std::string_view name = place;
  for (const char* ending : {"/", ".git", "/"})
    absl::ConsumeSuffix(&name, ending);
  return std::string(name.substr(name.find_last_of("/:") + 1));
}

std::string UserName() {
  return sizer::Printable(Git({"config", "--get", "user.name"}));
}

bool HasUncommittedChanges() {
  return !Git({"--no-optional-locks", "status", "--porcelain",
               "--untracked-files=no"})
              .empty();
}

}  // namespace whittle::server::git
