// The parts of BinaryFile that each know one format.

#ifndef WHITTLE_SIZER_BINARY_FORMATS_H_
#define WHITTLE_SIZER_BINARY_FORMATS_H_

#include <cstdint>
#include <memory>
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

inline constexpr std::string_view kDebugLinkSection = ".gnu_debuglink";

inline absl::Status ToStatus(llvm::Error error) {
  if (!error) return absl::OkStatus();
  return absl::InvalidArgumentError(llvm::toString(std::move(error)));
}

template <typename T>
absl::StatusOr<T> ToStatusOr(llvm::Expected<T> value) {
  if (!value) return ToStatus(value.takeError());
  return std::move(*value);
}

// Gives an error, too, where LLVM would end the program.
absl::StatusOr<std::unique_ptr<llvm::object::Binary>> Parse(
    llvm::MemoryBufferRef bytes);

bool IsCoff(std::string_view bytes);

// Calls one of the next four.
absl::StatusOr<Layout> ReadObject(const llvm::object::ObjectFile& file);
// In an ELF or COFF layout, the first sections are the file's own, by their
// index.
absl::StatusOr<Layout> ReadElf(const llvm::object::ObjectFile& file);
absl::StatusOr<Layout> ReadCoff(const llvm::object::ObjectFile& file);
absl::StatusOr<Layout> ReadMachO(const llvm::object::ObjectFile& file);
absl::StatusOr<Layout> ReadWasm(const llvm::object::ObjectFile& file);

// Sections and symbols alone. A debug file may lack its segments' contents.
absl::StatusOr<Layout> ReadElfSymbols(const llvm::object::ObjectFile& file);

// For formats without sizes: each symbol runs to the next, or to its section's
// end. A nameless one only ends the one before it, and is removed.
void ExtendToNext(Layout& layout);

// On 32-bit x86, Windows starts C names with an underscore.
std::string_view WithoutCPrefix(const llvm::object::ObjectFile& file,
                                std::string_view name);

// These read only what a loader does. They give nothing for a file that is of
// another format, is not linked, or lacks a part that would be loaded.
std::optional<Layout> ReadElfOutline(std::string_view bytes);
std::optional<Layout> ReadWasmOutline(std::string_view bytes);

// Sets the symbols' sources from DWARF. Damage to it costs only a note.
void ReadSources(const llvm::object::ObjectFile& file, Layout& layout);

// An ELF build id, a Mach-O UUID or the identity of a PDB, as text; or empty.
std::string BuildId(const llvm::object::ObjectFile& file);
std::string PdbId(const uint8_t (&guid)[16], uint32_t age);
absl::Status CheckSameBuild(std::string_view what, std::string_view expected,
                            std::string_view found);

std::vector<std::string> DebugFilePaths(const llvm::object::Binary& binary,
                                        const std::string& path);

// These replace the layout's symbols and sources by a debug file's. The error
// is FailedPrecondition if it is another binary's.
absl::Status ReadDebugSymbols(std::string_view debug_bytes,
                              const llvm::object::ObjectFile& binary,
                              bool sources, Layout& layout);
absl::Status ReadPdb(std::string_view bytes,
                     const llvm::object::ObjectFile& binary, Layout& layout);

absl::StatusOr<ReferenceGraph> ReadElfReferences(
    const llvm::object::ObjectFile& file,
    std::vector<ReferenceGraph::Array> arrays);

absl::StatusOr<StrippedSize> StripAndCompress(llvm::object::Binary& binary,
                                              bool exact_compression);
StrippedSize EstimateStripped(std::string_view bytes, const Layout& layout,
                              bool exact_compression);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_BINARY_FORMATS_H_
