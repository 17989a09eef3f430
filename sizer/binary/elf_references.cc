// Rebuilds the linker's reference graph from the relocations that --emit-relocs
// leaves in a linked file.
//
// The loaded sections are cut into nodes: at the ends of each symbol, and,
// since strings, constants and jump tables have no symbol, at each address
// between symbols that something refers to.

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>

#include "absl/strings/str_cat.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/DataExtractor.h"
#include "sizer/binary/formats.h"
#include "sizer/names/names.h"

namespace whittle::sizer {
namespace {

namespace elf = llvm::ELF;
namespace object = llvm::object;

constexpr size_t kLongestQuote = 40;

// A section's index, and an offset in it.
using Place = std::pair<uint32_t, uint64_t>;

struct Reference {
  Place from;
  Place to;
  std::string_view import;  // If not empty, it takes the place of `to`.
  // An entry of a jump table counts from the table's start, not from itself.
  bool from_table_start = false;
};

// x86 counts from the end of the instruction, where an immediate may follow the
// four bytes that are relocated. `code` ends just before those.
int BytesToInstructionEnd(std::string_view code) {
  constexpr std::string_view kByteImmediate = "\x6B\x80\x83\xC0\xC1\xC6";
  constexpr std::string_view kWordImmediate = "\x69\x81\xC7";
  if (code.size() < 2 || (code.back() & 0xC7) != 0x05) return 4;
  const char opcode = code[code.size() - 2];
  const bool test = (code.back() & 0x38) == 0;
  const auto in = [&](std::string_view set) {
    return set.find(opcode) != set.npos;
  };
  if (in(kByteImmediate) || (test && opcode == '\xF6')) return 5;
  return in(kWordImmediate) || (test && opcode == '\xF7') ? 8 : 4;
}

class GraphReader {
 public:
  GraphReader(const object::ELFObjectFileBase& file, Layout layout,
              std::vector<ReferenceGraph::Array> arrays)
      : file_(file), layout_(std::move(layout)) {
    graph_.arrays = std::move(arrays);
  }

  absl::StatusOr<ReferenceGraph> Read() {
    WHITTLE_RETURN_IF_ERROR(ReadRelocations());
    if (references_.empty()) {
      return absl::FailedPreconditionError("it holds no references");
    }
    WHITTLE_RETURN_IF_ERROR(CutSymbols());
    CutUnnamed();
    SizePieces();
    AddReferences();
    WHITTLE_RETURN_IF_ERROR(AddDynamicLinking());
    MarkRoots();
    return std::move(graph_);
  }

 private:
  struct Piece {
    uint32_t node;
    uint64_t symbol_end = 0;  // 0 if it is unnamed.
    // The node that references to it mean: itself, or its array's head.
    uint32_t target;
  };

  std::string_view Contents(uint32_t index) const {
    const Layout::Section& section = layout_.sections[index];
    return file_.getData().substr(section.offset, section.file_bytes);
  }

  bool IsUnwindTable(uint32_t index) const {
    return layout_.sections[index].name == ".eh_frame";
  }

  uint32_t AddNode(std::string name) {
    graph_.nodes.push_back({.name = std::move(name)});
    return graph_.nodes.size() - 1;
  }

  uint32_t Import(std::string_view name) {
    name = name.substr(0, name.find('@'));
    const auto [entry, added] = imports_.try_emplace(name);
    if (added) entry->second = AddNode(Demangle(name) + " [imported]");
    return entry->second;
  }

  // The piece that holds a place, with where it starts, or null.
  const std::pair<const Place, Piece>* PieceAt(Place place) const {
    const auto after = pieces_.upper_bound(place);
    if (after == pieces_.begin()) return nullptr;
    const auto& piece = *std::prev(after);
    return piece.first.first == place.first ? &piece : nullptr;
  }

  std::optional<Place> PlaceOf(uint64_t address) const {
    for (uint32_t i = 0; i < layout_.sections.size(); ++i) {
      const Layout::Section& section = layout_.sections[i];
      if (section.memory_bytes == 0) continue;
      if (address - section.address >= section.file_bytes) continue;
      return Place(i, address - section.address);
    }
    return std::nullopt;
  }

