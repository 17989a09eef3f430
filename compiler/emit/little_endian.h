#ifndef WHITTLE_COMPILER_EMIT_LITTLE_ENDIAN_H_
#define WHITTLE_COMPILER_EMIT_LITTLE_ENDIAN_H_

#include <cstdint>
#include <string>

namespace whittle::compiler {

inline void AppendNumber(std::string& bytes, uint64_t number, int width) {
  for (int i = 0; i < width; ++i) bytes += static_cast<char>(number >> 8 * i);
}

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_EMIT_LITTLE_ENDIAN_H_
