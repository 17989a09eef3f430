#ifndef WHITTLE_UTIL_STATUS_MACROS_H_
#define WHITTLE_UTIL_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define WHITTLE_RETURN_IF_ERROR(expression)                   \
  do {                                                        \
    if (absl::Status failure = (expression); !failure.ok()) { \
      return failure;                                         \
    }                                                         \
  } while (false)

// WHITTLE_ASSIGN_OR_RETURN(std::string text, ReadFile(path));
#define WHITTLE_ASSIGN_OR_RETURN(target, expression) \
  WHITTLE_ASSIGN_VIA(WHITTLE_NUMBERED(status_or_, __LINE__), target, expression)

#define WHITTLE_NUMBERED(name, line) WHITTLE_PASTE(name, line)
#define WHITTLE_PASTE(a, b) a##b
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define WHITTLE_ASSIGN_VIA(result, target, expression) \
  auto result = (expression);                          \
  if (!result.ok()) return std::move(result).status(); \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#endif  // WHITTLE_UTIL_STATUS_MACROS_H_
