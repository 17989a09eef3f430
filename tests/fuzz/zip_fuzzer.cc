// Loads archives in every form, and compares Inflate with zlib.

#include <cstdlib>
#include <string>

#include "runtime/loader/inflate.h"
#include "tests/fuzz/fuzzing.h"
#include "zlib.h"

namespace {

// Whatever zlib accepts as a raw deflate stream must give the same bytes.
void CompareWithZlib(const uint8_t* data, size_t size) {
  std::string expected(size_t{1} << 16, '\0');
  z_stream stream = {.next_in = const_cast<uint8_t*>(data),
                     .avail_in = static_cast<uInt>(size),
                     .next_out = reinterpret_cast<Bytef*>(expected.data()),
                     .avail_out = static_cast<uInt>(expected.size())};
  inflateInit2(&stream, -MAX_WBITS);
  const bool valid = inflate(&stream, Z_FINISH) == Z_STREAM_END;
  expected.resize(stream.total_out);
  inflateEnd(&stream);

  std::string ours(expected.size(), '\0');
  const bool accepted = whittle::loader::Inflate(
      {reinterpret_cast<const char*>(data), static_cast<int64_t>(size)},
      ours.data(), std::ssize(ours));
  if (valid && (!accepted || ours != expected)) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  CompareWithZlib(data, size);
  whittle::fuzz::LoadOnly(whittle::fuzz::Borrow(data, size));
  return 0;
}