  const Piece* PieceAtAddress(uint64_t address) const {
    const std::optional<Place> place = PlaceOf(address);
    const auto* piece = place ? PieceAt(*place) : nullptr;
    return piece != nullptr ? &piece->second : nullptr;
  }

  absl::Status ReadRelocations() {
    for (const object::ELFSectionRef table : file_.sections()) {
      if ((table.getFlags() & elf::SHF_ALLOC) != 0) continue;
      WHITTLE_ASSIGN_OR_RETURN(const auto section,
                               ToStatusOr(table.getRelocatedSection()));
      if (section == file_.section_end()) continue;
      const auto index = static_cast<uint32_t>(section->getIndex());
      if (layout_.sections[index].memory_bytes == 0 || IsUnwindTable(index))
        continue;
      const bool addends = table.getType() != elf::SHT_REL;
      graph_.complete = graph_.complete && addends;
      for (const object::ELFRelocationRef relocation : table.relocations()) {
        WHITTLE_RETURN_IF_ERROR(ReadRelocation(index, relocation, addends));
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadRelocation(uint32_t index,
                              const object::ELFRelocationRef& relocation,
                              bool addends) {
    if (relocation.getSymbol() == file_.symbol_end()) return absl::OkStatus();
    const object::ELFSymbolRef symbol = *relocation.getSymbol();
    const Layout::Section& from = layout_.sections[index];
    Reference reference = {
        .from = {index, relocation.getOffset() - from.address}};
    WHITTLE_ASSIGN_OR_RETURN(const auto section,
                             ToStatusOr(symbol.getSection()));
    if (section == file_.section_end()) {
      WHITTLE_ASSIGN_OR_RETURN(reference.import, ToStatusOr(symbol.getName()));
      if (!reference.import.empty()) references_.push_back(reference);
      return absl::OkStatus();
    }
    // Thread-local storage is left to the core.
    if (symbol.getELFType() == elf::STT_TLS) return absl::OkStatus();
    WHITTLE_ASSIGN_OR_RETURN(uint64_t address, ToStatusOr(symbol.getValue()));
    if (symbol.getELFType() == elf::STT_SECTION) {
      if (!addends) return absl::OkStatus();
      WHITTLE_ASSIGN_OR_RETURN(const int64_t addend,
                               ToStatusOr(relocation.getAddend()));
      address += addend;
      const uint64_t type = relocation.getType();
      const bool relative =
          file_.getEMachine() == elf::EM_X86_64
              ? type == elf::R_X86_64_PC32 || type == elf::R_X86_64_PLT32
              : file_.getEMachine() == elf::EM_AARCH64 &&
                    type == elf::R_AARCH64_PREL32;
      if (relative && from.executable) {
        address += BytesToInstructionEnd(
            Contents(index).substr(0, reference.from.second));
      }
      reference.from_table_start = relative && from.name.starts_with(".rodata");
    }
    reference.to = {section->getIndex(), address - section->getAddress()};
    references_.push_back(reference);
    return absl::OkStatus();
  }

  absl::Status CutSymbols() {
    std::sort(layout_.symbols.begin(), layout_.symbols.end());
    Place covered;
    for (const Layout::Symbol& symbol : layout_.symbols) {
      const uint64_t limit = layout_.sections[symbol.section].memory_bytes;
      const Place start = {symbol.section, symbol.offset};
      if (symbol.offset >= limit || start < covered) continue;
      const uint64_t size = std::min(symbol.size, limit - symbol.offset);
      covered = {symbol.section, symbol.offset + size};
      const uint32_t node = AddNode(Demangle(symbol.name));
      pieces_[start] = {node, covered.second, node};
      for (ReferenceGraph::Array& array : graph_.arrays) {
        if (array.name != graph_.nodes[node].name || array.entries == 0)
          continue;
        if (array.found || size % array.entries != 0) {
          return absl::InvalidArgumentError(
              absl::StrCat(array.name, " does not match its manifest"));
        }
        array.found = true;
        array.head = node;
        for (uint64_t i = 0, stride = size / array.entries; i < array.entries;
             ++i) {
          const uint64_t offset = symbol.offset + i * stride;
          pieces_[{symbol.section, offset}] = {AddNode(""), offset + stride,
                                               node};
        }
      }
    }
    return absl::OkStatus();
  }

  // Starts an unnamed piece, unless a symbol covers the place.
  void Cut(Place place) {
    if (place.second >= layout_.sections[place.first].memory_bytes) return;
    const auto* piece = PieceAt(place);
    if (piece != nullptr &&
        (piece->first == place || place.second < piece->second.symbol_end)) {
      return;
    }
    const uint32_t node = AddNode("");
    pieces_[place] = {node, 0, node};
  }

  // A function keeps its unwind record, and that its exception table. lld keeps
  // no relocations for these, so they are read in the encoding that compilers
  // use for ELF: four bytes, counted from the field.
  void ReadUnwindTable(uint32_t index) {
    const llvm::DataExtractor data(Contents(index), file_.isLittleEndian(), 4);
    const auto pointer_at = [&](uint64_t at) {
      const uint64_t field = layout_.sections[index].address + at;
      const auto distance = static_cast<int32_t>(data.getU32(&at));
      return distance == 0 ? std::nullopt : PlaceOf(field + distance);
    };
    for (uint64_t start = 0; data.isValidOffsetForDataOfSize(start, 4);) {
      const Place record = {index, start};
      Cut(record);
      uint64_t at = start;
      start += 4 + uint64_t{data.getU32(&at)};
      const bool of_a_function = data.getU32(&at) != 0;
      const std::optional<Place> function = pointer_at(at);
      if (!of_a_function || !function) continue;
      references_.push_back({.from = *function, .to = record});
      at += 8;  // The function's address and length.
      if (data.getU8(&at) != 4) continue;
      if (const std::optional<Place> table = pointer_at(at)) {
        references_.push_back({.from = record, .to = *table});
      }
    }
  }

  void CutUnnamed() {
    for (uint32_t i = 0; i < layout_.sections.size(); ++i) {
      Cut({i, 0});
      if (IsUnwindTable(i)) ReadUnwindTable(i);
    }
    for (const Reference& reference : references_) {
      if (reference.import.empty() && !reference.from_table_start)
        Cut(reference.to);
    }
    for (Reference& reference : references_) {
      const auto* table = PieceAt(reference.from);
      if (!reference.from_table_start || table == nullptr) continue;
      reference.to.second -= reference.from.second - table->first.second;
    }
    for (const Reference& reference : references_) {
      if (reference.from_table_start) Cut(reference.to);
    }
    // A short gap after a symbol is its padding. A longer one belongs to none.
    for (auto piece = pieces_.begin(); piece != pieces_.end(); ++piece) {
      const uint32_t index = piece->first.first;
      const uint64_t end = piece->second.symbol_end;
      if (end != 0 && End(piece) - end >= layout_.sections[index].alignment) {
        Cut({index, end});
      }
    }
  }

  uint64_t End(std::map<Place, Piece>::const_iterator piece) const {
    const uint32_t index = piece->first.first;
    const auto next = std::next(piece);
    return next != pieces_.end() && next->first.first == index
               ? next->first.second
               : layout_.sections[index].memory_bytes;
  }

  void SizePieces() {
    for (auto piece = pieces_.begin(); piece != pieces_.end(); ++piece) {
      const auto [index, offset] = piece->first;
      const Layout::Section& section = layout_.sections[index];
      ReferenceGraph::Node& node = graph_.nodes[piece->second.node];
      const std::string_view bytes =
          section.file_bytes == 0
              ? ""
              : Contents(index).substr(offset, End(piece) - offset);
      node.bytes = static_cast<int64_t>(bytes.size());
      // The assembler's own labels, such as ".L.str.3", tell a reader nothing.
      if (piece->second.symbol_end != 0 && !node.name.starts_with(".L"))
        continue;

      const std::string_view text = bytes.substr(0, bytes.find('\0'));
      const bool string = section.name.starts_with(".rodata") &&
                          !text.empty() &&
                          std::all_of(text.begin(), text.end(), [](char c) {
                            return (c >= ' ' && c <= '~') || c == '\n';
                          });
      node.name = Printable(
          string ? absl::StrCat("\"", text.substr(0, kLongestQuote),
                                text.size() > kLongestQuote ? "...\"" : "\"")
                 : absl::StrCat("[unnamed bytes in ", section.name, "]"));
      // Linkers store a string inside another that ends with it.
      if (string && text.size() == bytes.size() &&
          End(piece) < section.memory_bytes) {
        node.references.push_back(std::next(piece)->second.target);
      }
    }
  }

  void AddReferences() {
    constexpr int64_t kUnwindIndexBytes = 8;  // In .eh_frame_hdr.
    for (const Reference& reference : references_) {
      const auto* from = PieceAt(reference.from);
      const auto* to = PieceAt(reference.to);
      if (from == nullptr || (to == nullptr && reference.import.empty()))
        continue;
      const uint32_t target = reference.import.empty()
                                  ? to->second.target
                                  : Import(reference.import);
      graph_.nodes[from->second.node].references.push_back(target);
      if (IsUnwindTable(reference.to.first)) {
        graph_.nodes[target].bytes += kUnwindIndexBytes;
      }
    }
  }

  // Charges each node for the dynamic linker's records of it.
  absl::Status AddDynamicLinking() {
    constexpr int64_t kStubBytes = 16;
    constexpr int64_t kVersionBytes = 2;
    const int64_t word = file_.getBytesInAddress();
    for (const object::ELFSymbolRef symbol :
         file_.getDynamicSymbolIterators()) {
      WHITTLE_ASSIGN_OR_RETURN(const llvm::StringRef name,
                               ToStatusOr(symbol.getName()));
      WHITTLE_ASSIGN_OR_RETURN(const auto section,
                               ToStatusOr(symbol.getSection()));
      WHITTLE_ASSIGN_OR_RETURN(const uint64_t address,
                               ToStatusOr(symbol.getValue()));
      if (section == file_.section_end()) {
        const uint32_t import = Import(name);
        graph_.nodes[import].bytes +=
            8 + 2 * word + name.size() + 1 + kVersionBytes;
      } else if (const auto* piece = PieceAt(
                     {section->getIndex(), address - section->getAddress()})) {
        graph_.nodes[piece->second.target].root_reason = "it is exported";
      }
    }
    for (const object::ELFSectionRef table : file_.sections()) {
      const bool addends = table.getType() == elf::SHT_RELA;
      if ((table.getFlags() & elf::SHF_ALLOC) == 0 ||
          (!addends && table.getType() != elf::SHT_REL)) {
        continue;
      }
      const int64_t record = (addends ? 3 : 2) * word;
      const bool stubs =
          layout_.sections[table.getIndex()].name.ends_with(".plt");
      for (const object::ELFRelocationRef relocation : table.relocations()) {
        const Piece* piece = PieceAtAddress(relocation.getOffset());
        if (stubs && relocation.getSymbol() != file_.symbol_end()) {
          WHITTLE_ASSIGN_OR_RETURN(
              const llvm::StringRef name,
              ToStatusOr(relocation.getSymbol()->getName()));
          const uint32_t import = Import(name);
          graph_.nodes[import].bytes += record + word + kStubBytes;
        } else if (piece != nullptr) {
          graph_.nodes[piece->node].bytes += record;
        }
      }
    }
    return absl::OkStatus();
  }

  void MarkRoots() {
    for (const auto& [place, piece] : pieces_) {
      const std::string& name = layout_.sections[place.first].name;
      if (name.starts_with(".init") || name.starts_with(".fini") ||
          name == ".preinit_array" || name == ".ctors" || name == ".dtors") {
        graph_.nodes[piece.target].root_reason =
            "it runs when the program starts or ends";
      }
    }
    const auto entry = ToStatusOr(file_.getStartAddress());
    if (const Piece* piece = entry.ok() ? PieceAtAddress(*entry) : nullptr) {
      graph_.nodes[piece->node].root_reason = "it is the program's entry point";
    }
  }

  const object::ELFObjectFileBase& file_;
  Layout layout_;
  std::vector<Reference> references_;
  std::map<Place, Piece> pieces_;  // By start. Each runs to the next.
  std::map<std::string_view, uint32_t> imports_;
  ReferenceGraph graph_;
};

}  // namespace

absl::StatusOr<ReferenceGraph> ReadElfReferences(
    const object::ObjectFile& file, std::vector<ReferenceGraph::Array> arrays) {
  WHITTLE_ASSIGN_OR_RETURN(Layout layout, ReadElf(file));
  return GraphReader(llvm::cast<object::ELFObjectFileBase>(file),
                     std::move(layout), std::move(arrays))
      .Read();
}

}  // namespace whittle::sizer
