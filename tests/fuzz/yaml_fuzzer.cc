// Reads selections. What is written of one must read back with nothing lost.

#include <cstdint>
#include <cstdlib>

#include "tracer/selection_yaml.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace tracer = whittle::tracer;
  std::vector<std::string> warnings;
  const absl::StatusOr<tracer::Selection> selection = tracer::ParseSelection(
      {reinterpret_cast<const char*>(data), size}, warnings);
  // Every operator at every dtype is valid, and too slow to write each time.
  if (!selection.ok() || selection->operators.size() > 50) return 0;
  const absl::StatusOr<tracer::Selection> again =
      tracer::ParseSelection(tracer::ToYaml(*selection), warnings);
  if (!again.ok() || !tracer::FindMissing(*selection, *again).empty())
    std::abort();
  return 0;
}
