#include "sizer/binary/binary.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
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
                   bytes.substr(0, 4)) != std::end(kMagics) ||
         IsCoff(bytes);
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
  if (magic == llvm::file_magic::pdb)
    return "is a PDB file, which --debug-file takes";
  const bool text =
      bytes.substr(0, 4096).find('\0') == std::string_view::npos ||
      bytes.starts_with("\xFF\xFE");
  if (text) return "is a text file";
  return bytes.starts_with("MZ")
             ? "is a DOS program, or a Windows one that is cut off"
             : "is of an unknown format";
}

absl::Status NotABinary(const std::string& path, std::string_view problem) {
  return absl::InvalidArgumentError(
      absl::StrCat(path, " ", problem,
                   "; name an ELF, Mach-O, PE or WebAssembly binary, or an "
                   "archive of them"));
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

// What to read beyond the sections and the symbol table.
struct Extras {
  bool sources = false;
  std::optional<std::string_view> debug_file;  // Its contents.
};

absl::StatusOr<std::shared_ptr<llvm::MemoryBuffer>> Map(
    const std::string& path) {
  const auto cannot_read = [&](int error) {
    return absl::Status(
        absl::ErrnoToStatusCode(error),
        absl::StrCat("cannot read ", path, ": ", std::strerror(error)));
  };
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return cannot_read(errno);
  if (!S_ISREG(status.st_mode)) {
    return NotABinary(path, S_ISDIR(status.st_mode) ? "is a folder"
                                                    : "is a device or a pipe");
  }
  auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  if (!buffer) return cannot_read(buffer.getError().value());
  return std::move(*buffer);
}

// The file itself, or those in a dSYM folder.
std::vector<std::string> DebugFilesAt(const std::string& path) {
  std::vector<std::string> files;
  std::error_code error;
  for (std::filesystem::directory_iterator
           entry(path + "/Contents/Resources/DWARF", error),
       end;
       !error && entry != end; entry.increment(error)) {
    files.push_back(entry->path());
  }
  std::ranges::sort(files);
  if (files.empty()) files.push_back(path);
  return files;
}

absl::StatusOr<Layout> ReadBinary(const object::Binary& binary,
                                  const Extras& extras, int depth);

// Adds an archive's member or a universal file's slice to the whole.
absl::Status AddPart(const object::Binary& whole, llvm::MemoryBufferRef bytes,
                     const Extras& extras, int depth, Layout& layout) {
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
  WHITTLE_ASSIGN_OR_RETURN(Layout part, ReadBinary(*binary, extras, depth + 1));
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

absl::StatusOr<Layout> ReadArchive(const object::Archive& archive,
                                   const Extras& extras, int depth) {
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
    WHITTLE_RETURN_IF_ERROR(AddPart(archive, bytes, extras, depth, layout));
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
                                     const Extras& extras) {
  Layout layout = {.kind = "Mach-O universal file"};
  for (const auto& slice : file.objects()) {
    const llvm::MemoryBufferRef bytes(
        file.getData().substr(slice.getOffset(), slice.getSize()), "");
    WHITTLE_RETURN_IF_ERROR(AddPart(file, bytes, extras, 0, layout));
  }
  return layout;
}

absl::StatusOr<Layout> ReadBinary(const object::Binary& binary,
                                  const Extras& extras, int depth) {
  if (const auto* archive = llvm::dyn_cast<object::Archive>(&binary)) {
    return ReadArchive(*archive, extras, depth);
  }
  if (const auto* file =
          llvm::dyn_cast<object::MachOUniversalBinary>(&binary)) {
    return ReadUniversal(*file, extras);
  }
  const auto& file = llvm::cast<object::ObjectFile>(binary);
  WHITTLE_ASSIGN_OR_RETURN(Layout layout, ReadObject(file));
  const uint64_t size = file.getData().size();
  for (const Layout::Section& section : layout.sections) {
    if (section.file_bytes != 0 &&
        (section.offset > size || section.file_bytes > size - section.offset)) {
      return absl::InvalidArgumentError(
          absl::StrCat(section.name, " runs past the end of the file"));
    }
  }
  if (extras.debug_file) {
    WHITTLE_RETURN_IF_ERROR(
        ReadDebugSymbols(*extras.debug_file, file, extras.sources, layout));
  } else if (extras.sources) {
    ReadSources(file, layout);
  }
  return layout;
}

}  // namespace

absl::StatusOr<std::unique_ptr<object::Binary>> Parse(
    llvm::MemoryBufferRef bytes) {
  parsing = true;
  const absl::Cleanup done = [] { parsing = false; };
  try {
    return ToStatusOr(object::createBinary(bytes));
  } catch (const std::invalid_argument& error) {
    return absl::InvalidArgumentError(error.what());
  }
}

absl::StatusOr<Layout> ReadObject(const object::ObjectFile& file) {
  if (file.isELF()) return ReadElf(file);
  if (file.isMachO()) return ReadMachO(file);
  if (file.isCOFF()) return ReadCoff(file);
  return ReadWasm(file);
}

void ExtendToNext(Layout& layout) {
  std::ranges::stable_sort(layout.symbols, [](auto& a, auto& b) {
    return std::pair(a.section, a.offset) > std::pair(b.section, b.offset);
  });
  const Layout::Symbol* next = nullptr;
  for (Layout::Symbol& symbol : layout.symbols) {
    const uint64_t limit = layout.sections[symbol.section].memory_bytes;
    if (symbol.offset >= limit) continue;
    symbol.size = next == nullptr || next->section != symbol.section
                      ? limit - symbol.offset
                  : next->offset == symbol.offset
                      ? next->size
                      : next->offset - symbol.offset;
    next = &symbol;
  }
  std::erase_if(layout.symbols,
                [](auto& symbol) { return symbol.name.empty(); });
}

absl::StatusOr<BinaryFile> BinaryFile::Open(const std::string& path) {
  WHITTLE_ASSIGN_OR_RETURN(auto buffer, Map(path));
  WHITTLE_ASSIGN_OR_RETURN(BinaryFile file, View(path, buffer->getBuffer()));
  file.buffer_ = std::move(buffer);
  return file;
}

absl::StatusOr<BinaryFile> BinaryFile::View(const std::string& name,
                                            std::string_view bytes) {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::install_fatal_error_handler(OnFatalError);
    // Without it, LLVM aborts when malloc fails.
    llvm::install_bad_alloc_error_handler(
        [](void*, const char*, bool) { throw std::bad_alloc(); });
  });
  if (const std::string_view problem = Unsupported(bytes); !problem.empty())
    return NotABinary(name, problem);
  BinaryFile file;
  file.path_ = name;
  file.buffer_ = llvm::MemoryBuffer::getMemBuffer(
      bytes, name, /*RequiresNullTerminator=*/false);
  return file;
}

