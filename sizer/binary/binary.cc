#include "sizer/binary/binary.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <new>
#include <stdexcept>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/MachOUniversal.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"
#include "sizer/binary/formats.h"
#include "sizer/names/names.h"

namespace whittle::sizer {
namespace {

namespace object = llvm::object;

bool IsSupportedObject(std::string_view bytes) {
  constexpr std::string_view kMagics[] = {
      "\177ELF",          {"\0asm", 4},       "\xCF\xFA\xED\xFE",
      "\xCE\xFA\xED\xFE", "\xFE\xED\xFA\xCF", "\xFE\xED\xFA\xCE"};
  return std::find(std::begin(kMagics), std::end(kMagics),
                   bytes.substr(0, 4)) != std::end(kMagics);
}

// What a file is, if it is not one that can be measured.
std::string_view Unsupported(std::string_view bytes) {
  const llvm::file_magic magic = llvm::identify_magic(bytes);
  if (bytes.empty()) return "is empty";
  if (bytes.starts_with("!<thin>\n")) {
    return "is a thin archive, which only names its members";
  }
  if (IsSupportedObject(bytes) || magic == llvm::file_magic::archive ||
      magic == llvm::file_magic::macho_universal_binary) {
    return "";
  }
  if (bytes.starts_with("version https://git-lfs")) {
    return "is a Git LFS pointer (`git lfs pull` fetches the file)";
  }
  if (bytes.starts_with("#!")) return "is a script";
  if (bytes.starts_with("PK\3\4"))
    return "is a zip file, such as a model or an APK";
  if (bytes.starts_with("\x1F\x8B")) return "is compressed with gzip";
  if (magic == llvm::file_magic::bitcode) return "is LLVM bitcode";
  if (magic == llvm::file_magic::pecoff_executable)
    return "is a Windows binary";
  const bool text =
      bytes.substr(0, 4096).find('\0') == std::string_view::npos ||
      bytes.starts_with("\xFF\xFE");
  return text ? "is a text file" : "is of an unknown format";
}

absl::Status Damaged(const std::string& path, const absl::Status& cause) {
  return absl::InvalidArgumentError(absl::StrCat(
      path, " is cut off or damaged (", Printable(std::string(cause.message())),
      "); build or copy it again"));
}

// A few of LLVM's readers abort on damage, where the rest return an error. That
// of WebAssembly does so while it opens a module, which may yet run. Leaving it
// by an exception costs only the memory that it had taken.
thread_local bool parsing = false;

void OnFatalError(void*, const char* reason, bool) {
  if (parsing) throw std::invalid_argument(reason);
  std::fprintf(stderr, "whittle: the binary is cut off or damaged (%s)\n",
               Printable(reason).c_str());
  std::_Exit(1);
}

absl::StatusOr<std::unique_ptr<object::Binary>> Parse(
    const llvm::MemoryBuffer& buffer) {
  parsing = true;
  const absl::Cleanup done = [] { parsing = false; };
  try {
    return ToStatusOr(object::createBinary(buffer.getMemBufferRef()));
  } catch (const std::invalid_argument& error) {
    return absl::InvalidArgumentError(error.what());
  }
}

absl::StatusOr<Layout> ReadBinary(const object::Binary& binary, bool sources,
                                  int depth);

// Adds an archive's member or a universal file's slice to the whole.
absl::Status AddPart(const object::Binary& whole, llvm::MemoryBufferRef bytes,
                     bool sources, int depth, Layout& layout) {
  const uint64_t offset = bytes.getBufferStart() - whole.getData().data();
  const bool nested = depth == 0 && bytes.getBuffer().starts_with("!<arch>\n");
  if (!IsSupportedObject(bytes.getBuffer()) && !nested) {
    layout.sections.push_back({.name = "[other members]",
                               .offset = offset,
                               .file_bytes = bytes.getBufferSize()});
    return absl::OkStatus();
  }
  WHITTLE_ASSIGN_OR_RETURN(const auto binary,
                           ToStatusOr(object::createBinary(bytes)));
  WHITTLE_ASSIGN_OR_RETURN(Layout part,
                           ReadBinary(*binary, sources, depth + 1));
  for (Layout::Symbol& symbol : part.symbols) {
    symbol.section += layout.sections.size();
    if (symbol.source >= 0) symbol.source += layout.sources.size();
    if (symbol.file.empty() && whole.isArchive()) {
      symbol.file = bytes.getBufferIdentifier();
    }
    layout.symbols.push_back(symbol);
  }
  for (Layout::Section& section : part.sections) {
    section.offset += offset;
    layout.sections.push_back(std::move(section));
  }
  layout.sections.push_back({.name = std::string(kPadding),
                             .offset = offset,
                             .file_bytes = bytes.getBufferSize(),
                             .remainder = true});
  layout.sources.insert(layout.sources.end(), part.sources.begin(),
                        part.sources.end());
  layout.compilers.insert(layout.compilers.end(), part.compilers.begin(),
                          part.compilers.end());
  if (layout.platform.find(part.platform) == std::string::npos) {
    absl::StrAppend(&layout.platform, layout.platform.empty() ? "" : "+",
                    part.platform);
  }
  return absl::OkStatus();
}

absl::StatusOr<Layout> ReadArchive(const object::Archive& archive, bool sources,
                                   int depth) {
  llvm::Error error = llvm::Error::success();
  std::vector<object::Archive::Child> members;
  for (const auto& member : archive.children(error)) members.push_back(member);
  WHITTLE_RETURN_IF_ERROR(ToStatus(std::move(error)));

  Layout layout = {.kind = "archive"};
  for (const object::Archive::Child& member : members) {
    WHITTLE_ASSIGN_OR_RETURN(const auto bytes,
                             ToStatusOr(member.getMemoryBufferRef()));
    if (bytes.getBufferEnd() > archive.getData().end()) {
      return absl::InvalidArgumentError("a member runs past the end");
    }
    WHITTLE_RETURN_IF_ERROR(AddPart(archive, bytes, sources, depth, layout));
  }
  // The index is all that shows a cut between two members.
  for (const object::Archive::Symbol& symbol : archive.symbols()) {
    WHITTLE_RETURN_IF_ERROR(ToStatus(symbol.getMember().takeError()));
  }
  layout.sections.push_back({.name = "[archive headers and index]",
                             .file_bytes = archive.getData().size(),
                             .remainder = true});
  return layout;
}

absl::StatusOr<Layout> ReadUniversal(const object::MachOUniversalBinary& file,
                                     bool sources) {
  Layout layout = {.kind = "Mach-O universal file"};
  for (const auto& slice : file.objects()) {
    const llvm::MemoryBufferRef bytes(
        file.getData().substr(slice.getOffset(), slice.getSize()), "");
    WHITTLE_RETURN_IF_ERROR(AddPart(file, bytes, sources, 0, layout));
  }
  return layout;
}

absl::StatusOr<Layout> ReadBinary(const object::Binary& binary, bool sources,
                                  int depth) {
  if (const auto* archive = llvm::dyn_cast<object::Archive>(&binary)) {
    return ReadArchive(*archive, sources, depth);
  }
  if (const auto* file =
          llvm::dyn_cast<object::MachOUniversalBinary>(&binary)) {
    return ReadUniversal(*file, sources);
  }
  const auto& file = llvm::cast<object::ObjectFile>(binary);
  WHITTLE_ASSIGN_OR_RETURN(Layout layout, file.isELF()     ? ReadElf(file)
                                          : file.isMachO() ? ReadMachO(file)
                                                           : ReadWasm(file));
  const uint64_t size = file.getData().size();
  for (const Layout::Section& section : layout.sections) {
    if (section.file_bytes != 0 &&
        (section.offset > size || section.file_bytes > size - section.offset)) {
      return absl::InvalidArgumentError(
          absl::StrCat(section.name, " runs past the end of the file"));
    }
  }
  if (sources) ReadSources(file, layout);
  return layout;
}

}  // namespace

absl::StatusOr<BinaryFile> BinaryFile::Open(const std::string& path) {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::install_fatal_error_handler(OnFatalError);
    // Without it, LLVM aborts when malloc fails.
    llvm::install_bad_alloc_error_handler(
        [](void*, const char*, bool) { throw std::bad_alloc(); });
  });
  const auto cannot_read = [&](int error) {
    return absl::Status(
        absl::ErrnoToStatusCode(error),
        absl::StrCat("cannot read ", path, ": ", std::strerror(error)));
  };
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return cannot_read(errno);

  BinaryFile file;
  file.path_ = path;
  std::string_view problem = S_ISDIR(status.st_mode) ? "is a folder"
                             : S_ISREG(status.st_mode)
                                 ? ""
                                 : "is a device or a pipe";
  if (problem.empty()) {
    auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                              /*RequiresNullTerminator=*/false);
    if (!buffer) return cannot_read(buffer.getError().value());
    file.buffer_ = std::move(*buffer);
    problem = Unsupported(file.contents());
  }
  if (problem.empty()) return file;
  return absl::InvalidArgumentError(absl::StrCat(
      path, " ", problem,
      "; name an ELF, Mach-O or WebAssembly binary, or an archive of them"));
}

