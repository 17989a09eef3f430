// Reads binaries with LLVM, and keeps LLVM's headers from everything else.

#ifndef WHITTLE_SIZER_BINARY_BINARY_H_
#define WHITTLE_SIZER_BINARY_BINARY_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace llvm {
class MemoryBuffer;
}  // namespace llvm

namespace whittle::sizer {

inline constexpr std::string_view kHeaders = "[headers]";
inline constexpr std::string_view kPadding = "[padding]";

// A file's sections and symbols, in terms common to all formats. The views
// point into the BinaryFile, or into `storage`.
struct Layout {
  struct Section {
    std::string name;     // As a row's.
    uint64_t offset = 0;  // In the file.
    uint64_t file_bytes = 0;
    uint64_t memory_bytes = 0;
    uint64_t address = 0;
    uint64_t alignment = 1;
    bool executable = false;
    bool writable = false;  // Known only for ELF.
    bool strippable = false;
    // Whether it takes only the bytes that no earlier section took.
    bool remainder = false;
  };

  struct Symbol {
    std::string_view name;  // Mangled.
    uint32_t section = 0;
    uint64_t offset = 0;  // In the section.
    uint64_t size = 0;
    bool global = false;
    // The source file that the symbol table gives, or the archive's member.
    std::string_view file;
    // An index into `sources`, if the debug information gives one.
    int source = -1;

    // By place. Of several names for the same bytes, the first is their owner:
    // the largest, then a global one.
    friend bool operator<(const Symbol& a, const Symbol& b) {
      if (a.section != b.section) return a.section < b.section;
      if (a.offset != b.offset) return a.offset < b.offset;
      if (a.size != b.size) return a.size > b.size;
      return a.global != b.global ? a.global : a.name < b.name;
    }
  };

  std::string kind;
  std::string platform;
  std::vector<std::string> compilers;
  std::vector<Section> sections;
  std::vector<Symbol> symbols;
  std::vector<std::string> sources;
  std::vector<std::string> notes;
  std::vector<std::shared_ptr<const void>> storage;
  // Whether it holds only the coarsest parts, since the file's tables are
  // unusable.
  bool outline = false;
  // Whether it is a 32-bit program for a device without an operating system.
  bool is_firmware = false;
};

// What each piece of a linked program refers to.
struct ReferenceGraph {
  // A symbol, an imported function, or unnamed data such as a string.
  struct Node {
    std::string name;  // Demangled.
    // Loaded bytes, with its padding and what the dynamic linker needs for it.
    int64_t bytes = 0;
    // Why the program keeps it though nothing refers to it, if it does.
    std::string_view root_reason;
    std::vector<uint32_t> references;
  };

  // An array that was given a node for each entry. The entries follow `head`,
  // which stands for the array's symbol and does not refer to them.
  struct Array {
    std::string name;
    uint32_t entries = 0;
    bool found = false;
    uint32_t head = 0;
  };

  std::vector<Node> nodes;
  std::vector<Array> arrays;
  // False if the relocations have no addends, so that unnamed data has no
  // owner.
  bool complete = true;
};

struct StrippedSize {
  int64_t bytes = 0;
  int64_t compressed_bytes = 0;
  bool sampled = false;       // Whether only samples were compressed.
  std::string why_estimated;  // Empty if `bytes` is llvm-strip's.
};

// A file in memory. Every error names it.
class BinaryFile {
 public:
  static absl::StatusOr<BinaryFile> Open(const std::string& path);
  // `bytes` must outlive the file. `name` stands for the path.
  static absl::StatusOr<BinaryFile> View(const std::string& name,
                                         std::string_view bytes);

  std::string_view contents() const;
  uint64_t Hash() const;

  // `sources` is whether to read the debug information. A program whose tables
  // are unusable gets its outline.
  absl::StatusOr<Layout> ReadLayout(bool sources) const;

  // The separate debug files that lie where the binary, or its platform's
  // custom, says. They may be of other builds.
  std::vector<std::string> FindDebugFiles() const;

  // The layout, with the symbols and sources of a debug file: an ELF, PE, PDB
  // or Mach-O file, or a dSYM folder. Fails if it is of another build.
  absl::StatusOr<Layout> ReadLayoutWith(const std::string& debug_path,
                                        bool sources) const;

  // The parts that a loader sees: an ELF program's segments, or a WebAssembly
  // module's sections. `cause` is what is wrong with the rest. It is the error
  // too, if the file could not run.
  absl::StatusOr<Layout> ReadOutline(const absl::Status& cause) const;

  // Strips a copy as llvm-strip does, and compresses it as gzip does. Where
  // llvm-strip fails, it leaves out the layout's strippable sections instead.
  StrippedSize Strip(const Layout& layout, bool exact_compression) const;

  // FailedPrecondition unless it is an ELF file linked with --emit-relocs.
  // `arrays` gives the name and the number of entries of each array to split.
  absl::StatusOr<ReferenceGraph> ReadReferences(
      std::vector<ReferenceGraph::Array> arrays) const;

 private:
  BinaryFile() = default;

  std::string path_;
  std::shared_ptr<llvm::MemoryBuffer> buffer_;
};

// Printable, and as it was if it is not a mangled name.
std::string Demangle(std::string_view name);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_BINARY_BINARY_H_
