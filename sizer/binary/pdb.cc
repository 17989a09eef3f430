// Reads symbols and their sources from a Windows program database.

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "llvm/DebugInfo/CodeView/SymbolDeserializer.h"
#include "llvm/DebugInfo/CodeView/SymbolRecord.h"
#include "llvm/DebugInfo/MSF/MappedBlockStream.h"
#include "llvm/DebugInfo/PDB/Native/DbiModuleDescriptor.h"
#include "llvm/DebugInfo/PDB/Native/DbiStream.h"
#include "llvm/DebugInfo/PDB/Native/ISectionContribVisitor.h"
#include "llvm/DebugInfo/PDB/Native/InfoStream.h"
#include "llvm/DebugInfo/PDB/Native/ModuleDebugStream.h"
#include "llvm/DebugInfo/PDB/Native/PDBFile.h"
#include "llvm/DebugInfo/PDB/Native/RawConstants.h"
#include "llvm/DebugInfo/PDB/Native/SymbolStream.h"
#include "llvm/Support/BinaryByteStream.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/StringSaver.h"
#include "sizer/binary/formats.h"

namespace whittle::sizer {
namespace {

namespace codeview = llvm::codeview;
namespace pdb = llvm::pdb;

// A section's index, and an offset in it.
using Place = std::pair<uint32_t, uint64_t>;

// The source that an object was compiled from, among the files that its code
// came from. Failing that, the object's own name.
std::string SourceOf(const pdb::DbiModuleList& modules, uint32_t index) {
  namespace path = llvm::sys::path;
  const llvm::StringRef object =
      modules.getModuleDescriptor(index).getModuleName();
  std::string source = path::filename(object, path::Style::windows).str();
  for (const llvm::StringRef file : modules.source_files(index)) {
    const std::string type = path::extension(file).lower();
    if (type != ".c" && type != ".cc" && type != ".cpp" && type != ".cxx")
      continue;
    source = file.str();
    if (path::filename(object, path::Style::windows)
            .starts_with(path::stem(file, path::Style::windows)))
      break;
  }
  std::ranges::replace(source, '\\', '/');
  return source;
}

class SymbolReader : public pdb::ISectionContribVisitor {
 public:
  SymbolReader(const llvm::object::ObjectFile& binary, Layout& layout)
      : binary_(binary), layout_(layout), names_(*storage_) {
    layout.symbols.clear();
    layout.storage.push_back(storage_);
  }

  // Each is a piece of a section that came from one object.
  void visit(const pdb::SectionContrib2& piece) override { visit(piece.Base); }
  void visit(const pdb::SectionContrib& piece) override {
    const uint64_t start = static_cast<uint32_t>(piece.Off);
    Add(piece.ISect, start, "", false);
    Add(piece.ISect, start + static_cast<uint32_t>(piece.Size), "", false);
    module_at_[{piece.ISect - 1, start}] = piece.Imod;
  }

  // The linker's names, which tell overloads apart. Read them first.
  absl::Status ReadPublic(const codeview::CVSymbol& record) {
    if (record.kind() != codeview::S_PUB32) return absl::OkStatus();
    WHITTLE_ASSIGN_OR_RETURN(const auto symbol,
                             Read<codeview::PublicSym32>(record));
    Add(symbol.Segment, symbol.Offset, WithoutCPrefix(binary_, symbol.Name),
        true);
    return absl::OkStatus();
  }

  // The compiler's, which static functions and variables have too.
  absl::Status ReadPrivate(const codeview::CVSymbol& record) {
    const codeview::SymbolKind kind = record.kind();
    if (kind == codeview::S_GPROC32 || kind == codeview::S_LPROC32) {
      WHITTLE_ASSIGN_OR_RETURN(const auto code,
                               Read<codeview::ProcSym>(record));
      Add(code.Segment, code.CodeOffset, code.Name, false);
      Add(code.Segment, uint64_t{code.CodeOffset} + code.CodeSize, "", false);
    } else if (kind == codeview::S_GDATA32 || kind == codeview::S_LDATA32) {
      WHITTLE_ASSIGN_OR_RETURN(const auto data,
                               Read<codeview::DataSym>(record));
      Add(data.Segment, data.DataOffset, data.Name, false);
    }
    return absl::OkStatus();
  }

