// Finds a binary's separate debug file, checks that it is of the same build,
// and takes its symbols.

#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/BuildID.h"
#include "llvm/Object/COFF.h"
#include "llvm/Object/CVDebugRecord.h"
#include "llvm/Object/MachO.h"
#include "llvm/Object/MachOUniversal.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/Path.h"
#include "sizer/binary/formats.h"

namespace whittle::sizer {
namespace {

namespace fs = std::filesystem;
namespace object = llvm::object;

constexpr std::string_view kSystemDebugFolder = "/usr/lib/debug";

// What a binary says of its debug file.
struct DebugLink {
  std::string name;  // Without a folder, so that a binary cannot name any file.
  std::string check;
};

std::string FileName(llvm::StringRef path) {
  return llvm::sys::path::filename(path, llvm::sys::path::Style::windows).str();
}

std::string Hex(uint32_t number) { return absl::StrFormat("%08x", number); }

std::optional<DebugLink> GnuLink(const object::ObjectFile& file) {
  for (const object::SectionRef section : file.sections()) {
    if (ToStatusOr(section.getName()).value_or("") !=
        llvm::StringRef(kDebugLinkSection))
      continue;
    const llvm::DataExtractor data(
        ToStatusOr(section.getContents()).value_or(""), file.isLittleEndian(),
        0);
    uint64_t at = 0;
    const llvm::StringRef name = data.getCStrRef(&at);
    at = llvm::alignTo(at, 4);
    if (name.empty() || !data.isValidOffsetForDataOfSize(at, 4)) break;
    return DebugLink{FileName(name), Hex(data.getU32(&at))};
  }
  return std::nullopt;
}

std::optional<DebugLink> PdbLink(const object::ObjectFile& file) {
  const auto* image = llvm::dyn_cast<object::COFFObjectFile>(&file);
  const llvm::codeview::DebugInfo* info = nullptr;
  llvm::StringRef path;
  if (image == nullptr || !ToStatus(image->getDebugPDBInfo(info, path)).ok() ||
      info == nullptr ||
      info->Signature.CVSignature != llvm::OMF::Signature::PDB70)
    return std::nullopt;
  return DebugLink{FileName(path),
                   PdbId(info->PDB70.Signature, info->PDB70.Age)};
}

using SectionKey = std::pair<std::string_view, uint64_t>;  // Name and address.

std::map<SectionKey, uint32_t> LoadedSections(const Layout& layout) {
  std::map<SectionKey, uint32_t> indices;
  for (uint32_t i = 0; i < layout.sections.size(); ++i) {
    const Layout::Section& section = layout.sections[i];
    if (section.memory_bytes != 0)
      indices.emplace(SectionKey(section.name, section.address), i);
  }
  return indices;
}

// A file with its layout.
struct Side {
  const object::ObjectFile& file;
  const Layout& layout;

  llvm::StringRef Contents(uint32_t index) const {
    const Layout::Section& section = layout.sections[index];
    return file.getData().substr(section.offset, section.file_bytes);
  }
};

// All that can be checked of files that have no identity.
absl::Status CheckSameSections(const Side& binary, const Side& debug) {
  const auto theirs = LoadedSections(debug.layout);
  for (const auto& [key, index] : LoadedSections(binary.layout)) {
    const auto found = theirs.find(key);
    if (found != theirs.end() &&
        debug.layout.sections[found->second].memory_bytes ==
            binary.layout.sections[index].memory_bytes &&
        (debug.Contents(found->second).empty() ||
         debug.Contents(found->second) == binary.Contents(index)))
      continue;
    return absl::FailedPreconditionError(
        absl::StrCat("its section ", key.first, " differs"));
  }
  return absl::OkStatus();
}

absl::Status CheckMatch(const Side& binary, const Side& debug,
                        std::vector<std::string>& notes) {
  const std::string ours = BuildId(binary.file), theirs = BuildId(debug.file);
  const std::string_view what = binary.file.isMachO() ? "UUID" : "build id";
  if (!ours.empty() && !theirs.empty())
    return CheckSameBuild(what, ours, theirs);
  if (const std::optional<DebugLink> link = GnuLink(binary.file)) {
    const llvm::StringRef bytes = debug.file.getData();
    return CheckSameBuild("CRC", link->check,
                          Hex(static_cast<uint32_t>(
                              crc32_z(0, bytes.bytes_begin(), bytes.size()))));
  }
  // A Windows program's is in a section that its debug file may leave out.
  if (ours != theirs && !binary.file.isCOFF())
    return CheckSameBuild(what, ours, theirs);
  notes.emplace_back(
      "the binary has no build id, so the debug file was only checked to have "
      "the same sections");
  return CheckSameSections(binary, debug);
}

// The file itself, or a universal file's slice for the binary's processor.
absl::StatusOr<std::unique_ptr<object::ObjectFile>> ObjectFor(
    const object::ObjectFile& binary, std::string_view bytes) {
  const llvm::MemoryBufferRef buffer(bytes, "");
  if (llvm::identify_magic(bytes) != llvm::file_magic::macho_universal_binary) {
    WHITTLE_ASSIGN_OR_RETURN(auto file, Parse(buffer));
    if (!file->isObject())
      return absl::FailedPreconditionError("it is of another format");
    return llvm::unique_dyn_cast<object::ObjectFile>(file);
  }
  WHITTLE_ASSIGN_OR_RETURN(
      const auto universal,
      ToStatusOr(object::MachOUniversalBinary::create(buffer)));
  std::unique_ptr<object::ObjectFile> best;
  for (const auto& slice : universal->objects()) {
    WHITTLE_ASSIGN_OR_RETURN(auto file, ToStatusOr(slice.getAsObjectFile()));
    if (file->getArch() != binary.getArch()) continue;
    if (best == nullptr || BuildId(*file) == BuildId(binary))
      best = std::move(file);
  }
  if (best != nullptr) return best;
  return absl::FailedPreconditionError("it is for other processors");
}

}  // namespace

std::string PdbId(const uint8_t (&guid)[16], uint32_t age) {
  return absl::StrCat(llvm::toHex(guid, /*LowerCase=*/true), "-", age);
}

std::string BuildId(const object::ObjectFile& file) {
  if (const auto link = PdbLink(file)) return link->check;
  const auto* macho = llvm::dyn_cast<object::MachOObjectFile>(&file);
  return llvm::toHex(
      macho != nullptr ? macho->getUuid() : object::getBuildID(&file),
      /*LowerCase=*/true);
}

absl::Status CheckSameBuild(std::string_view what, std::string_view expected,
                            std::string_view found) {
  if (expected == found) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "it has the ", what, " ", found.empty() ? "(none)" : found,
      ", and the binary asks for ", expected.empty() ? "(none)" : expected));
}