std::string_view BinaryFile::contents() const { return buffer_->getBuffer(); }

uint64_t BinaryFile::Hash() const {
  return llvm::xxh3_64bits(buffer_->getBuffer());
}

absl::StatusOr<Layout> BinaryFile::ReadLayout(bool sources) const {
  const auto binary = Parse(*buffer_);
  if (!binary.ok()) return ReadOutline(binary.status());
  absl::StatusOr<Layout> layout = ReadBinary(**binary, {sources}, 0);
  return layout.ok() ? std::move(layout) : ReadOutline(layout.status());
}

std::vector<std::string> BinaryFile::FindDebugFiles() const {
  const auto binary = Parse(*buffer_);
  if (!binary.ok()) return {};
  return DebugFilePaths(**binary, path_);
}

absl::StatusOr<Layout> BinaryFile::ReadLayoutWith(const std::string& debug_path,
                                                  bool sources) const {
  const auto binary = Parse(*buffer_);
  if (!binary.ok()) return Damaged(path_, binary.status());
  const auto* file = llvm::dyn_cast<object::ObjectFile>(binary->get());
  if ((*binary)->isArchive() ||
      (file != nullptr && file->isRelocatableObject())) {
    return absl::InvalidArgumentError(absl::StrCat(
        path_, " is not linked, and only a linked file has a debug file"));
  }
  if (const auto alone = ReadBinary(**binary, {}, 0); !alone.ok())
    return Damaged(path_, alone.status());

  absl::Status error;
  for (const std::string& path : DebugFilesAt(debug_path)) {
    WHITTLE_ASSIGN_OR_RETURN(const auto debug, Map(path));
    absl::StatusOr<Layout> layout =
        ReadBinary(**binary, {sources, debug->getBuffer()}, 0);
    if (layout.ok()) {
      layout->storage.push_back(debug);
      return layout;
    }
    const std::string cause = Printable(std::string(layout.status().message()));
    error = absl::InvalidArgumentError(
        absl::IsFailedPrecondition(layout.status())
            ? absl::StrCat(debug_path, " is not the debug file of ", path_,
                           ": ", cause, "; use the one of the same build")
            : absl::StrCat(debug_path, " is damaged or is no debug file (",
                           cause, "); build or copy it again"));
  }
  return error;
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
  if (const auto layout = ReadBinary(*file, {}, 0); !layout.ok())
    return Damaged(path_, layout.status());
  auto graph = ReadElfReferences(*file, std::move(arrays));
  if (graph.ok() || absl::IsFailedPrecondition(graph.status())) return graph;
  return Damaged(path_, graph.status());
}

std::string Demangle(std::string_view name) {
  if (name.starts_with('?')) {
    // As much is left out as other platforms' names lack.
    char* const text = llvm::microsoftDemangle(
        name, nullptr, nullptr,
        static_cast<llvm::MSDemangleFlags>(
            llvm::MSDF_NoAccessSpecifier | llvm::MSDF_NoCallingConvention |
            llvm::MSDF_NoReturnType | llvm::MSDF_NoMemberType |
            llvm::MSDF_NoVariableType));
    const absl::Cleanup free_text = [text] { std::free(text); };
    return Printable(std::string(text != nullptr ? text : name));
  }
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
