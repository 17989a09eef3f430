#ifndef WHITTLE_CLI_RUN_MODEL_H_
#define WHITTLE_CLI_RUN_MODEL_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace whittle::cli {

struct RunRequest {
  std::string model;
  std::string init_net;
  std::string method = "forward";
  std::string inputs;  // As for model::ReadArrays: the Tensor parameters.
  std::vector<std::string> args;  // For the other parameters, in order.
  std::string outputs;
  int64_t iterations = 0;
};

// Runs a method on the full runtime and prints its result. With neither inputs
// nor args, it uses the method's first stored example if there is one.
absl::Status RunModel(const RunRequest& request);

}  // namespace whittle::cli

#endif  // WHITTLE_CLI_RUN_MODEL_H_
