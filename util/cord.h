#ifndef WHITTLE_UTIL_CORD_H_
#define WHITTLE_UTIL_CORD_H_

#include <string_view>

#include "absl/strings/cord.h"

namespace whittle::util {

// Use this for a temporary string. Cord's own overloads for one do not link
// when gcc built abseil and clang builds the caller, as the two mangle them
// differently.
inline absl::Cord CordOf(std::string_view text) { return absl::Cord(text); }

}  // namespace whittle::util

#endif  // WHITTLE_UTIL_CORD_H_
