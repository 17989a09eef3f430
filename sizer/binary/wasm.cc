#include "llvm/Object/Wasm.h"

#include <cstdint>

#include "llvm/Support/DataExtractor.h"
#include "sizer/binary/formats.h"
#include "sizer/names/names.h"

namespace whittle::sizer {
namespace {

namespace object = llvm::object;
namespace wasm = llvm::wasm;

bool IsStrippable(llvm::StringRef name) {
  return name.starts_with(".debug") || name.starts_with("reloc.") ||
         name == "linking" || name == "name" || name == "producers";
}

// Where a symbol is in a section of this type. Its size is 0 if it is not
// there.
Layout::Symbol Locate(const object::WasmObjectFile& file,
                      const object::WasmSymbol& symbol, uint32_t section_type) {
  const wasm::WasmSymbolInfo& info = symbol.Info;
  if (!symbol.isDefined()) return {};
  if (section_type == wasm::WASM_SEC_CODE && symbol.isTypeFunction()) {
    const size_t index = info.ElementIndex - file.getNumImportedFunctions();
    if (index >= file.functions().size()) return {};
    const wasm::WasmFunction& function = file.functions()[index];
    return {.offset = function.CodeSectionOffset, .size = function.Size};
  }
  if (section_type == wasm::WASM_SEC_GLOBAL && symbol.isTypeGlobal()) {
    const size_t index = info.ElementIndex - file.getNumImportedGlobals();
    if (index >= file.globals().size()) return {};
    return {.offset = file.globals()[index].Offset,
            .size = file.globals()[index].Size};
  }
  if (section_type == wasm::WASM_SEC_DATA && symbol.isTypeData() &&
      info.DataRef.Segment < file.dataSegments().size()) {
    const object::WasmSegment& segment =
        file.dataSegments()[info.DataRef.Segment];
    return {.offset = segment.SectionOffset + info.DataRef.Offset,
            .size = info.DataRef.Size};
  }
  return {};
}

// In a linked file, LLVM makes the symbols from the names or the exports.
void AddSymbols(const object::WasmObjectFile& file, uint32_t section_type,
                Layout& layout) {
  for (const object::SymbolRef reference : file.symbols()) {
    const object::WasmSymbol& symbol = file.getWasmSymbol(reference);
    Layout::Symbol located = Locate(file, symbol, section_type);
    if (located.size == 0) continue;
    located.name = symbol.Info.Name;
    located.section = layout.sections.size() - 1;
    located.global = symbol.isBindingGlobal();
    layout.symbols.push_back(located);
  }
}

}  // namespace

absl::StatusOr<Layout> ReadWasm(const object::ObjectFile& object_file) {
  const auto& file = llvm::cast<object::WasmObjectFile>(object_file);
  Layout layout = {
      .kind = file.isRelocatableObject() ? "WebAssembly object"
                                         : "WebAssembly module",
      .platform = llvm::Triple::getArchTypeName(file.getArch()).str()};
  for (const object::SectionRef reference : file.sections()) {
    const object::WasmSection& section = file.getWasmSection(reference);
    WHITTLE_ASSIGN_OR_RETURN(const llvm::StringRef name,
                             ToStatusOr(reference.getName()));
    const bool custom = section.Type == wasm::WASM_SEC_CUSTOM;
    layout.sections.push_back({
        .name = UserRow(name.str()),
        .offset = static_cast<uint64_t>(section.Content.data() -
                                        file.getData().bytes_begin()),
        .file_bytes = section.Content.size(),
        .memory_bytes = custom ? 0 : section.Content.size(),
        .executable = section.Type == wasm::WASM_SEC_CODE,
        .strippable = custom && IsStrippable(name),
    });
    if (!custom) AddSymbols(file, section.Type, layout);
  }
  layout.sections.push_back({.name = std::string(kHeaders),
                             .file_bytes = file.getData().size(),
                             .remainder = true});
  for (const auto& [tool, version] : file.getProducerInfo().Tools) {
    layout.compilers.emplace_back(tool).append(" ").append(version);
  }
  return layout;
}

std::optional<Layout> ReadWasmOutline(std::string_view bytes) {
  constexpr uint64_t kHeaderBytes = 8;
  if (!bytes.starts_with(std::string_view("\0asm", 4)) ||
      bytes.size() < kHeaderBytes)
    return std::nullopt;
  // A component numbers its sections in its own way.
  const bool is_module = bytes.substr(4, 4) == std::string_view("\1\0\0\0", 4);
  Layout layout = {
      .kind = is_module ? "WebAssembly module" : "WebAssembly component",
      .platform = "wasm32"};
  llvm::DataExtractor data(bytes, /*IsLittleEndian=*/true, 4);
  llvm::DataExtractor::Cursor cursor(kHeaderBytes);
  while (cursor && !data.eof(cursor)) {
    const uint8_t type = data.getU8(cursor);
    const llvm::StringRef content =
        data.getBytes(cursor, data.getULEB128(cursor));
    const bool custom = type == wasm::WASM_SEC_CUSTOM;
    const llvm::DataExtractor inside(content, /*IsLittleEndian=*/true, 4);
    uint64_t at = 0;
    const std::string name =
        custom ? inside.getBytes(&at, inside.getULEB128(&at)).str()
        : is_module && type <= wasm::WASM_SEC_LAST_KNOWN
            ? wasm::sectionTypeToString(type).str()
            : "section " + std::to_string(type);
    if (content.empty()) continue;
    layout.sections.push_back({
        .name = UserRow(name),
        .offset = cursor.tell() - content.size(),
        .file_bytes = content.size(),
        .memory_bytes = custom ? 0 : content.size(),
        .strippable = custom && IsStrippable(name),
    });
  }
  if (!ToStatus(cursor.takeError()).ok()) return std::nullopt;
  layout.sections.push_back({.name = std::string(kHeaders),
                             .file_bytes = bytes.size(),
                             .remainder = true});
  return layout;
}

}  // namespace whittle::sizer
