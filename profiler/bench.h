// `whittle bench`. docs/speed.md is its manual.

#ifndef WHITTLE_PROFILER_BENCH_H_
#define WHITTLE_PROFILER_BENCH_H_

#include <cstdint>
#include <iosfwd>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "model/examples.h"

namespace whittle::profiler {

struct BenchRequest {
  std::string model;
  std::string method = "forward";
  model::InputFlags inputs;
  std::string pt_inputs;  // A file that PyTorch saved, in place of `inputs`.
  int iterations = 20;
  int warm_ups = 3;
  int threads = 1;
  bool plan_memory = true;
  bool profile = false;
  bool compare_results = false;
  std::string trace;
};

// `open` gives the program that a device would get for the request's model.
absl::Status Bench(
    const BenchRequest& request,
    absl::FunctionRef<absl::StatusOr<model::Model>(const std::string&)> open,
    std::ostream& report);

}  // namespace whittle::profiler

#endif  // WHITTLE_PROFILER_BENCH_H_
