#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "llvm/Object/ELFObjectFile.h"
#include "sizer/binary/elf_headers.h"
#include "sizer/binary/formats.h"
#include "sizer/names/names.h"

namespace whittle::sizer {
namespace {

namespace elf = llvm::ELF;
namespace object = llvm::object;

// The layout with its kind, its platform and nothing else.
Layout Describe(const object::ELFObjectFileBase& file,
                const ElfHeaders& headers) {
  const uint16_t type = file.getEType();
  const char* const role = type == elf::ET_REL ? "object"
                           : type == elf::ET_EXEC || headers.is_program
                               ? "executable"
                           : type == elf::ET_DYN ? "shared object"
                                                 : "file";
  return {
      .kind = absl::StrCat("ELF ", 8 * headers.word, "-bit ", role),
      .platform = "elf-" + llvm::Triple::getArchTypeName(file.getArch()).str()};
}

void AddHeaders(const ElfHeaders& headers, uint64_t section_count,
                Layout& layout) {
  const auto add = [&](uint64_t offset, uint64_t size) {
    layout.sections.push_back({.name = std::string(kHeaders),
                               .offset = offset,
                               .file_bytes = size,
                               .remainder = true});
  };
  add(0, headers.size);
  add(headers.segments_offset, headers.segments_size);
  add(headers.sections_offset, section_count * headers.section_header_size);
}

// Without section headers, the segments are all that can be known.
void AddSegments(const ElfHeaders& headers, uint64_t file_bytes,
                 Layout& layout) {
  uint64_t end = headers.segments_offset + headers.segments_size;
  for (const ElfHeaders::Segment& segment : headers.loaded) {
    layout.sections.push_back(
        {.name = absl::StrCat("[segment ", segment.index, "]"),
         .offset = segment.offset,
         .file_bytes = segment.file_bytes,
         .memory_bytes = segment.memory_bytes,
         .remainder = true});
    if (segment.file_bytes != 0)
      end = std::max(end, segment.offset + segment.file_bytes);
  }
  if (headers.loaded.empty() || end >= file_bytes) return;
  layout.sections.push_back({.name = "[outside the segments]",
                             .offset = end,
                             .file_bytes = file_bytes - end,
                             .strippable = true,
                             .remainder = true});
}

// What gcc and clang call the one unit that link-time optimisation compiles.
bool IsLtoUnit(std::string_view file) {
  return file == kGccLtoUnit || file == "ld-temp.o" ||
         file.ends_with(".ltrans.o");
}

absl::Status ReadSections(const object::ELFObjectFileBase& file,
                          Layout& layout) {
  for (const object::ELFSectionRef section : file.sections()) {
    // The first header is no section's. patchelf may write over it.
    if (section.getIndex() == 0) {
      layout.sections.emplace_back();
      continue;
    }
    WHITTLE_ASSIGN_OR_RETURN(const llvm::StringRef name,
                             ToStatusOr(section.getName()));
    const bool loaded = (section.getFlags() & elf::SHF_ALLOC) != 0;
    const uint64_t size =
        section.getType() == elf::SHT_NULL ? 0 : section.getSize();
    // lld fills the last read-only page with this, so its size is noise.
    const bool filler = name == ".relro_padding";
    layout.sections.push_back({
        .name = UserRow(name.str()),
        .offset = section.getOffset(),
        .file_bytes = section.getType() == elf::SHT_NOBITS ? 0 : size,
        .memory_bytes = loaded && !filler ? size : 0,
        .address = section.getAddress(),
        .alignment = section.getAlignment().value(),
        .executable = section.isText(),
        .writable = (section.getFlags() & elf::SHF_WRITE) != 0,
        .strippable = !loaded && name != ".shstrtab" &&
                      name != ".ARM.attributes" &&
                      !name.starts_with(".gnu.warning"),
    });
    if (name != ".comment") continue;
    WHITTLE_ASSIGN_OR_RETURN(const llvm::StringRef comment,
                             ToStatusOr(section.getContents()));
    for (const std::string_view tool :
         absl::StrSplit(std::string_view(comment), '\0', absl::SkipEmpty())) {
      layout.compilers.emplace_back(tool);
    }
  }
  return absl::OkStatus();
}

absl::Status ReadSymbols(const object::ELFObjectFileBase& file,
                         Layout& layout) {
  // A thread-local symbol's value counts from the first such section.
  uint64_t thread_local_base = std::numeric_limits<uint64_t>::max();
  for (const object::ELFSectionRef section : file.sections()) {
    if (section.getIndex() == 0 || (section.getFlags() & elf::SHF_TLS) == 0)
      continue;
    thread_local_base = std::min(thread_local_base, section.getAddress());
  }
  const bool linked = !file.isRelocatableObject();
  const bool stripped = file.symbols().empty();
  if (stripped) {
    layout.notes.emplace_back(
        "the file is already stripped, so only its exported symbols are known");
  }
  const auto symbols =
      stripped ? file.getDynamicSymbolIterators() : file.symbols();
  // This reports a damaged table, where the accessors below would end the
  // program.
  if (!symbols.empty())
    WHITTLE_RETURN_IF_ERROR(ToStatus(symbols.begin()->getType().takeError()));
  std::string_view source_file;
  for (const object::ELFSymbolRef symbol : symbols) {
    const uint8_t type = symbol.getELFType();
    const uint64_t size = symbol.getSize();
    if (size == 0 && type != elf::STT_FILE) continue;
    WHITTLE_ASSIGN_OR_RETURN(const llvm::StringRef name,
                             ToStatusOr(symbol.getName()));
    if (type == elf::STT_FILE) {
      source_file = IsLtoUnit(name) ? "" : name;
      continue;
    }
    WHITTLE_ASSIGN_OR_RETURN(const auto section,
                             ToStatusOr(symbol.getSection()));
    if (section == file.section_end()) continue;
    WHITTLE_ASSIGN_OR_RETURN(uint64_t offset, ToStatusOr(symbol.getValue()));
    if (linked && type == elf::STT_TLS) offset += thread_local_base;
    if (linked) offset -= section->getAddress();
    // In a linked file, only local symbols follow the name of their source.
    const bool global = symbol.getBinding() != elf::STB_LOCAL;
    layout.symbols.push_back({
        .name = name,
        .section = static_cast<uint32_t>(section->getIndex()),
        .offset = offset,
        .size = size,
        .global = global,
        .file = global && linked ? "" : source_file,
    });
  }
  return absl::OkStatus();
}

// ELF does not say so. But a program for Linux or Android is linked
// dynamically, or has a note that names its system.
bool IsFirmware(const object::ELFObjectFileBase& file, const Layout& layout) {
  return file.getEType() == elf::ET_EXEC && file.getBytesInAddress() == 4 &&
         file.getEMachine() != elf::EM_386 &&
         std::ranges::none_of(layout.sections, [](const auto& section) {
           return section.name == ".dynamic" ||
                  section.name == ".note.ABI-tag" ||
                  section.name == ".note.android.ident";
         });
}

}  // namespace

absl::StatusOr<Layout> ReadElf(const object::ObjectFile& object_file) {
  const auto& file = llvm::cast<object::ELFObjectFileBase>(object_file);
  WHITTLE_ASSIGN_OR_RETURN(const ElfHeaders headers,
                           ReadElfHeaders(file.getData()));
  if (headers.word != file.getBytesInAddress() ||
      headers.little_endian != file.isLittleEndian())
    return absl::InvalidArgumentError("the file misstates its class");
  Layout layout = Describe(file, headers);
  WHITTLE_RETURN_IF_ERROR(ReadSections(file, layout));
  const uint64_t section_count = layout.sections.size();
  if (section_count == 0) {
    layout.notes.emplace_back(
        "the file has no section headers, so no symbols are known, and the "
        "loaded and memory sizes are estimates");
    AddHeaders(headers, 0, layout);
    AddSegments(headers, file.getData().size(), layout);
    return layout;
  }
  if (!headers.loaded.empty() &&
      std::ranges::none_of(layout.sections, &Layout::Section::memory_bytes))
    return absl::InvalidArgumentError("no section is loaded");
  if (absl::Status read = ReadSymbols(file, layout); !read.ok()) {
    // A program runs without its symbols, but an object cannot be linked.
    if (headers.loaded.empty()) return read;
    layout.symbols.clear();
    layout.notes = {absl::StrCat("the symbol table is damaged (",
                                 Printable(std::string(read.message())),
                                 "), so no symbols are known")};
  }
  AddHeaders(headers, section_count, layout);
  layout.is_firmware = IsFirmware(file, layout);
  return layout;
}

absl::StatusOr<Layout> ReadElfSymbols(const object::ObjectFile& object_file) {
  const auto& file = llvm::cast<object::ELFObjectFileBase>(object_file);
  Layout layout;
  WHITTLE_RETURN_IF_ERROR(ReadSections(file, layout));
  if (!file.symbols().empty())
    WHITTLE_RETURN_IF_ERROR(ReadSymbols(file, layout));
  return layout;
}

std::optional<Layout> ReadElfOutline(std::string_view bytes) {
  const absl::StatusOr<ElfHeaders> headers = ReadElfHeaders(bytes);
  if (!headers.ok() || headers->loaded.empty() ||
      headers->segments_offset + headers->segments_size > bytes.size())
    return std::nullopt;
  // LLVM names the processor, from a header that has nothing after e_machine.
  std::string header(bytes.substr(0, offsetof(elf::Elf32_Ehdr, e_version)));
  header.resize(headers->size);
  header[elf::EI_CLASS] =
      headers->word == 4 ? elf::ELFCLASS32 : elf::ELFCLASS64;
  header[elf::EI_DATA] =
      headers->little_endian ? elf::ELFDATA2LSB : elf::ELFDATA2MSB;
  const auto file =
      ToStatusOr(object::ObjectFile::createELFObjectFile({header, ""}));
  if (!file.ok()) return std::nullopt;
  Layout layout =
      Describe(llvm::cast<object::ELFObjectFileBase>(**file), *headers);
  AddHeaders(*headers, 0, layout);
  AddSegments(*headers, bytes.size(), layout);
  return layout;
}

}  // namespace whittle::sizer
