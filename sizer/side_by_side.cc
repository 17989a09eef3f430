#include "sizer/side_by_side.h"

#include "sizer/document.h"
#include "sizer/units.h"

namespace whittle::sizer {

std::string RenderSideBySide(const v1::Report& pruned,
                             const v1::Report& compiled) {
  int64_t model_file = 0;
  for (const v1::ModelFile& file : pruned.model_files())
    model_file += file.file_bytes();
  int64_t embedded = 0;
  for (const v1::Section& section : compiled.sections()) {
    if (section.name() == ".whittle.weights" ||
        section.name().ends_with("__whittle"))
      embedded += section.file_bytes();
  }
  // WebAssembly has one section for all data, whose segments count as symbols.
  for (const v1::Symbol& symbol : compiled.symbols()) {
    // Windows has them among the other constants.
    if (symbol.name() == ".whittle.weights" ||
        (symbol.section() == ".rdata" && symbol.name().ends_with("_weights")))
      embedded += symbol.file_bytes();
  }
  Table table("stripped bytes", {"code", "weights", "in all"});
  const auto add = [&](std::string_view name, int64_t code, int64_t weights) {
    table.AddRow(name, {FormatCount(code), FormatCount(weights),
                        FormatCount(code + weights)});
  };
  add("full runtime", pruned.base().stripped_bytes(), model_file);
  add("pruned runtime", pruned.stripped_bytes(), model_file);
  add("compiled", compiled.stripped_bytes() - embedded, embedded);
  Document document(/*markdown=*/false, /*longest_name=*/0);
  document.AddHeading(compiled.name());
  document.AddSummary(table);
  if (compiled.has_ram_bytes()) {
    Table device("the compiled runner", {"bytes"});
    device.AddRow("flash", {FormatCount(compiled.loaded_bytes())});
    device.AddRow("RAM", {FormatCount(compiled.ram_bytes())});
    document.AddSummary(device);
  }
  return document.Take();
}

}  // namespace whittle::sizer