std::vector<std::string> DebugFilePaths(const object::Binary& binary,
                                        const std::string& path) {
  std::error_code ignored;
  const fs::path real = fs::weakly_canonical(path, ignored);
  const auto* file = llvm::dyn_cast<object::ObjectFile>(&binary);
  std::vector<std::string> paths;
  if (binary.isMachO() || binary.isMachOUniversalBinary()) {
    paths = {path + ".dSYM", real.string() + ".dSYM"};
    // That of a bundle's program is beside the bundle.
    for (fs::path above = real.parent_path(); above.has_relative_path();
         above = above.parent_path()) {
      if (above.extension() != ".app" && above.extension() != ".framework" &&
          above.extension() != ".appex" && above.extension() != ".bundle")
        continue;
      paths.push_back(above.string() + ".dSYM");
      break;
    }
  } else if (file != nullptr) {
    const fs::path system(kSystemDebugFolder);
    const std::optional<DebugLink> gnu = GnuLink(*file), pdb = PdbLink(*file);
    for (const fs::path& folder :
         {fs::path(path).parent_path(), real.parent_path()}) {
      if (pdb && !pdb->name.empty()) paths.push_back(folder / pdb->name);
      if (!gnu) continue;
      paths.push_back(folder / gnu->name);
      paths.push_back(folder / ".debug" / gnu->name);
    }
    if (gnu)
      paths.push_back(system / real.parent_path().relative_path() / gnu->name);
    if (const std::string id = BuildId(*file); file->isELF() && id.size() > 2) {
      paths.push_back(system / ".build-id" / id.substr(0, 2) /
                      (id.substr(2) + ".debug"));
    }
  }
  // A debug file may have the binary's name, in another folder.
  std::vector<std::string> found;
  for (const std::string& candidate : paths) {
    const auto same = [&](const std::string& other) {
      return fs::equivalent(candidate, other, ignored);
    };
    if (fs::exists(candidate, ignored) && !same(path) &&
        std::ranges::none_of(found, same))
      found.push_back(candidate);
  }
  return found;
}

absl::Status ReadDebugSymbols(std::string_view debug_bytes,
                              const object::ObjectFile& binary, bool sources,
                              Layout& layout) {
  // Those that say why few symbols are known no longer hold.
  std::erase_if(layout.notes, [](const std::string& note) {
    return note.find("symbol") != std::string::npos;
  });
  if (llvm::identify_magic(debug_bytes) == llvm::file_magic::pdb) {
    if (binary.isCOFF()) return ReadPdb(debug_bytes, binary, layout);
    return absl::FailedPreconditionError("it is of another format");
  }
  WHITTLE_ASSIGN_OR_RETURN(const auto file, ObjectFor(binary, debug_bytes));
  if (file->getTripleObjectFormat() != binary.getTripleObjectFormat() ||
      file->getArch() != binary.getArch())
    return absl::FailedPreconditionError(
        "it is of another format or processor");
  WHITTLE_ASSIGN_OR_RETURN(
      Layout debug, file->isELF() ? ReadElfSymbols(*file) : ReadObject(*file));
  WHITTLE_RETURN_IF_ERROR(
      CheckMatch({binary, layout}, {*file, debug}, layout.notes));
  if (file->symbols().empty() || debug.symbols.empty())
    return absl::FailedPreconditionError("it has no symbol table");
  if (sources) {
    debug.notes.clear();
    ReadSources(*file, debug);
    layout.notes.insert(layout.notes.end(), debug.notes.begin(),
                        debug.notes.end());
  }

  // Stripping numbers the sections anew.
  const auto sections = LoadedSections(layout);
  layout.symbols.clear();
  for (Layout::Symbol symbol : debug.symbols) {
    const Layout::Section& section = debug.sections[symbol.section];
    const auto found = sections.find({section.name, section.address});
    if (found == sections.end()) continue;
    symbol.section = found->second;
    layout.symbols.push_back(symbol);
  }
  layout.sources = std::move(debug.sources);
  return absl::OkStatus();
}

}  // namespace whittle::sizer
