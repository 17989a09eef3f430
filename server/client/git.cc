#include "server/client/git.h"

#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "server/common/api_limits.h"
#include "server/common/process.h"
#include "sizer/names/names.h"
#include "util/status_macros.h"

extern "C" char** environ;

namespace whittle::server::git {
namespace {

std::string_view Variable(const char* name) {
  return absl::NullSafeStringView(std::getenv(name));
}

// Git's messages are told apart by their English words.
std::vector<std::string> EnvironmentInEnglish() {
  std::vector<std::string> variables = {"LC_ALL=C"};
  for (char** each = environ; *each != nullptr; ++each) {
    if (!absl::StartsWith(*each, "LC_ALL=")) variables.emplace_back(*each);
  }
  return variables;
}

absl::Status Failure(std::string_view errors) {
  std::string message = "git failed:";
  for (const std::string_view line :
       absl::StrSplit(errors, '\n', absl::SkipWhitespace())) {
    absl::StrAppend(
        &message, "\n  ",
        sizer::Printable(std::string(absl::StripAsciiWhitespace(line))));
  }
  absl::StrAppend(
      &message, "\n",
      absl::StrContains(errors, "safe.directory")
          ? "Another user owns the checkout, as is usual in a container job. "
            "Run that command in the job, before whittle."
          : "Repair the checkout, or run whittle outside it with --project "
            "and --commit.");
  return absl::FailedPreconditionError(message);
}

// Returns git's output, or "" if it has no answer.
absl::StatusOr<std::string> Git(std::vector<std::string> words) {
  words.insert(words.begin(), "git");
  const absl::StatusOr<Outcome> outcome =
      RunCommand({.words = std::move(words),
                  .environment = EnvironmentInEnglish(),
                  .keep_errors = true});
  if (absl::IsNotFound(outcome.status())) return "";
  WHITTLE_RETURN_IF_ERROR(outcome.status());
  if (outcome->exit_code == 0)
    return std::string(absl::StripTrailingAsciiWhitespace(outcome->output));
  const std::string& errors = outcome->errors;
  if (outcome->exit_code < 0) {
    return Failure(
        absl::StrCat(errors, "\nsignal ", -outcome->exit_code, " ended it"));
  }
  const bool complained = absl::StrContains(errors, "fatal:") ||
                          absl::StrContains(errors, "error:");
  if (!complained || absl::StrContains(errors, "not a git repository (or any"))
    return "";
  return Failure(errors);
}

std::string CleanSubject(std::string_view subject) {
  std::string clean =
      sizer::Printable(absl::StrReplaceAll(subject, {{"\t", " "}}));
  if (clean.size() <= kMaxSubjectBytes) return clean;
  size_t end = kMaxSubjectBytes;
  while ((clean[end] & 0xC0) == 0x80) --end;  // Inside a character.
  return clean.substr(0, end);
}

// A shallow clone has no history, but its commit still names its parents.
absl::StatusOr<std::vector<std::string>> ParentsOf(const std::string& id) {
  WHITTLE_ASSIGN_OR_RETURN(const std::string object,
                           Git({"cat-file", "commit", id}));
  std::vector<std::string> parents;
  for (std::string_view line : absl::StrSplit(object, '\n')) {
    if (line.empty()) break;
    if (absl::ConsumePrefix(&line, "parent ")) parents.emplace_back(line);
  }
  return parents;
}

// The subject tells where a container has none of the job's variables. A job
// may also check out the branch's own head, which can be a merge of another
// kind; GITHUB_SHA stays the trial merge.
bool IsTrialMerge(const Commit& commit,
                  const std::vector<std::string>& parents) {
  if (parents.size() != 2) return false;
  if (commit.subject.starts_with(absl::StrCat("Merge ", parents[1], " into ")))
    return true;
  const std::string_view merge = Variable("GITHUB_SHA");
  return Variable("GITHUB_EVENT_NAME") == "pull_request" &&
         (merge.empty() || merge == commit.id);
}

}  // namespace

absl::StatusOr<std::optional<Commit>> ReadCommit(const std::string& revision) {
  if (revision.starts_with('-')) return std::nullopt;
  Commit commit;
  WHITTLE_ASSIGN_OR_RETURN(commit.id, Git({"rev-parse", "--verify", "--quiet",
                                           revision + "^{commit}"}));
  if (commit.id.empty()) return std::nullopt;

  WHITTLE_ASSIGN_OR_RETURN(
      const std::string summary,
      Git({"log", "-1", "--no-show-signature", "--encoding=UTF-8",
           "--format=%ct %s", commit.id, "--"}));
  const std::pair<std::string_view, std::string_view> fields =
      absl::StrSplit(summary, absl::MaxSplits(' ', 1));
  if (!absl::SimpleAtoi(fields.first, &commit.unix_seconds))
    return std::nullopt;
  commit.subject = CleanSubject(fields.second);

  WHITTLE_ASSIGN_OR_RETURN(
      const std::string line,
      Git({"rev-list", "--first-parent", "--skip=1",
           absl::StrCat("--max-count=", kMaxAncestors), commit.id, "--"}));
  commit.ancestors = absl::StrSplit(line, '\n', absl::SkipEmpty());
  WHITTLE_ASSIGN_OR_RETURN(const std::vector<std::string> parents,
                           ParentsOf(commit.id));
  if (commit.ancestors.empty() && !parents.empty())
    commit.ancestors = {parents.front()};
  if (IsTrialMerge(commit, parents)) commit.pull_request_head = parents[1];
  return commit;
}

absl::StatusOr<std::string> CurrentBranch() {
  WHITTLE_ASSIGN_OR_RETURN(const std::string head,
                           Git({"symbolic-ref", "--quiet", "HEAD"}));
  std::string_view branch = absl::StripPrefix(head, "refs/heads/");
  // A pull request from a fork's main must not enter the history of this one's.
  if (branch.empty() &&
      Variable("GITHUB_HEAD_REF") != Variable("GITHUB_BASE_REF")) {
    branch = Variable("GITHUB_HEAD_REF");
  }
  for (const char* name :
       {"GITHUB_REF_NAME", "CI_COMMIT_REF_NAME", "BUILDKITE_BRANCH"}) {
    if (branch.empty()) branch = Variable(name);
  }
  return std::string(branch);
}

absl::StatusOr<std::string> ProjectName() {
  WHITTLE_ASSIGN_OR_RETURN(std::string place,
                           Git({"config", "--get", "remote.origin.url"}));
  if (place.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(place, Git({"rev-parse", "--show-toplevel"}));
  }
  std::string_view name = place;
  for (const char* ending : {"/", ".git", "/"})
    absl::ConsumeSuffix(&name, ending);
  return std::string(name.substr(name.find_last_of("/:") + 1));
}

absl::StatusOr<std::string> UserName() {
  WHITTLE_ASSIGN_OR_RETURN(const std::string name,
                           Git({"config", "--get", "user.name"}));
  return sizer::Printable(name);
}

absl::StatusOr<bool> HasUncommittedChanges() {
  WHITTLE_ASSIGN_OR_RETURN(const std::string changes,
                           Git({"--no-optional-locks", "status", "--porcelain",
                                "--untracked-files=no"}));
  return !changes.empty();
}

}  // namespace whittle::server::git
