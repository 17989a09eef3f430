// The reference graph of a program, joined with the manifests of its runtimes.
//
// Operators find kernels by a lookup that the linker does not see, and nothing
// in the file names a model. So the table gets these references instead of its
// own:
//
//   table -> model -> operator's entry -> kernel's entry
//
// Each entry refers, as in the file, to its function and strings. What removing
// something saves is then what can no longer be reached without its node.

#ifndef WHITTLE_SIZER_PROGRAM_GRAPH_H_
#define WHITTLE_SIZER_PROGRAM_GRAPH_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/manifest.pb.h"
#include "proto/report.pb.h"
#include "sizer/binary/binary.h"

namespace whittle::sizer {

// The CPU feature that a demangled symbol is a kernel's variant for, or "".
std::string CpuFeatureOf(std::string_view symbol);

class ProgramGraph {
 public:
  // `relocs` was linked with --emit-relocs.
  static absl::StatusOr<ProgramGraph> Read(const BinaryFile& relocs,
                                           const v1::LinkInfo& info);

  // Fills in the report's operators, kernels, dtypes, models and CPU features.
  void AddCosts(v1::Report& report) const;

  // For each operator, kernel or symbol that `name` means, the shortest chain
  // of references that keeps it. NotFound if it means none.
  absl::StatusOr<std::string> Explain(std::string_view name) const;

 private:
  using Nodes = std::vector<uint32_t>;

  // An operator, kernel, dtype, model or CPU feature. Two runtimes may each
  // have it.
  struct Item {
    Nodes nodes;
    v1::Cost cost;
  };
  using Items = std::map<std::string, Item>;

  absl::Status AddManifest(const v1::Manifest& manifest,
                           const ReferenceGraph::Array& operators,
                           const ReferenceGraph::Array& kernels);
  void FindKeepers();
  // The bytes that can be reached from `starts` and are not yet `seen`.
  int64_t Reach(Nodes starts, std::vector<bool>& seen) const;
  int64_t Saving(const Nodes& removed) const;
  Nodes Match(std::string_view name) const;
  std::string Chain(uint32_t node) const;

  ReferenceGraph graph_;
  Items operators_, kernels_, dtypes_, models_, cpu_features_;
  Nodes tables_;
  Nodes roots_;
  // What would be linked with empty tables, and the bytes beyond that.
  std::vector<bool> core_;
  int64_t selected_bytes_ = 0;
  // The next node on each node's shortest way to a root, which is its own
  // keeper.
  Nodes keeper_;
};

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_PROGRAM_GRAPH_H_
