// Loads flatbuffer models.

#include "runtime/loader/flat_schema.h"
#include "tests/fuzz/fuzzing.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const whittle::core::Value file = whittle::fuzz::Borrow(data, size);
  if (!whittle::loader::flat::IsFlatbuffer(
          {file.storage()->data, file.storage()->size}))
    return -1;  // Keeps it out of the corpus.
  whittle::fuzz::LoadOnly(file);
  return 0;
}
