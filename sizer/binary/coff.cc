// Windows programs and DLLs (PE), and the objects that they are linked from.

#include "llvm/Object/COFF.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Support/Endian.h"
#include "sizer/binary/formats.h"
#include "sizer/names/names.h"

namespace whittle::sizer {
namespace {

namespace coff = llvm::COFF;
namespace object = llvm::object;
using llvm::support::endian::read16le;
using llvm::support::endian::read32le;

constexpr uint32_t kLargestFileAlignment = 64 << 10;

// Finds an image's bytes by their addresses, which count from its base.
class Image {
 public:
  // The layout must hold the file's own sections and no others.
  Image(const object::COFFObjectFile& file, const Layout& layout)
      : file_(file), sections_(layout.sections) {}

  // A nameless symbol at the address.
  std::optional<Layout::Symbol> Locate(uint64_t relative_address) const {
    const uint64_t address = file_.getImageBase() + relative_address;
    // The format has them in the order of their addresses.
    const auto after = std::ranges::partition_point(
        sections_, [&](auto& section) { return section.address <= address; });
    if (after == sections_.begin()) return std::nullopt;
    return Layout::Symbol{
        .section = static_cast<uint32_t>(after - sections_.begin() - 1),
        .offset = address - std::prev(after)->address};
  }

  // From the address to the end of its section.
  std::string_view From(uint64_t relative_address) const {
    const std::optional<Layout::Symbol> place = Locate(relative_address);
    if (!place) return {};
    const Layout::Section& section = sections_[place->section];
    return file_.getData()
        .substr(section.offset, section.file_bytes)
        .substr(place->offset);
  }

  std::string_view Directory(coff::DataDirectoryIndex index) const {
    const object::data_directory* entry = file_.getDataDirectory(index);
    if (entry == nullptr) return {};
    return From(entry->RelativeVirtualAddress).substr(0, entry->Size);
  }

