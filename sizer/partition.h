// Gives every byte of a file, and of its memory, to exactly one owner.

#ifndef WHITTLE_SIZER_PARTITION_H_
#define WHITTLE_SIZER_PARTITION_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "sizer/binary/binary.h"

namespace whittle::sizer {

struct Part {
  uint32_t section = 0;
  // The owner, then the other symbols that lie within it. If it is empty, the
  // part is the section's padding, or the rest of the section.
  std::span<const Layout::Symbol> symbols;
  bool padding = false;
  uint64_t file_bytes = 0;
  uint64_t memory_bytes = 0;
};

// Reorders the layout's symbols, which the parts point to, and adds a section
// for the bytes of `contents` that none covers. Fails if sections overlap.
absl::StatusOr<std::vector<Part>> Partition(std::string_view contents,
                                            Layout& layout);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_PARTITION_H_
