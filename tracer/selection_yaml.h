// A selection in the format of PyTorch's model_tracer. docs/selection.md says
// what Whittle adds to it, and how it reads the files of other tools.

#ifndef WHITTLE_TRACER_SELECTION_YAML_H_
#define WHITTLE_TRACER_SELECTION_YAML_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tracer/selection.h"

namespace whittle::tracer {

// Sorted, so that equal selections give equal text.
std::string ToYaml(const Selection& selection);

// Reads Whittle's YAML, PyTorch's, ExecuTorch's or a plain list of operators.
// Adds a line to `warnings` for each operator that Whittle does not have.
absl::StatusOr<Selection> ParseSelection(std::string_view text,
                                         std::vector<std::string>& warnings);

// The union of such files. Messages name the file.
absl::StatusOr<Selection> ReadSelections(const std::vector<std::string>& paths,
                                         std::vector<std::string>& warnings);

}  // namespace whittle::tracer

#endif  // WHITTLE_TRACER_SELECTION_YAML_H_
