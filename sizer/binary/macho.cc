#include "llvm/Object/MachO.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <tuple>
#include <unordered_map>

#include "absl/strings/str_cat.h"
#include "sizer/binary/formats.h"
#include "sizer/names/names.h"

namespace whittle::sizer {
namespace {

namespace macho = llvm::MachO;
namespace object = llvm::object;

absl::Status ReadSections(const object::MachOObjectFile& file, Layout& layout) {
  for (const object::SectionRef section : file.sections()) {
    const object::DataRefImpl raw = section.getRawDataRefImpl();
    WHITTLE_ASSIGN_OR_RETURN(const llvm::StringRef name,
                             ToStatusOr(section.getName()));
    const llvm::StringRef segment = file.getSectionFinalSegmentName(raw);
    const bool debug = segment == "__DWARF";
    const auto [offset, flags] = file.is64Bit()
                                     ? std::pair(file.getSection64(raw).offset,
                                                 file.getSection64(raw).flags)
                                     : std::pair(file.getSection(raw).offset,
                                                 file.getSection(raw).flags);
    // A dSYM lists the program's sections without their contents, at offset 0.
    const bool absent =
        offset == 0 || section.isVirtual() ||
        (flags & macho::SECTION_TYPE) == macho::S_THREAD_LOCAL_ZEROFILL;
    layout.sections.push_back({
        .name = UserRow(segment.str() + "," + name.str()),
        .offset = offset,
        .file_bytes = absent ? 0 : section.getSize(),
        .memory_bytes = debug ? 0 : section.getSize(),
        .address = section.getAddress(),
        .executable = section.isText(),
        .strippable = debug,
    });
  }
  return absl::OkStatus();
}

// The bytes outside the sections.
void AddTables(const object::MachOObjectFile& file, Layout& layout) {
  const auto add = [&](std::string_view name, uint64_t offset, uint64_t size,
                       bool strippable) {
    layout.sections.push_back({.name = std::string(name),
                               .offset = offset,
                               .file_bytes = size,
                               .strippable = strippable,
                               .remainder = true});
  };
  const bool wide = file.is64Bit();
  add(kHeaders, 0,
      (wide ? sizeof(macho::mach_header_64) : sizeof(macho::mach_header)) +
          file.getHeader().sizeofcmds,
      false);
  const macho::symtab_command table = file.getSymtabLoadCommand();
  add("[symbol table]", table.symoff,
      table.nsyms * (wide ? sizeof(macho::nlist_64) : sizeof(macho::nlist)),
      true);
  add("[string table]", table.stroff, table.strsize, true);
  for (const object::SectionRef section : file.sections()) {
    const object::DataRefImpl raw = section.getRawDataRefImpl();
    const auto [offset, count] = wide ? std::pair(file.getSection64(raw).reloff,
                                                  file.getSection64(raw).nreloc)
                                      : std::pair(file.getSection(raw).reloff,
                                                  file.getSection(raw).nreloc);
    add("[relocations]", offset, count * sizeof(macho::any_relocation_info),
        false);
  }
  const auto add_linker_data = [&](const auto& segment) {
    if (std::memcmp(segment.segname, "__LINKEDIT", sizeof("__LINKEDIT")) == 0) {
      add("__LINKEDIT", segment.fileoff, segment.filesize, false);
    }
  };
  for (const auto& command : file.load_commands()) {
    if (command.C.cmd == macho::LC_SEGMENT_64) {
      add_linker_data(file.getSegment64LoadCommand(command));
    } else if (command.C.cmd == macho::LC_SEGMENT) {
      add_linker_data(file.getSegmentLoadCommand(command));
    }
  }
}

absl::Status ReadSymbols(const object::MachOObjectFile& file, Layout& layout) {
  // A linked file has no DWARF, but its debug map lists each source's symbols.
  std::unordered_map<std::string_view, int> source_of;
  for (const object::SymbolRef symbol : file.symbols()) {
    const object::DataRefImpl raw = symbol.getRawDataRefImpl();
    const auto [type, ordinal, address] =
        file.is64Bit() ? std::tuple<int, size_t, uint64_t>(
                             file.getSymbol64TableEntry(raw).n_type,
                             file.getSymbol64TableEntry(raw).n_sect,
                             file.getSymbol64TableEntry(raw).n_value)
                       : std::tuple<int, size_t, uint64_t>(
                             file.getSymbolTableEntry(raw).n_type,
                             file.getSymbolTableEntry(raw).n_sect,
                             file.getSymbolTableEntry(raw).n_value);
    WHITTLE_ASSIGN_OR_RETURN(llvm::StringRef name,
                             ToStatusOr(symbol.getName()));
    if (type == macho::N_SO && !name.empty()) {
      layout.sources.push_back(name.str());
      continue;
    }
    // C names start with an underscore; "ltmp0" marks the start of a section.
    if (name.empty() || name.starts_with("ltmp")) continue;
    name.consume_front("_");
    if ((type & macho::N_STAB) != 0) {
      source_of.emplace(name, static_cast<int>(layout.sources.size()) - 1);
    } else if ((type & macho::N_TYPE) == macho::N_SECT && ordinal >= 1 &&
               ordinal <= layout.sections.size()) {
      layout.symbols.push_back(
          {.name = name,
           .section = static_cast<uint32_t>(ordinal - 1),
           .offset = address - layout.sections[ordinal - 1].address,
           .global = (type & macho::N_EXT) != 0});
    }
  }

  ExtendToNext(layout);
  auto& symbols = layout.symbols;
  for (Layout::Symbol& symbol : symbols) {
    if (const auto found = source_of.find(symbol.name);
        found != source_of.end()) {
      symbol.source = found->second;
    }
  }
  if (std::all_of(symbols.begin(), symbols.end(),
                  [](auto& s) { return s.global; }) &&
      !file.isRelocatableObject()) {
    layout.notes.emplace_back(
        "the file has no local symbols, so each exported one includes what "
        "follows it");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Layout> ReadMachO(const object::ObjectFile& object_file) {
  const auto& file = llvm::cast<object::MachOObjectFile>(object_file);
  const uint32_t type = file.getHeader().filetype;
  Layout layout = {
      .kind = absl::StrCat("Mach-O ", file.is64Bit() ? 64 : 32, "-bit ",
                           type == macho::MH_OBJECT    ? "object"
                           : type == macho::MH_EXECUTE ? "executable"
                           : type == macho::MH_DYLIB   ? "shared library"
                                                       : "file"),
      .platform =
          "macho-" + llvm::Triple::getArchTypeName(file.getArch()).str()};
  WHITTLE_RETURN_IF_ERROR(ReadSections(file, layout));
  WHITTLE_RETURN_IF_ERROR(ReadSymbols(file, layout));
  AddTables(file, layout);
  return layout;
}

}  // namespace whittle::sizer
