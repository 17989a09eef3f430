// Loads compact files.

#include <cstddef>
#include <cstring>
#include <vector>

#include "runtime/loader/compact_format.h"
#include "tests/fuzz/fuzzing.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using whittle::loader::compact::Header;
  if (size < sizeof(Header)) return -1;
  // Otherwise the header would stop every mutation that changes the size.
  std::vector<uint8_t> file(data, data + size);
  const auto stated = static_cast<int64_t>(size);
  std::memcpy(&file[offsetof(Header, size)], &stated, sizeof(stated));
  whittle::fuzz::LoadOnly(whittle::fuzz::Borrow(file.data(), size));
  return 0;
}
