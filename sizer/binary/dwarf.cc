// Finds the source file that each symbol was compiled from.

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Support/DataExtractor.h"
#include "sizer/binary/formats.h"

namespace whittle::sizer {
namespace {

namespace dwarf = llvm::dwarf;

struct Range {
  uint64_t end;
  int source;
};

using Ranges = std::map<uint64_t, Range>;  // By start.

std::optional<uint64_t> VariableAddress(llvm::DWARFUnit& unit,
                                        const llvm::DWARFDie& die) {
  const auto location = die.find(dwarf::DW_AT_location);
  const auto block = location ? location->getAsBlock() : std::nullopt;
  if (!block) return std::nullopt;
  const llvm::DataExtractor data(*block, unit.isLittleEndian(),
                                 unit.getAddressByteSize());
  uint64_t at = 0;
  const uint8_t operation = data.getU8(&at);
  if (operation == dwarf::DW_OP_addr) return data.getAddress(&at);
  if (operation != dwarf::DW_OP_addrx) return std::nullopt;
  const auto entry = unit.getAddrOffsetSectionItem(data.getULEB128(&at));
  return entry ? std::optional(entry->Address) : std::nullopt;
}

// Collects the addresses of each source's code and data.
class SourceRanges {
 public:
  void Name(const llvm::DWARFUnit& unit, int source) {
    source_of_unit_[&unit] = source;
  }

  // Call it after all units are named. Returns false if the unit is damaged.
  bool Read(llvm::DWARFUnit& unit) {
    const bool mixed = !source_of_unit_.contains(&unit);
    bool whole = true;
    if (!mixed) {
      if (!AddCode(unit.collectAddressRanges(), source_of_unit_[&unit]))
        return false;
    }
    for (const llvm::DWARFDebugInfoEntry& entry : unit.dies()) {
      const llvm::DWARFDie die(&unit, &entry);
      if (mixed && entry.getTag() == dwarf::DW_TAG_subprogram)
        whole &= AddCode(die.getAddressRanges(), SourceOf(die));
      if (entry.getTag() != dwarf::DW_TAG_variable) continue;
      const auto address = VariableAddress(unit, die);
      if (address > 1U)
        data_.emplace(*address, Range{*address + 1, SourceOf(die)});
    }
    return whole;
  }

  // WebAssembly's code and data have separate address spaces.
  const Ranges& code() const { return code_; }
  const Ranges& data() const { return data_; }

 private:
  // With link-time optimisation, gcc puts the addresses of many sources into a
  // unit of its own. Each entry there refers to its origin in a source's unit,
  // through another entry if it is of a clone.
  int SourceOf(llvm::DWARFDie die) const {
    constexpr int kLongestChain = 8;  // Damage could make a cycle.
    for (int step = 0; die && step < kLongestChain; ++step) {
      const auto named = source_of_unit_.find(die.getDwarfUnit());
      if (named != source_of_unit_.end()) return named->second;
      const auto origin =
          die.find({dwarf::DW_AT_abstract_origin, dwarf::DW_AT_specification});
      if (!origin) break;
      die = die.getAttributeValueAsReferencedDie(*origin);
    }
    return -1;
  }

  bool AddCode(llvm::Expected<llvm::DWARFAddressRangesVector> ranges,
               int source) {
    if (!ranges) return ToStatus(ranges.takeError()).ok();
    for (const llvm::DWARFAddressRange& range : *ranges) {
      // Linkers give the code that they drop the address 0 or 1.
      if (range.LowPC > 1 && range.HighPC > range.LowPC)
        code_.emplace(range.LowPC, Range{range.HighPC, source});
    }
    return true;
  }

  std::map<const llvm::DWARFUnit*, int> source_of_unit_;
  Ranges code_, data_;
};

// The source of the first range that overlaps the symbol, or -1.
int SourceOf(const Ranges& ranges, uint64_t address, uint64_t size) {
  const auto after = ranges.upper_bound(address);
  if (after != ranges.begin() && std::prev(after)->second.end > address) {
    return std::prev(after)->second.source;
  }
  const bool inside = after != ranges.end() && after->first - address < size;
  return inside ? after->second.source : -1;
}

}  // namespace

void ReadSources(const llvm::object::ObjectFile& file, Layout& layout) {
  if (std::none_of(layout.sections.begin(), layout.sections.end(),
                   [](const Layout::Section& section) {
                     return section.name.ends_with("debug_info");
                   })) {
    return;
  }
  bool damaged = false;
  const auto note_damage = [&](llvm::Error error) {
    damaged = true;
    llvm::consumeError(std::move(error));
  };
  const auto context = llvm::DWARFContext::create(
      file, llvm::DWARFContext::ProcessDebugRelocations::Process, nullptr, "",
      note_damage, note_damage);

  SourceRanges ranges;
  std::vector<llvm::DWARFUnit*> units;
  const auto first = static_cast<int>(layout.sources.size());
  for (const auto& unit : context->compile_units()) {
    // Split DWARF leaves only the name of its file, which is never opened.
    const std::string_view name = dwarf::toStringRef(unit->getUnitDIE().find(
        {dwarf::DW_AT_name, dwarf::DW_AT_dwo_name, dwarf::DW_AT_GNU_dwo_name}));
    if (name.empty()) continue;
    if (!file.isRelocatableObject()) units.push_back(unit.get());
    if (name.ends_with(kGccLtoUnit)) continue;
    ranges.Name(*unit, static_cast<int>(layout.sources.size()));
    // rustc appends "/@/" and a name with a hash.
    layout.sources.emplace_back(name.substr(0, name.find("/@/")));
  }
  for (llvm::DWARFUnit* unit : units) {
    if (!ranges.Read(*unit)) damaged = true;
  }

  const bool one_unit = static_cast<int>(layout.sources.size()) == first + 1;
  for (Layout::Symbol& symbol : layout.symbols) {
    const Layout::Section& section = layout.sections[symbol.section];
    if (file.isRelocatableObject()) {
      if (one_unit) symbol.source = first;
    } else if (section.executable || !file.isWasm()) {
      symbol.source =
          SourceOf(section.executable ? ranges.code() : ranges.data(),
                   section.address + symbol.offset, symbol.size);
    }
  }
  if (damaged) {
    layout.notes.emplace_back(
        "some debug information could not be read, so some sources are "
        "unknown");
  }
}

}  // namespace whittle::sizer
