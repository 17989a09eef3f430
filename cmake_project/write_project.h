// Writes a folder of sources with a CMakeLists.txt. docs/without-bazel.md is
// its manual.

#ifndef WHITTLE_CMAKE_PROJECT_WRITE_PROJECT_H_
#define WHITTLE_CMAKE_PROJECT_WRITE_PROJECT_H_

#include <iosfwd>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "compiler/aot/compile.h"
#include "tracer/tracer.h"

namespace whittle::cmake_project {

struct Destination {
  // It must be new, empty or an earlier export.
  std::string folder;
  std::string name;  // The default is made from the first model's file name.
  bool error_text = true;
  // For a pruned runtime: whether to add a Gradle module and a Swift package.
  bool android = false;
  bool swift = false;
  std::string cpu_features = catalog::kDefaultCpuFeatures;
};

// A model that is not a lite interpreter file is optimised, and its .ptl goes
// into the folder. `init_nets` are those of the Caffe2 models, in order.
absl::Status ExportRuntime(tracer::TraceRequest request,
                           const std::vector<std::string>& init_nets,
                           Destination destination, std::ostream& report);

// The request's name and outputs are not read.
absl::Status ExportCompiled(aot::CompileRequest request,
                            Destination destination, std::ostream& report);

}  // namespace whittle::cmake_project

#endif  // WHITTLE_CMAKE_PROJECT_WRITE_PROJECT_H_
