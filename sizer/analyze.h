// Turns a binary into a report. This is the only part that links LLVM.

#ifndef WHITTLE_SIZER_ANALYZE_H_
#define WHITTLE_SIZER_ANALYZE_H_

#include <functional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "proto/report.pb.h"
#include "sizer/model_files.h"

namespace whittle::sizer {

// The files that the rules write for a binary. Either may be empty.
struct SideFiles {
  // A LinkInfo of proto/manifest.proto: operators, models and packages.
  std::string link_info;
  // The same program, linked with --emit-relocs.
  std::string relocs;
  // Whether to look for a separate debug file, where the binary says.
  bool find_debug_file = false;
};

// Those of BINARY.sizeinfo and BINARY.relocs that exist, and any debug file.
SideFiles FindSideFiles(const std::string& binary);

struct AnalyzeOptions {
  // The report's name. The default is the file's, without its folder.
  std::string name;
  SideFiles side_files;
  // A separate debug file or dSYM folder. It must be of the same build.
  std::string debug_file;
  // Whether to read source files from the debug information.
  bool sources = true;
  // Whether to compress all of a large file. Otherwise one that is over 16 MiB
  // when stripped is sampled.
  bool exact_compression = false;
  // Told of each step as it starts.
  std::function<void(std::string_view step)> progress;
  ShippedFiles shipped;
};

// Reads an ELF, Mach-O, PE or WebAssembly file, or an archive of them. It opens
// only `path` and the side files given, so a thin archive is refused. The error
// is NotFound for a missing file, and InvalidArgument for one that is not a
// binary, or lacks a part that it needs to run.
absl::StatusOr<v1::Report> AnalyzeFile(const std::string& path,
                                       const AnalyzeOptions& options = {});

// Why an operator, kernel or symbol is linked: the chain of references that
// keeps it, back to a model or to the program's start. It needs the side files,
// or a binary that was itself linked with --emit-relocs.
absl::StatusOr<std::string> Explain(const std::string& path,
                                    const SideFiles& side_files,
                                    std::string_view name);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_ANALYZE_H_
