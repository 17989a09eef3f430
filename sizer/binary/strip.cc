// Strips with llvm-strip's own code and settings, so the sizes agree to the
// byte.

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>

#include "llvm/MC/StringTableBuilder.h"
#include "llvm/ObjCopy/ConfigManager.h"
#include "llvm/ObjCopy/ObjCopy.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/raw_ostream.h"
#include "sizer/binary/formats.h"
#include "sizer/compression/gzip.h"

namespace whittle::sizer {
namespace {

namespace object = llvm::object;

StrippedSize Measure(std::string_view bytes, bool exact) {
  const CompressedSize compressed = MeasureCompressed(bytes, exact);
  return {std::ssize(bytes), compressed.bytes, compressed.sampled};
}

// Stripping a large program copies hundreds of megabytes only to count them. In
// the usual layout, what is left is its segments, the names of their sections
// and a header for each, so the size can be added up. Other layouts give
// nothing.
std::optional<StrippedSize> AddUpLargeElf(
    const object::ELF64LEObjectFile& file) {
  using Elf = object::ELF64LE;
  const auto headers = ToStatusOr(file.getELFFile().program_headers());
  const auto sections = ToStatusOr(file.getELFFile().sections());
  if (!headers.ok() || !sections.ok()) return std::nullopt;

  // Gaps between segments close, as far as their alignment lets them.
  uint64_t old_end = 0, size = 0;
  for (const Elf::Phdr& segment : *headers) {
    if (segment.p_type != llvm::ELF::PT_LOAD) continue;
    const bool in_order =
        old_end == 0 ? segment.p_offset == 0 : segment.p_offset >= old_end;
    if (!in_order || segment.p_filesz == 0) return std::nullopt;
    size = llvm::alignTo(size, std::max<uint64_t>(segment.p_align, 1),
                         uint64_t{segment.p_vaddr}) +
           segment.p_filesz;
    old_end = segment.p_offset + segment.p_filesz;
  }
  const auto loaded = [&](uint64_t offset, uint64_t bytes) {
    return std::ranges::any_of(*headers, [&](const Elf::Phdr& segment) {
      return segment.p_type == llvm::ELF::PT_LOAD &&
             offset >= segment.p_offset &&
             offset + bytes <= segment.p_offset + segment.p_filesz;
    });
  };
  const Elf::Ehdr& header = file.getELFFile().getHeader();
  if (old_end <= kLargestExact ||
      !loaded(header.e_phoff, headers->size() * sizeof(Elf::Phdr)) ||
      !std::ranges::all_of(*headers, [&](const Elf::Phdr& segment) {
        return loaded(segment.p_offset,
                      std::max<uint64_t>(segment.p_filesz, 1));
      })) {
    return std::nullopt;
  }

  llvm::StringTableBuilder names(llvm::StringTableBuilder::ELF);
  uint64_t kept = 1;  // The null section.
  for (size_t i = 1; i < sections->size(); ++i) {
    const Elf::Shdr& section = (*sections)[i];
    const auto name = ToStatusOr(file.getELFFile().getSectionName(section));
    if (!name.ok()) return std::nullopt;
    const bool allocated = (section.sh_flags & llvm::ELF::SHF_ALLOC) != 0;
    const bool usual =
        allocated ? section.sh_type == llvm::ELF::SHT_NOBITS ||
                        loaded(section.sh_offset,
                               std::max<uint64_t>(section.sh_size, 1))
                  : section.sh_offset >= old_end &&
                        !name->starts_with(".gnu.warning") &&
                        !name->starts_with(".gnu_debuglink") &&
                        section.sh_type != llvm::ELF::SHT_ARM_ATTRIBUTES;
    if (!usual || (i == header.e_shstrndx && section.sh_addralign > 1))
      return std::nullopt;
    if (!allocated && i != header.e_shstrndx) continue;
    names.add(*name);
    ++kept;
  }
  if (kept == 1) return std::nullopt;
  names.finalize();
  StrippedSize result =
      Measure(file.getData().substr(0, old_end), /*exact=*/false);
  result.bytes = static_cast<int64_t>(
      llvm::alignTo(size + names.getSize(), sizeof(Elf::Addr)) +
      kept * sizeof(Elf::Shdr));
  return result;
}

// Measures a file that is written in one piece, without making a copy of it.
class MeasuringStream : public llvm::raw_ostream {
 public:
  explicit MeasuringStream(bool exact)
      : llvm::raw_ostream(/*unbuffered=*/true), exact_(exact) {}

