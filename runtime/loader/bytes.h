#ifndef WHITTLE_RUNTIME_LOADER_BYTES_H_
#define WHITTLE_RUNTIME_LOADER_BYTES_H_

#include <cstdint>
#include <cstring>

namespace whittle::loader {

// Part of a file. It may be at any address.
struct Bytes {
  const char* data = nullptr;
  int64_t size = 0;

  bool found() const { return data != nullptr; }
  bool Has(int64_t at, int64_t count) const {
    return at >= 0 && count >= 0 && count <= size - at;
  }

  bool HasText(int64_t at, const char* text) const {
    const auto length = static_cast<int64_t>(std::strlen(text));
    return Has(at, length) && std::memcmp(data + at, text, length) == 0;
  }

  // The little-endian number of `width` bytes at `at`, or 0 if that is outside.
  int64_t Number(int64_t at, int width) const {
    uint64_t number = 0;
    if (!Has(at, width)) return 0;
    while (width-- > 0)
      number = number << 8 | static_cast<uint8_t>(data[at + width]);
    return static_cast<int64_t>(number);
  }
};

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_BYTES_H_