std::string_view BinaryFile::contents() const { return buffer_->getBuffer(); }

uint64_t BinaryFile::Hash() const {
  return llvm::xxh3_64bits(buffer_->getBuffer());
}

absl::StatusOr<Layout> BinaryFile::ReadLayout(bool sources) const {
  const auto binary = Parse(*buffer_);
  if (!binary.ok()) return ReadOutline(binary.status());
  absl::StatusOr<Layout> layout = ReadBinary(**binary, sources, 0);
  return layout.ok() ? std::move(layout) : ReadOutline(layout.status());
}

absl::StatusOr<Layout> BinaryFile::ReadOutline(
    const absl::Status& cause) const {
  const bool elf = contents().starts_with("\177ELF");
  std::optional<Layout> layout =
      elf ? ReadElfOutline(contents()) : ReadWasmOutline(contents());
  if (!layout) return Damaged(path_, cause);
  layout->outline = true;
  layout->notes.push_back(absl::StrCat(
      elf ? "the section headers are cut off or damaged ("
          : "the module is damaged or uses a feature that LLVM cannot read (",
      Printable(std::string(cause.message())),
      "), so no symbols are known, and the loaded and memory sizes are "
      "estimates"));
  return *std::move(layout);
}

StrippedSize BinaryFile::Strip(const Layout& layout,
                               bool exact_compression) const {
  std::string why = "the file cannot be read in full";
  if (!layout.outline) {
    const auto binary = Parse(*buffer_);
    const auto size = binary.ok()
                          ? StripAndCompress(**binary, exact_compression)
                          : binary.status();
    if (size.ok()) return *size;
    why = absl::StrCat("llvm-strip refuses the file (",
                       Printable(std::string(size.status().message())), ")");
  }
  StrippedSize size = EstimateStripped(contents(), layout, exact_compression);
  size.why_estimated = std::move(why);
  return size;
}

