#include "sizer/partition.h"

#include <algorithm>
#include <bit>
#include <map>
#include <string>

namespace whittle::sizer {
namespace {

// More memory than any processor addresses.
constexpr uint64_t kLargestMemory = uint64_t{1} << 52;

// The ranges of the file that sections have taken.
class Claims {
 public:
  // Takes a range, and returns how much of it was free.
  uint64_t Take(uint64_t start, uint64_t size) {
    if (size == 0) return 0;
    const uint64_t end = start + size;
    uint64_t merged_start = start, merged_end = end;
    auto range = ends_.upper_bound(start);
    if (range != ends_.begin() && std::prev(range)->second >= start) --range;
    for (; range != ends_.end() && range->first <= end;
         range = ends_.erase(range)) {
      size -= std::min(end, range->second) - std::max(start, range->first);
      merged_start = std::min(merged_start, range->first);
      merged_end = std::max(merged_end, range->second);
    }
    ends_[merged_start] = merged_end;
    return size;
  }

 private:
  std::map<uint64_t, uint64_t> ends_;  // By start. No two touch.
};

// Whether a gap between symbols is only there to align the next one.
bool IsPadding(const Layout::Section& section, std::string_view contents,
               uint64_t start, uint64_t end) {
  const uint64_t size = end - start;
  if (size >= section.alignment || end % std::bit_ceil(size + 1) != 0)
    return false;
  if (section.executable || end > section.file_bytes) return true;
  return contents.substr(section.offset + start, size)
             .find_first_not_of('\0') == std::string_view::npos;
}

void SplitSection(uint32_t index, const Layout::Section& section,
                  std::span<const Layout::Symbol> symbols,
                  std::string_view contents, std::vector<Part>& parts) {
  const uint64_t size = std::max(section.file_bytes, section.memory_bytes);
  Part rest = {.section = index,
               .file_bytes = section.file_bytes,
               .memory_bytes = section.memory_bytes};
  // A PE section may end in zeros that are in memory alone.
  const auto take = [&](uint64_t start, uint64_t end, Part& part) {
    const auto below = [&](uint64_t limit) {
      return std::min(end, limit) - std::min(start, limit);
    };
    part.file_bytes += below(section.file_bytes);
    part.memory_bytes += below(section.memory_bytes);
    rest.file_bytes -= below(section.file_bytes);
    rest.memory_bytes -= below(section.memory_bytes);
  };

  const auto end_of = [&](const Layout::Symbol& symbol) {
    return symbol.offset + std::min(symbol.size, size - symbol.offset);
  };
  Part padding = {.section = index, .padding = true};
  uint64_t covered = 0;
  for (size_t i = 0, next = 0; i < symbols.size() && symbols[i].offset < size;
       i = next) {
    const uint64_t start = symbols[i].offset, end = end_of(symbols[i]);
    next = i + 1;
    while (next < symbols.size() && symbols[next].offset < end &&
           end_of(symbols[next]) <= end) {
      ++next;
    }
    if (start > covered && IsPadding(section, contents, covered, start)) {
      take(covered, start, padding);
    }
    parts.push_back(
        {.section = index, .symbols = symbols.subspan(i, next - i)});
    take(std::max(start, covered), end, parts.back());
    covered = end;
  }
  for (const Part& part : {padding, rest}) {
    if (part.file_bytes != 0 || part.memory_bytes != 0) parts.push_back(part);
  }
}

}  // namespace

absl::StatusOr<std::vector<Part>> Partition(std::string_view contents,
                                            Layout& layout) {
  layout.sections.push_back({.name = std::string(kPadding),
                             .file_bytes = contents.size(),
                             .remainder = true});
  std::erase_if(layout.symbols, [](auto& symbol) { return symbol.size == 0; });
  std::sort(layout.symbols.begin(), layout.symbols.end());

  std::vector<Part> parts;
  parts.reserve(layout.symbols.size() + 2 * layout.sections.size());
  Claims claims;
  uint64_t memory = 0;
  auto next = layout.symbols.cbegin();
  for (uint32_t i = 0; i < layout.sections.size(); ++i) {
    Layout::Section& section = layout.sections[i];
    const uint64_t free = claims.Take(section.offset, section.file_bytes);
    if (free != section.file_bytes && !section.remainder) {
      return absl::InvalidArgumentError(section.name +
                                        " overlaps another section");
    }
    if (section.memory_bytes > kLargestMemory - memory) {
      return absl::InvalidArgumentError(section.name +
                                        " is larger than any memory");
    }
    memory += section.memory_bytes;
    section.file_bytes = free;
    const auto first = next;
    while (next != layout.symbols.cend() && next->section == i) ++next;
    SplitSection(i, section, {first, next}, contents, parts);
  }
  return parts;
}

}  // namespace whittle::sizer
