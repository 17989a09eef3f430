// Parses and imports full TorchScript files, which may run their __setstate__.

#include <cstddef>
#include <cstdint>

#include "model/limits.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/fuzz/records.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  whittle::model::ToolLimits() = whittle::fuzz::kLimits;
  return whittle::fuzz::ImportRecords(data, size);
}
