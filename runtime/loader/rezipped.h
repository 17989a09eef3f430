// Models that went through another zip tool: unzipped, edited and zipped again,
// or compressed whole, as macOS's Finder does.

#ifndef WHITTLE_RUNTIME_LOADER_REZIPPED_H_
#define WHITTLE_RUNTIME_LOADER_REZIPPED_H_

#include "runtime/core/program.h"
#include "runtime/core/run_context.h"
#include "runtime/core/value.h"
#include "runtime/loader/zip.h"

namespace whittle::loader {

// Gives a storage with the file as PyTorch would have written it: records that
// are uncompressed, aligned and below one top folder. That is `file` itself if
// it is such an archive already, or no archive of a model.
core::Value PlainFile(const core::Value& file, core::RunContext& context);

// Gives a new storage with what the record holds, or None after failing
// `context`.
core::Value ExtractRecord(const ZipRecord& record, core::RunContext& context);

// The build feature "deflate": replaces the program's file with the plain one.
bool UndoRezipping(core::Program& program, core::RunContext& context);

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_REZIPPED_H_
