// Values as text, for the command line.

#ifndef WHITTLE_CLI_VALUE_TEXT_H_
#define WHITTLE_CLI_VALUE_TEXT_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/core/value.h"

namespace whittle::cli {

// JSON, except that a tensor is like `float32[2, 3] {1, 2, ...}`, with at most
// `elements` of them.
std::string ValueText(const core::Value& value, int elements = 8);

// Reads JSON as a value of a TorchScript type. A Tensor is the path of a .npy
// or .npz file. A str that is the whole value needs no quotes.
absl::StatusOr<core::Value> ParseValue(const std::string& text,
                                       std::string_view type);

}  // namespace whittle::cli

#endif  // WHITTLE_CLI_VALUE_TEXT_H_
