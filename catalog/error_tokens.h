// Turns the errors of a runtime without error text back into text. See
// runtime/core/format.h for their form.

#ifndef WHITTLE_CATALOG_ERROR_TOKENS_H_
#define WHITTLE_CATALOG_ERROR_TOKENS_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace whittle::catalog {

// Replaces each token in `message`, and keeps all else. Fails if it has no
// token that this Whittle knows.
absl::StatusOr<std::string> ExplainError(std::string_view message);

}  // namespace whittle::catalog

#endif  // WHITTLE_CATALOG_ERROR_TOKENS_H_
