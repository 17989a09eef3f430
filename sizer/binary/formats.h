// The parts of BinaryFile that each know one format.

#ifndef WHITTLE_SIZER_BINARY_FORMATS_H_
#define WHITTLE_SIZER_BINARY_FORMATS_H_

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "llvm/Object/ObjectFile.h"
#include "sizer/binary/binary.h"
#include "util/status_macros.h"

namespace whittle::sizer {

// gcc's name for the source of code that link-time optimisation made.
inline constexpr std::string_view kGccLtoUnit = "<artificial>";

inline absl::Status ToStatus(llvm::Error error) {
  if (!error) return absl::OkStatus();
  return absl::InvalidArgumentError(llvm::toString(std::move(error)));
}

template <typename T>
absl::StatusOr<T> ToStatusOr(llvm::Expected<T> value) {
  if (!value) return ToStatus(value.takeError());
  return std::move(*value);
}

// In an ELF layout, the first sections are the file's own, by their index.
absl::StatusOr<Layout> ReadElf(const llvm::object::ObjectFile& file);
absl::StatusOr<Layout> ReadMachO(const llvm::object::ObjectFile& file);
absl::StatusOr<Layout> ReadWasm(const llvm::object::ObjectFile& file);

// These read only what a loader does. They give nothing for a file that is of
// another format, is not linked, or lacks a part that would be loaded.
std::optional<Layout> ReadElfOutline(std::string_view bytes);
std::optional<Layout> ReadWasmOutline(std::string_view bytes);

// Sets the symbols' sources from DWARF. Damage to it costs only a note.
void ReadSources(const llvm::object::ObjectFile& file, Layout& layout);

absl::StatusOr<ReferenceGraph> ReadElfReferences(
    const llvm::object::ObjectFile& file,
    std::vector<ReferenceGraph::Array> arrays);

absl::StatusOr<StrippedSize> StripAndCompress(llvm::object::Binary& binary,
                                              bool exact_compression);
StrippedSize EstimateStripped(std::string_view bytes, const Layout& layout,
                              bool exact_compression);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_BINARY_FORMATS_H_
