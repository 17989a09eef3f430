#include "runtime/loader/extra_files.h"

#include <cstring>

#include "runtime/core/tensor.h"
#include "runtime/loader/compact_format.h"
#include "runtime/loader/flat_schema.h"
#include "runtime/loader/flat_table.h"
#include "runtime/loader/other_formats.h"
#include "runtime/loader/zip.h"

namespace whittle::loader {

core::Value ReadExtraFiles(const core::Program& program,
                           core::RunContext& context) {
  core::Storage* const file = program.file.storage();
  const Bytes bytes = {file->data, file->size};
  core::Value files = core::NewSequence(core::Kind::kDict, context);
  const auto add = [&](Bytes name, Bytes contents) {
    core::Append(files, core::NewString(name.data, name.size, context),
                 context);
    core::Append(files,
                 core::NewBorrowedStorage(contents.found() ? contents.data : "",
                                          contents.size, file, context),
                 context);
  };
  if (compact::IsCompact(bytes)) {
    constexpr int64_t kStart = sizeof(kExtraFolder) - 1;
    Bytes name;
    Bytes contents;
    for (int64_t cursor = 0;
         compact::NextAttachment(bytes, cursor, name, contents) &&
         context.ok();) {
      if (name.HasText(0, kExtraFolder))
        add({name.data + kStart, name.size - kStart}, contents);
    }
    return files;
  }
  if (flat::IsFlatbuffer(bytes)) {
    const FlatVector all = FlatTable::Root(bytes).Vector(flat::kExtraFiles);
    for (int64_t i = 0; i < all.size() && context.ok(); ++i) {
      add(all.Table(i).Text(flat::kFileName),
          all.Table(i).Text(flat::kFileContents));
    }
    return files;
  }
  ZipArchive archive;
  if (!archive.Open(bytes, context.status)) return {};
  ZipRecord record{};
  for (int64_t cursor = 0; archive.Next(cursor, record, context.status);) {
    const Bytes path = record.path;
    int64_t start = 0;
    while (start < path.size && path.data[start] != '/') ++start;
    ++start;  // Past the top folder.
    if (!path.HasText(start, kExtraFolder) || path.data[path.size - 1] == '/')
      continue;
    start += sizeof(kExtraFolder) - 1;
    if (record.method != 0) LacksFeature("deflate", context.status);
    add({path.data + start, path.size - start}, record.stored);
  }
  return files;
}

}  // namespace whittle::loader
