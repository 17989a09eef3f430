// zlib writes the streams, so it is the reference.

#include "runtime/loader/inflate.h"

#include <zlib.h>

#include <optional>
#include <string>

#include "gtest/gtest.h"

namespace whittle::loader {
namespace {

std::string Deflated(std::string text, int level, int strategy) {
  z_stream stream = {};
  deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, 8, strategy);
  std::string out(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = out.size();
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

std::optional<std::string> Inflated(const std::string& stream, size_t size) {
  std::string out(size + 1, '#');
  const bool valid = Inflate({stream.data(), std::ssize(stream)}, out.data(),
                             static_cast<int64_t>(size));
  EXPECT_EQ(out.back(), '#');
  out.pop_back();
  return valid ? std::optional(out) : std::nullopt;
}

std::string Squares(int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += std::to_string(i * i % 9973) + ",";
  return text;
}

TEST(Inflate, ReadsStoredFixedAndDynamicBlocks) {
  for (const std::string& text :
       {std::string(), std::string(100'000, 'a'), Squares(30'000)}) {
    EXPECT_EQ(Inflated(Deflated(text, 0, Z_DEFAULT_STRATEGY), text.size()),
              text);
    for (const int strategy : {Z_FIXED, Z_HUFFMAN_ONLY, Z_DEFAULT_STRATEGY})
      EXPECT_EQ(Inflated(Deflated(text, 9, strategy), text.size()), text);
  }
}

TEST(Inflate, RefusesAnotherSizeAndEveryCutOffStream) {
  const std::string text = Squares(100);
  for (const int level : {0, 9}) {
    const std::string stream = Deflated(text, level, Z_DEFAULT_STRATEGY);
    EXPECT_FALSE(Inflated(stream, text.size() - 1));
    EXPECT_FALSE(Inflated(stream, text.size() + 1));
    for (size_t size = 0; size < stream.size(); ++size)
      EXPECT_FALSE(Inflated(stream.substr(0, size), text.size())) << size;
  }
}

TEST(Inflate, RefusesAReservedBlockAndAMatchBeforeTheStart) {
  EXPECT_FALSE(Inflated("\x07", 0));
  // A fixed block whose first symbol copies three bytes from one byte back.
  EXPECT_FALSE(Inflated({"\x03\x02\x00", 3}, 3));
}

}  // namespace
}  // namespace whittle::loader
