// Any step of a recursive translation may fail, so within this folder a failure
// is an exception. The entry points turn it into a status.

#ifndef WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_ERROR_H_
#define WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_ERROR_H_

#include <stdexcept>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace whittle::compiler::torchscript {

class ImportError : public std::runtime_error {
 public:
  explicit ImportError(const absl::Status& status)
      : std::runtime_error(std::string(status.message())),
        code_(status.code()) {}

  absl::Status status() const { return {code_, what()}; }

 private:
  absl::StatusCode code_;
};

inline void ThrowIfError(const absl::Status& status) {
  if (!status.ok()) throw ImportError(status);
}

// For what PyTorch would not have written.
template <typename... Parts>
[[noreturn]] void Damaged(const Parts&... cause) {
  throw ImportError(absl::InvalidArgumentError(absl::StrCat(
      "the file is damaged: ", cause..., "; save the model again")));
}

// For a file that is past one of the importer's limits.
template <typename... Parts>
[[noreturn]] void OverLimit(const Parts&... cause) {
  throw ImportError(absl::ResourceExhaustedError(absl::StrCat(
      cause..., ", which is the limit; split or simplify the model")));
}

// Counts one level of a recursion for as long as it lives.
class NestingLevel {
 public:
  NestingLevel(int& depth, int limit, const char* what) : depth_(depth) {
    if (depth >= limit) OverLimit(what, " nest more than ", limit, " deep");
    ++depth_;
  }
  NestingLevel(const NestingLevel&) = delete;
  NestingLevel& operator=(const NestingLevel&) = delete;
  ~NestingLevel() { --depth_; }

 private:
  int& depth_;
};

}  // namespace whittle::compiler::torchscript

#endif  // WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_ERROR_H_
