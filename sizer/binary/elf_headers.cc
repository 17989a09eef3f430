#include "sizer/binary/elf_headers.h"

#include <cstddef>
#include <optional>

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/DataExtractor.h"
#include "sizer/binary/formats.h"

namespace whittle::sizer {
namespace {

namespace elf = llvm::ELF;

// Linux runs a program whatever its first bytes say of its word size and byte
// order. The size of a program header, which Linux does check, tells both.
ElfHeaders Identify(std::string_view bytes) {
  const auto says = [&](int index, char value) {
    return bytes.size() >= elf::EI_NIDENT && bytes[index] == value;
  };
  const bool narrow = says(elf::EI_CLASS, elf::ELFCLASS32);
  const bool big = says(elf::EI_DATA, elf::ELFDATA2MSB);
  const auto form = [](bool narrow, bool big) {
    return ElfHeaders{
        .word = static_cast<uint8_t>(narrow ? 4 : 8),
        .little_endian = !big,
        .size = narrow ? sizeof(elf::Elf32_Ehdr) : sizeof(elf::Elf64_Ehdr)};
  };
  for (const bool is_narrow : {narrow, !narrow}) {
    for (const bool is_big : {big, !big}) {
      const llvm::DataExtractor data(bytes, !is_big, 0);
      uint64_t at = elf::EI_NIDENT;
      if (const uint16_t type = data.getU16(&at);
          type != elf::ET_EXEC && type != elf::ET_DYN)
        continue;
      at = is_narrow ? offsetof(elf::Elf32_Ehdr, e_phentsize)
                     : offsetof(elf::Elf64_Ehdr, e_phentsize);
      if (data.getU16(&at) ==
          (is_narrow ? sizeof(elf::Elf32_Phdr) : sizeof(elf::Elf64_Phdr)))
        return form(is_narrow, is_big);
    }
  }
  return form(narrow, big);
}

// Whether the dynamic table at `at` marks a position-independent executable.
bool SaysPie(const llvm::DataExtractor& data, uint64_t at) {
  // A read past the end gives DT_NULL.
  while (const uint64_t tag = data.getAddress(&at)) {
    const uint64_t value = data.getAddress(&at);
    if (tag == elf::DT_FLAGS_1) return (value & elf::DF_1_PIE) != 0;
  }
  return false;
}

}  // namespace

absl::StatusOr<ElfHeaders> ReadElfHeaders(std::string_view bytes) {
  ElfHeaders headers = Identify(bytes);
  const uint8_t word = headers.word;
  const llvm::DataExtractor data(bytes, headers.little_endian, word);
  llvm::DataExtractor::Cursor cursor(24 + word);  // Just after e_entry.
  headers.segments_offset = data.getAddress(cursor);
  headers.sections_offset = data.getAddress(cursor);
  data.skip(cursor, 6);
  const uint64_t entry_size = data.getU16(cursor);
  const uint64_t count = data.getU16(cursor);
  headers.section_header_size = data.getU16(cursor);
  data.skip(cursor, 4);
  headers.segments_size = count * entry_size;
  std::optional<uint64_t> dynamic;
  for (uint64_t i = 0; i < count && cursor; ++i) {
    cursor.seek(headers.segments_offset + i * entry_size);
    ElfHeaders::Segment segment = {.index = i};
    const uint32_t type = data.getU32(cursor);
    data.skip(cursor, word - 4);  // In 64 bits, p_flags comes here.
    segment.offset = data.getAddress(cursor);
    data.skip(cursor, 2 * word);
    segment.file_bytes = data.getAddress(cursor);
    segment.memory_bytes = data.getAddress(cursor);
    if (type == elf::PT_LOAD) headers.loaded.push_back(segment);
    if (type == elf::PT_INTERP) headers.is_program = true;
    if (type == elf::PT_DYNAMIC && segment.file_bytes != 0)
      dynamic = segment.offset;
  }
  WHITTLE_RETURN_IF_ERROR(ToStatus(cursor.takeError()));
  if (dynamic && SaysPie(data, *dynamic)) headers.is_program = true;
  for (const ElfHeaders::Segment& segment : headers.loaded) {
    if (segment.file_bytes != 0 &&
        !data.isValidOffsetForDataOfSize(segment.offset, segment.file_bytes)) {
      return absl::InvalidArgumentError(
          "a segment runs past the end of the file");
    }
  }
  return headers;
}

}  // namespace whittle::sizer