absl::StatusOr<ReferenceGraph> BinaryFile::ReadReferences(
    std::vector<ReferenceGraph::Array> arrays) const {
  const auto binary = Parse(*buffer_);
  if (!binary.ok()) return Damaged(path_, binary.status());
  const auto* file = llvm::dyn_cast<object::ObjectFile>(binary->get());
  if (file == nullptr || !file->isELF() || file->isRelocatableObject()) {
    return absl::InvalidArgumentError(absl::StrCat(
        path_, " is not a linked ELF file, and only those keep references"));
  }
  if (const auto layout = ReadBinary(*file, /*sources=*/false, 0); !layout.ok())
    return Damaged(path_, layout.status());
  auto graph = ReadElfReferences(*file, std::move(arrays));
  if (graph.ok() || absl::IsFailedPrecondition(graph.status())) return graph;
  return Damaged(path_, graph.status());
}

std::string Demangle(std::string_view name) {
  // An ELF symbol's version follows an "@".
  const size_t version = std::min(name.find('@'), name.size());
  std::string text;
  if (!name.starts_with('_') ||
      !llvm::nonMicrosoftDemangle(name.substr(0, version), text)) {
    return Printable(std::string(name));
  }
  text += name.substr(version);
  return Printable(std::move(text));
}

}  // namespace whittle::sizer
