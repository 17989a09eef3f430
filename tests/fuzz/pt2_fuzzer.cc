// Imports torch.export archives.

#include <cstddef>
#include <cstdint>

#include "tests/fuzz/records.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return whittle::fuzz::ImportRecords(data, size);
}