  void Finish() {
    ExtendToNext(layout_);
    for (Layout::Symbol& symbol : layout_.symbols) {
      auto piece = module_at_.upper_bound({symbol.section, symbol.offset});
      if (piece == module_at_.begin()) continue;
      --piece;
      if (piece->first.first == symbol.section &&
          piece->second < std::ssize(layout_.sources))
        symbol.source = piece->second;
    }
  }

 private:
  template <typename Record>
  static absl::StatusOr<Record> Read(const codeview::CVSymbol& record) {
    return ToStatusOr(
        codeview::SymbolDeserializer::deserializeAs<Record>(record));
  }

  // Sections are numbered from 1.
  void Add(uint32_t number, uint64_t offset, std::string_view name,
           bool global) {
    if (number == 0 || number > layout_.sections.size()) return;
    if (!name.empty()) {
      const bool first = named_.emplace(number - 1, offset).second;
      if (!first && !global) return;
      name = names_.save(llvm::StringRef(name));
    }
    layout_.symbols.push_back({.name = name,
                               .section = number - 1,
                               .offset = offset,
                               .global = global});
  }

  const llvm::object::ObjectFile& binary_;
  Layout& layout_;
  std::shared_ptr<llvm::BumpPtrAllocator> storage_ =
      std::make_shared<llvm::BumpPtrAllocator>();
  llvm::StringSaver names_;
  std::set<Place> named_;
  std::map<Place, int> module_at_;
};

template <typename Stream>
absl::StatusOr<Stream*> Pointer(llvm::Expected<Stream&> stream) {
  if (!stream) return ToStatus(stream.takeError());
  return &*stream;
}

absl::Status ReadModule(pdb::PDBFile& file,
                        const pdb::DbiModuleDescriptor& module,
                        SymbolReader& reader) {
  if (module.getModuleStreamIndex() == pdb::kInvalidStreamIndex)
    return absl::OkStatus();
  WHITTLE_ASSIGN_OR_RETURN(auto bytes,
                           ToStatusOr(file.safelyCreateIndexedStream(
                               module.getModuleStreamIndex())));
  pdb::ModuleDebugStreamRef stream(module, std::move(bytes));
  WHITTLE_RETURN_IF_ERROR(ToStatus(stream.reload()));
  for (const codeview::CVSymbol& record : stream.symbols(nullptr))
    WHITTLE_RETURN_IF_ERROR(reader.ReadPrivate(record));
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadPdb(std::string_view bytes,
                     const llvm::object::ObjectFile& binary, Layout& layout) {
  llvm::BumpPtrAllocator allocator;
  pdb::PDBFile file("",
                    std::make_unique<llvm::BinaryByteStream>(
                        llvm::StringRef(bytes), llvm::endianness::little),
                    allocator);
  WHITTLE_RETURN_IF_ERROR(ToStatus(file.parseFileHeaders()));
  WHITTLE_RETURN_IF_ERROR(ToStatus(file.parseStreamData()));
  WHITTLE_ASSIGN_OR_RETURN(const auto* info, Pointer(file.getPDBInfoStream()));
  WHITTLE_ASSIGN_OR_RETURN(const auto* dbi, Pointer(file.getPDBDbiStream()));
  // Tools that add to a PDB raise the other age, that of its info stream.
  const std::string id = PdbId(info->getGuid().Guid, dbi->getAge());
  WHITTLE_RETURN_IF_ERROR(CheckSameBuild("GUID and age", BuildId(binary), id));

  SymbolReader reader(binary, layout);
  dbi->visitSectionContributions(reader);
  WHITTLE_ASSIGN_OR_RETURN(const auto* globals,
                           Pointer(file.getPDBSymbolStream()));
  for (const codeview::CVSymbol& record : globals->getSymbols(nullptr))
    WHITTLE_RETURN_IF_ERROR(reader.ReadPublic(record));
  for (const codeview::CVSymbol& record : globals->getSymbols(nullptr))
    WHITTLE_RETURN_IF_ERROR(reader.ReadPrivate(record));
  layout.sources.clear();
  const pdb::DbiModuleList& modules = dbi->modules();
  for (uint32_t i = 0; i < modules.getModuleCount(); ++i) {
    layout.sources.push_back(SourceOf(modules, i));
    WHITTLE_RETURN_IF_ERROR(
        ReadModule(file, modules.getModuleDescriptor(i), reader));
  }
  reader.Finish();
  return absl::OkStatus();
}

}  // namespace whittle::sizer