 private:
  const object::COFFObjectFile& file_;
  const std::vector<Layout::Section>& sections_;
};

absl::Status ReadSections(const object::COFFObjectFile& file, Layout& layout) {
  const bool linked = !file.isRelocatableObject();
  for (const object::SectionRef section : file.sections()) {
    const object::coff_section& header = *file.getCOFFSection(section);
    // A long name is in the string table, without which a program still runs.
    const std::string name =
        ToStatusOr(section.getName())
            .value_or(
                llvm::StringRef(header.Name, coff::NameSize).split('\0').first)
            .str();
    const uint64_t raw = header.SizeOfRawData;
    const bool in_file = header.PointerToRawData != 0 && raw != 0 &&
                         (linked || !section.isBSS());
    if (in_file && header.PointerToRawData + raw > file.getData().size()) {
      return absl::InvalidArgumentError(
          absl::StrCat(name, " runs past the end of the file"));
    }
    // An image pads each section in the file, and leaves out its last zeros.
    const uint64_t size =
        linked && header.VirtualSize != 0 ? uint64_t{header.VirtualSize} : raw;
    const bool debug =
        name.starts_with(".debug") &&
        (header.Characteristics & coff::IMAGE_SCN_MEM_DISCARDABLE) != 0;
    const bool loaded =
        !debug && name != kDebugLinkSection &&
        (header.Characteristics & coff::IMAGE_SCN_LNK_REMOVE) == 0;
    layout.sections.push_back({
        .name = UserRow(name),
        .offset = header.PointerToRawData,
        .file_bytes = in_file ? std::min(raw, size) : 0,
        .memory_bytes = loaded ? size : 0,
        .address = section.getAddress(),
        // An image does not keep it. Compilers align functions to this.
        .alignment = linked ? 16 : header.getAlignment(),
        .executable = section.isText(),
        .strippable = debug,
    });
  }
  return absl::OkStatus();
}

absl::Status ReadSymbols(const object::COFFObjectFile& file, Layout& layout) {
  std::string_view source_file;
  for (uint32_t i = 0; i < file.getNumberOfSymbols(); ++i) {
    WHITTLE_ASSIGN_OR_RETURN(const object::COFFSymbolRef symbol,
                             ToStatusOr(file.getSymbol(i)));
    i += symbol.getNumberOfAuxSymbols();
    if (i >= file.getNumberOfSymbols())
      return absl::InvalidArgumentError("the last symbol is cut off");
    if (symbol.isFileRecord()) {
      source_file =
          llvm::toStringRef(file.getSymbolAuxData(symbol)).split('\0').first;
      continue;
    }
    const bool global = symbol.isExternal();
    const int64_t number = symbol.getSectionNumber();
    if (number < 1 || number > std::ssize(layout.sections) ||
        (!global && symbol.getStorageClass() != coff::IMAGE_SYM_CLASS_STATIC))
      continue;
    WHITTLE_ASSIGN_OR_RETURN(const llvm::StringRef name,
                             ToStatusOr(file.getSymbolName(symbol)));
    // A section's own symbol marks where an object's part of it starts.
    const bool marker = !global && name.starts_with(".");
    layout.symbols.push_back({
        .name = marker ? "" : WithoutCPrefix(file, name),
        .section = static_cast<uint32_t>(number - 1),
        .offset = symbol.getValue(),
        .global = global,
        .file = global && !file.isRelocatableObject() ? "" : source_file,
    });
  }
  return absl::OkStatus();
}

// LLVM's iterator searches all the names for each export's.
void ReadExports(const Image& image, Layout& layout) {
  const std::string_view directory = image.Directory(coff::EXPORT_TABLE);
  if (directory.size() < sizeof(object::export_directory_table_entry)) return;
  const auto& table =
      *reinterpret_cast<const object::export_directory_table_entry*>(
          directory.data());
  const std::string_view addresses = image.From(table.ExportAddressTableRVA);
  const std::string_view names = image.From(table.NamePointerRVA);
  const std::string_view ordinals = image.From(table.OrdinalTableRVA);
  const size_t count = std::min<size_t>(
      {table.NumberOfNamePointers, names.size() / 4, ordinals.size() / 2});
  for (size_t i = 0; i < count; ++i) {
    const size_t ordinal = read16le(&ordinals[2 * i]);
    if (ordinal >= addresses.size() / 4) continue;
    const uint32_t address = read32le(&addresses[4 * ordinal]);
    // An export that is forwarded to another DLL points into the directory.
    const char* const target = image.From(address).data();
    if (target >= directory.data() &&
        target < directory.data() + directory.size())
      continue;
    std::optional<Layout::Symbol> symbol = image.Locate(address);
    if (!symbol) continue;
    constexpr size_t kLongestName = 1 << 16;
    const std::string_view name =
        image.From(read32le(&names[4 * i])).substr(0, kLongestName);
    symbol->name = name.substr(0, name.find('\0'));
    symbol->global = true;
    layout.symbols.push_back(*symbol);
  }
}

// Marks the functions in the table for unwinding, and the loader's tables, so
// that a symbol does not take in the nameless ones that follow it.
void MarkBoundaries(const object::COFFObjectFile& file, const Image& image,
                    Layout& layout) {
  const auto mark = [&](uint32_t address) {
    if (const auto place = image.Locate(address))
      layout.symbols.push_back(*place);
  };
  for (uint32_t i = 0; i < coff::NUM_DATA_DIRECTORIES; ++i) {
    const object::data_directory* entry = file.getDataDirectory(i);
    if (entry != nullptr && entry->Size != 0 && i != coff::CERTIFICATE_TABLE)
      mark(entry->RelativeVirtualAddress);
  }
  const bool x64 = file.getArch() == llvm::Triple::x86_64;
  if (!x64 && file.getArch() != llvm::Triple::aarch64) return;
  const std::string_view table = image.Directory(coff::EXCEPTION_TABLE);
  const size_t step = x64 ? 12 : 8;
  for (size_t at = 0; at + step <= table.size(); at += step) {
    // On x64, a later part of a function has an entry that is chained to the
    // first part's.
    constexpr uint8_t kChained = 4 << 3;
    const std::string_view unwind =
        x64 ? image.From(read32le(&table[at + 8])) : "";
    if (unwind.empty() || (unwind[0] & kChained) == 0)
      mark(read32le(&table[at]));
  }
}

// The bytes outside the sections.
void AddTables(const object::COFFObjectFile& file, Layout& layout) {
  const uint64_t file_size = file.getData().size();
  uint64_t end = 0;
  const auto add = [&](std::string_view name, uint64_t offset, uint64_t size,
                       bool strippable) -> uint64_t {
    if (offset >= file_size || size == 0) return 0;
    size = std::min(size, file_size - offset);
    end = std::max(end, offset + size);
    layout.sections.push_back({.name = std::string(name),
                               .offset = offset,
                               .file_bytes = size,
                               .strippable = strippable,
                               .remainder = true});
    return size;
  };
  uint64_t headers = sizeof(object::coff_file_header);
  for (const object::SectionRef section : file.sections()) {
    const object::coff_section* header = file.getCOFFSection(section);
    headers = reinterpret_cast<const char*>(header + 1) - file.getData().data();
    if (header->PointerToRawData != 0) {
      end = std::max(
          end, uint64_t{header->PointerToRawData} + header->SizeOfRawData);
    }
    add("[relocations]", header->PointerToRelocations,
        header->NumberOfRelocations * sizeof(object::coff_relocation), false);
  }
  add(kHeaders, 0, headers, false);
  if (const uint64_t table = file.getPointerToSymbolTable(); table != 0) {
    const uint64_t size =
        file.getRawNumberOfSymbols() * file.getSymbolTableEntrySize();
    add("[symbol table]", table, size, true);
    const uint64_t strings = table + size;
    if (strings + 4 <= file_size) {
      add("[string table]", strings, read32le(file.getData().data() + strings),
          true);
    }
  }
  if (file.isRelocatableObject()) return;

  // Unlike the other directories, this one is placed by its offset.
  const uint64_t image_end = end;
  if (const auto* entry = file.getDataDirectory(coff::CERTIFICATE_TABLE))
    add("[signature]", entry->RelativeVirtualAddress, entry->Size, false);
  if (file.getData().find_first_not_of('\0', image_end) ==
      llvm::StringRef::npos)
    return;  // It is padding.
  if (const uint64_t after =
          add("[appended data]", image_end, file_size, false)) {
    layout.notes.push_back(
        absl::StrCat("the stripped size leaves out the last ", after,
                     " bytes, a signature or appended data, as llvm-strip "
                     "drops them"));
  }
}

}  // namespace

bool IsCoff(std::string_view bytes) {
  const llvm::file_magic magic = llvm::identify_magic(bytes);
  if (magic == llvm::file_magic::pecoff_executable) return true;
  if (magic != llvm::file_magic::coff_object ||
      bytes.size() < sizeof(object::coff_file_header))
    return false;
  // Only the form for many sections has a magic number. Otherwise LLVM goes by
  // the processor alone, which may be 0.
  const auto& header =
      *reinterpret_cast<const object::coff_file_header*>(bytes.data());
  return bytes.starts_with(std::string_view("\0\0\xFF\xFF", 4)) ||
         (header.Machine != 0 && header.SizeOfOptionalHeader == 0);
}

std::string_view WithoutCPrefix(const object::ObjectFile& file,
                                std::string_view name) {
  const bool prefixed =
      file.getArch() == llvm::Triple::x86 && name.starts_with('_');
  return name.substr(prefixed ? 1 : 0);
}

absl::StatusOr<Layout> ReadCoff(const object::ObjectFile& object_file) {
  const auto& file = llvm::cast<object::COFFObjectFile>(object_file);
  const bool linked = !file.isRelocatableObject();
  const bool dll = (file.getCharacteristics() & coff::IMAGE_FILE_DLL) != 0;
  Layout layout = {
      .kind = linked ? absl::StrCat("PE ", file.is64() ? 64 : 32, "-bit ",
                                    dll ? "DLL" : "executable")
                     : "COFF object",
      .platform = "pe-" + llvm::Triple::getArchTypeName(file.getArch()).str()};
  if (linked) {
    const uint32_t alignment = file.is64()
                                   ? file.getPE32PlusHeader()->FileAlignment
                                   : file.getPE32Header()->FileAlignment;
    if (!std::has_single_bit(alignment) || alignment > kLargestFileAlignment)
      return absl::InvalidArgumentError("its file alignment is impossible");
  }
  WHITTLE_RETURN_IF_ERROR(ReadSections(file, layout));

  const absl::Status read =
      file.getNumberOfSymbols() == file.getRawNumberOfSymbols()
          ? ReadSymbols(file, layout)
          : absl::InvalidArgumentError("the symbol table is cut off");
  if (!linked) WHITTLE_RETURN_IF_ERROR(read);
  if (linked) {
    const Image image(file, layout);
    if (!read.ok() || layout.symbols.empty()) {
      layout.symbols.clear();
      ReadExports(image, layout);
      layout.notes.push_back(
          read.ok() || file.getPointerToSymbolTable() == 0
              ? "the file has no symbol table, so only its exported symbols "
                "are known; --debug-file names its PDB or other debug file"
              : absl::StrCat("the symbol table is damaged (",
                             Printable(std::string(read.message())),
                             "), so only the exported symbols are known"));
    }
    MarkBoundaries(file, image, layout);
  }
  ExtendToNext(layout);
  AddTables(file, layout);
  return layout;
}

}  // namespace whittle::sizer
