#include "llvm/Object/Wasm.h"

#include <cstdint>

#include "sizer/binary/formats.h"

namespace whittle::sizer {
namespace {

namespace object = llvm::object;
namespace wasm = llvm::wasm;

bool IsStrippable(llvm::StringRef name) {
  return name.starts_with(".debug") || name.starts_with("reloc.") ||
         name == "linking" || name == "name" || name == "producers";
}

void AddFunctions(const object::WasmObjectFile& file, Layout& layout) {
  const auto section = static_cast<uint32_t>(layout.sections.size() - 1);
  for (const wasm::WasmFunction& function : file.functions()) {
    llvm::StringRef name = function.SymbolName;
    if (name.empty()) name = function.DebugName;
    if (name.empty()) name = function.ExportName.value_or("");
    if (name.empty()) continue;
    layout.symbols.push_back({.name = name,
                              .section = section,
                              .offset = function.CodeSectionOffset,
                              .size = function.Size});
  }
}

void AddData(const object::WasmObjectFile& file, Layout& layout) {
  const auto section = static_cast<uint32_t>(layout.sections.size() - 1);
  const auto segments = file.dataSegments();
  for (const object::SymbolRef reference : file.symbols()) {
    const object::WasmSymbol& symbol = file.getWasmSymbol(reference);
    const wasm::WasmDataReference& data = symbol.Info.DataRef;
    // In a linked file, LLVM makes a symbol of each named segment.
    if (!symbol.isTypeData() || !symbol.isDefined() ||
        data.Segment >= segments.size()) {
      continue;
    }
    layout.symbols.push_back(
        {.name = symbol.Info.Name,
         .section = section,
         .offset = segments[data.Segment].SectionOffset + data.Offset,
         .size = data.Size,
         .global = symbol.isBindingGlobal()});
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
        .name = name.str(),
        .offset = static_cast<uint64_t>(section.Content.data() -
                                        file.getData().bytes_begin()),
        .file_bytes = section.Content.size(),
        .memory_bytes = custom ? 0 : section.Content.size(),
        .executable = section.Type == wasm::WASM_SEC_CODE,
        .strippable = custom && IsStrippable(name),
    });
    if (section.Type == wasm::WASM_SEC_CODE) AddFunctions(file, layout);
    if (section.Type == wasm::WASM_SEC_DATA) AddData(file, layout);
  }
  layout.sections.push_back({.name = std::string(kHeaders),
                             .file_bytes = file.getData().size(),
                             .remainder = true});
  for (const auto& [tool, version] : file.getProducerInfo().Tools) {
    layout.compilers.emplace_back(tool).append(" ").append(version);
  }
  return layout;
}

}  // namespace whittle::sizer
