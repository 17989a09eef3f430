// The ELF header and program headers: all that a loader reads. LLVM opens no
// file whose section headers are damaged, so these are read directly.

#ifndef WHITTLE_SIZER_BINARY_ELF_HEADERS_H_
#define WHITTLE_SIZER_BINARY_ELF_HEADERS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace whittle::sizer {

struct ElfHeaders {
  struct Segment {
    uint64_t index = 0;
    uint64_t offset = 0, file_bytes = 0, memory_bytes = 0;
  };

  uint8_t word = 0;  // The bytes of an address.
  bool little_endian = true;
  uint64_t size = 0;
  uint64_t segments_offset = 0, segments_size = 0;
  uint64_t sections_offset = 0, section_header_size = 0;
  std::vector<Segment> loaded;  // Each is within the file.
  // Whether it names an interpreter, or says that it is a PIE.
  bool is_program = false;
};

absl::StatusOr<ElfHeaders> ReadElfHeaders(std::string_view bytes);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_BINARY_ELF_HEADERS_H_
