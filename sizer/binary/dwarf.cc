// Finds the source file that each symbol was compiled from.

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>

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

// Returns false if the unit is damaged.
bool ReadUnit(llvm::DWARFUnit& unit, int source, Ranges& code, Ranges& data) {
  auto ranges = unit.collectAddressRanges();
  if (!ranges) {
    llvm::consumeError(ranges.takeError());
    return false;
  }
  for (const llvm::DWARFAddressRange& range : *ranges) {
    // Linkers give the code that they drop the address 0 or 1.
    if (range.LowPC > 1 && range.HighPC > range.LowPC) {
      code.emplace(range.LowPC, Range{range.HighPC, source});
    }
  }
  for (const llvm::DWARFDebugInfoEntry& entry : unit.dies()) {
    if (entry.getTag() != dwarf::DW_TAG_variable) continue;
    const auto address = VariableAddress(unit, llvm::DWARFDie(&unit, &entry));
    if (address > 1U) data.emplace(*address, Range{*address + 1, source});
  }
  return true;
}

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

  // WebAssembly's code and data have separate address spaces.
  Ranges code, data;
  const auto first = static_cast<int>(layout.sources.size());
  for (const auto& unit : context->compile_units()) {
    // Split DWARF leaves only the name of its file, which is never opened.
    const char* name = dwarf::toString(
        unit->getUnitDIE().find({dwarf::DW_AT_name, dwarf::DW_AT_dwo_name,
                                 dwarf::DW_AT_GNU_dwo_name}),
        nullptr);
    if (name == nullptr) continue;
    const auto source = static_cast<int>(layout.sources.size());
    layout.sources.emplace_back(name);
    if (!file.isRelocatableObject() && !ReadUnit(*unit, source, code, data)) {
      damaged = true;
    }
  }

  const bool one_unit = static_cast<int>(layout.sources.size()) == first + 1;
  for (Layout::Symbol& symbol : layout.symbols) {
    const Layout::Section& section = layout.sections[symbol.section];
    if (file.isRelocatableObject()) {
      if (one_unit) symbol.source = first;
    } else if (section.executable || !file.isWasm()) {
      symbol.source = SourceOf(section.executable ? code : data,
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
