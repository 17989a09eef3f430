#include <algorithm>
#include <cstdint>
#include <limits>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/DataExtractor.h"
#include "sizer/binary/formats.h"

namespace whittle::sizer {
namespace {

namespace elf = llvm::ELF;
namespace object = llvm::object;

struct Segment {
  uint32_t type = 0;
  uint64_t offset = 0, file_bytes = 0, memory_bytes = 0;
};

// The ELF header and program headers. Reading these few fields directly spares
// compiling LLVM's templates for four kinds of ELF.
struct Headers {
  uint64_t size = 0;
  uint64_t segments_offset = 0, segments_size = 0;
  uint64_t sections_offset = 0, section_header_size = 0;
  std::vector<Segment> segments;
};

absl::StatusOr<Headers> ReadHeaders(const object::ObjectFile& file) {
  const uint8_t word = file.getBytesInAddress();
  const llvm::DataExtractor data(file.getData(), file.isLittleEndian(), word);
  Headers headers;
  llvm::DataExtractor::Cursor cursor(24 + word);  // Just after e_entry.
  headers.segments_offset = data.getAddress(cursor);
  headers.sections_offset = data.getAddress(cursor);
  data.skip(cursor, 4);
  headers.size = data.getU16(cursor);
  const uint64_t entry_size = data.getU16(cursor);
  const uint64_t count = data.getU16(cursor);
  headers.section_header_size = data.getU16(cursor);
  headers.segments_size = count * entry_size;
  for (uint64_t i = 0; i < count && cursor; ++i) {
    cursor.seek(headers.segments_offset + i * entry_size);
    Segment& segment = headers.segments.emplace_back();
    segment.type = data.getU32(cursor);
    data.skip(cursor, word - 4);  // In 64 bits, p_flags comes here.
    segment.offset = data.getAddress(cursor);
    data.skip(cursor, 2 * word);
    segment.file_bytes = data.getAddress(cursor);
    segment.memory_bytes = data.getAddress(cursor);
  }
  WHITTLE_RETURN_IF_ERROR(ToStatus(cursor.takeError()));
  return headers;
}

std::string Kind(const object::ELFObjectFileBase& file,
                 const Headers& headers) {
  const bool interpreted = std::any_of(
      headers.segments.begin(), headers.segments.end(),
      [](const Segment& segment) { return segment.type == elf::PT_INTERP; });
  const uint16_t type = file.getEType();
  return absl::StrCat("ELF ", 8 * file.getBytesInAddress(), "-bit ",
                      type == elf::ET_REL                   ? "object"
                      : type == elf::ET_EXEC || interpreted ? "executable"
                      : type == elf::ET_DYN                 ? "shared object"
                                                            : "file");
}

absl::Status ReadSections(const object::ELFObjectFileBase& file,
                          Layout& layout) {
  for (const object::ELFSectionRef section : file.sections()) {
    WHITTLE_ASSIGN_OR_RETURN(const llvm::StringRef name,
                             ToStatusOr(section.getName()));
    const bool loaded = (section.getFlags() & elf::SHF_ALLOC) != 0;
    const uint64_t size =
        section.getType() == elf::SHT_NULL ? 0 : section.getSize();
    // lld fills the last read-only page with this, so its size is noise.
    const bool filler = name == ".relro_padding";
    layout.sections.push_back({
        .name = name.str(),
        .offset = section.getOffset(),
        .file_bytes = section.getType() == elf::SHT_NOBITS ? 0 : size,
        .memory_bytes = loaded && !filler ? size : 0,
        .address = section.getAddress(),
        .alignment = section.getAlignment().value(),
        .executable = section.isText(),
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
    if ((section.getFlags() & elf::SHF_TLS) == 0) continue;
    thread_local_base = std::min(thread_local_base, section.getAddress());
  }
  const bool linked = !file.isRelocatableObject();
  const bool stripped = file.symbols().empty();
  if (stripped) {
    layout.notes.emplace_back(
        "the file is already stripped, so only its exported symbols are known");
  }
  std::string_view source_file;
  for (const object::ELFSymbolRef symbol :
       stripped ? file.getDynamicSymbolIterators() : file.symbols()) {
    const uint8_t type = symbol.getELFType();
    const uint64_t size = symbol.getSize();
    if (size == 0 && type != elf::STT_FILE) continue;
    WHITTLE_ASSIGN_OR_RETURN(const llvm::StringRef name,
                             ToStatusOr(symbol.getName()));
    if (type == elf::STT_FILE) {
      source_file = name;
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

}  // namespace

absl::StatusOr<Layout> ReadElf(const object::ObjectFile& object_file) {
  const auto& file = llvm::cast<object::ELFObjectFileBase>(object_file);
  WHITTLE_ASSIGN_OR_RETURN(const Headers headers, ReadHeaders(file));
  Layout layout = {
      .kind = Kind(file, headers),
      .platform = "elf-" + llvm::Triple::getArchTypeName(file.getArch()).str()};
  WHITTLE_RETURN_IF_ERROR(ReadSections(file, layout));
  WHITTLE_RETURN_IF_ERROR(ReadSymbols(file, layout));

  const uint64_t section_count = layout.sections.size();
  const auto add_header = [&](uint64_t offset, uint64_t size) {
    layout.sections.push_back({.name = std::string(kHeaders),
                               .offset = offset,
                               .file_bytes = size,
                               .remainder = true});
  };
  add_header(0, headers.size);
  add_header(headers.segments_offset, headers.segments_size);
  add_header(headers.sections_offset,
             section_count * headers.section_header_size);
  for (const Segment& segment : headers.segments) {
    // Without section headers, the segments are all that can be known.
    const bool named = section_count == 0 && segment.type == elf::PT_LOAD;
    const uint64_t size = file.getData().size();
    if (segment.file_bytes != 0 &&
        (segment.offset > size || segment.file_bytes > size - segment.offset)) {
      return absl::InvalidArgumentError(
          "a segment runs past the end of the file");
    }
    if (!named) continue;
    layout.sections.push_back(
        {.name =
             absl::StrCat("[segment ", &segment - headers.segments.data(), "]"),
         .offset = segment.offset,
         .file_bytes = segment.file_bytes,
         .memory_bytes = segment.memory_bytes,
         .remainder = true});
  }
  return layout;
}

}  // namespace whittle::sizer
