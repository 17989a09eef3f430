#ifndef WHITTLE_CLI_INSPECT_MODEL_H_
#define WHITTLE_CLI_INSPECT_MODEL_H_

#include <string>

#include "absl/status/statusor.h"

namespace whittle::cli {

// What `whittle inspect` prints. A model that cannot be imported because
// Whittle lacks something is described too, with all that is lacking.
absl::StatusOr<std::string> DescribeFile(const std::string& path,
                                         const std::string& init_net);

}  // namespace whittle::cli

#endif  // WHITTLE_CLI_INSPECT_MODEL_H_