  const StrippedSize& size() const { return size_; }

 private:
  void write_impl(const char* data, size_t count) override {
    const StrippedSize piece = Measure({data, count}, exact_);
    size_.bytes += piece.bytes;
    size_.compressed_bytes += piece.compressed_bytes;
    size_.sampled |= piece.sampled;
  }
  uint64_t current_pos() const override { return size_.bytes; }

  bool exact_;
  StrippedSize size_;
};

absl::Status StripTo(object::Binary& binary, llvm::raw_ostream& out) {
  llvm::objcopy::ConfigManager config;
  config.Common.StripAll = true;
  // A Mach-O signature holds the file's name.
  config.Common.InputFilename = binary.getFileName();
  config.Common.OutputFilename = binary.getFileName();
  return ToStatus(llvm::objcopy::executeObjcopyOnBinary(config, binary, out));
}

// LLVM's own function for this writes to a file.
absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>> StripArchive(
    const object::Archive& archive) {
  llvm::Error error = llvm::Error::success();
  std::vector<object::Archive::Child> children;
  for (const auto& child : archive.children(error)) children.push_back(child);
  WHITTLE_RETURN_IF_ERROR(ToStatus(std::move(error)));

  std::vector<llvm::NewArchiveMember> members;
  for (const object::Archive::Child& child : children) {
    WHITTLE_ASSIGN_OR_RETURN(
        llvm::NewArchiveMember member,
        ToStatusOr(llvm::NewArchiveMember::getOldMember(child, true)));
    // llvm-strip refuses a member that is not an object. It is kept as it is.
    if (const auto binary = ToStatusOr(child.getAsBinary());
        binary.ok() && (*binary)->isObject()) {
      std::string stripped;
      llvm::raw_string_ostream out(stripped);
      WHITTLE_RETURN_IF_ERROR(StripTo(**binary, out));
      member.Buf =
          llvm::MemoryBuffer::getMemBufferCopy(stripped, member.MemberName);
      member.MemberName = member.Buf->getBufferIdentifier();
    }
    members.push_back(std::move(member));
  }
  auto kind = archive.kind();
  if (kind == object::Archive::K_BSD && !members.empty() &&
      members[0].detectKindFromObject() == object::Archive::K_DARWIN) {
    kind = object::Archive::K_DARWIN;
  }
  return ToStatusOr(llvm::writeArchiveToBuffer(
      members,
      archive.hasSymbolTable() ? llvm::SymtabWritingMode::NormalSymtab
                               : llvm::SymtabWritingMode::NoSymtab,
      kind, /*Deterministic=*/true, /*Thin=*/false, llvm::consumeError));
}

}  // namespace

StrippedSize EstimateStripped(std::string_view bytes, const Layout& layout,
                              bool exact_compression) {
  std::multimap<uint64_t, uint64_t> dropped;  // Ends, by start.
  for (const Layout::Section& section : layout.sections) {
    if (section.strippable && section.file_bytes != 0)
      dropped.emplace(section.offset, section.offset + section.file_bytes);
  }
  dropped.emplace(bytes.size(), bytes.size());
  std::string kept;
  uint64_t at = 0;
  for (const auto& [start, end] : dropped) {
    if (start > at) kept += bytes.substr(at, start - at);
    at = std::max(at, end);
  }
  return Measure(kept, exact_compression);
}

absl::StatusOr<StrippedSize> StripAndCompress(object::Binary& binary,
                                              bool exact_compression) {
  if (const auto* archive = llvm::dyn_cast<object::Archive>(&binary)) {
    WHITTLE_ASSIGN_OR_RETURN(const auto stripped, StripArchive(*archive));
    return Measure(stripped->getBuffer(), exact_compression);
  }
  const auto* elf = llvm::dyn_cast<object::ELF64LEObjectFile>(&binary);
  if (elf != nullptr && !exact_compression) {
    if (const auto size = AddUpLargeElf(*elf)) return *size;
  }
  if (binary.isELF()) {
    MeasuringStream out(exact_compression);
    WHITTLE_RETURN_IF_ERROR(StripTo(binary, out));
    return out.size();
  }
  std::string stripped;
  llvm::raw_string_ostream out(stripped);
  WHITTLE_RETURN_IF_ERROR(StripTo(binary, out));
  return Measure(stripped, exact_compression);
}

}  // namespace whittle::sizer
