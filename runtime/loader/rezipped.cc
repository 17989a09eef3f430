#include "runtime/loader/rezipped.h"

#include <cstring>

#include "runtime/core/tensor.h"
#include "runtime/loader/inflate.h"

namespace whittle::loader {
namespace {

using core::RunContext;
using core::Status;
using core::Value;

constexpr int kDeflate = 8;
constexpr int kAlignment = 64;

// Where the path's last part starts.
int64_t NameStart(Bytes path) {
  int64_t start = path.size;
  while (start > 0 && path.data[start - 1] != '/') --start;
  return start;
}

bool HasName(Bytes path, const char* name) {
  const int64_t start = NameStart(path);
  return path.size - start == static_cast<int64_t>(std::strlen(name)) &&
         path.HasText(start, name);
}

// A folder's own entry, or what macOS adds.
bool IsLitter(Bytes path) {
  return HasName(path, "") || HasName(path, ".DS_Store") ||
         path.HasText(0, "__MACOSX/");
}

bool Extract(const ZipRecord& record, char* out, Status& status) {
  if (record.method == 0) {
    std::memcpy(out, record.stored.data, record.size);
    return true;
  }
  return Inflate(record.stored, out, record.size) ||
         status.Fail(
             "the file is damaged: a record cannot be decompressed; copy it "
             "again");
}

// Done before any memory is set aside for the record.
bool CanExtract(const ZipRecord& record, Status& status) {
  if (record.method != 0 && record.method != kDeflate) {
    return status.Fail<ErrorCode::kUnsupported>(
        "the archive was zipped again with method {}; use deflate or no "
        "compression",
        record.method);
  }
  const int64_t stored = record.stored.size;
  return (record.method == 0
              ? record.size == stored
              : record.size >= 0 &&
                    record.size <= stored * kLargestDeflateRatio) ||
         status.Fail("the file is damaged: a record has an impossible size");
}

void Put(char* header, int field, int64_t number, int width) {
  for (int i = 0; i < width; ++i)
    header[field + i] = static_cast<char>(number >> (8 * i));
}

class Repacker {
 public:
  Repacker(const Value& file, RunContext& context)
      : file_(file), context_(context) {}

  // With `unwrap`, an archive of a single file stands for that file.
  Value Run(bool unwrap) {
    const Bytes bytes = {file_.storage()->data, file_.storage()->size};
    if (!bytes.HasText(0, "PK") || !archive_.Open(bytes, context_.status))
      return file_;
    int64_t files = 0;
    ZipRecord last{};
    ZipRecord record{};
    for (int64_t cursor = 0; archive_.Next(cursor, record, context_.status);) {
      if (IsLitter(record.path)) continue;
      ++files;
      last = record;
      NoteFolder(record.path);
    }
    if (!context_.ok()) return file_;
    if (folder_.found()) return IsPlain() ? file_ : Repack();
    return unwrap && files == 1 ? Unwrap(last) : file_;
  }

 private:
  // The model's folder is the outermost with a record that marks one.
  void NoteFolder(Bytes path) {
    const int64_t length = NameStart(path);
    if ((HasName(path, "data.pkl") || HasName(path, "archive_format")) &&
        (!folder_.found() || length < folder_.size)) {
      folder_ = {path.data, length};
    }
  }

  // The records that a loader may read. PyTorch itself compresses the others:
  // source code and debugging tables.
  bool NextNeeded(int64_t& cursor, ZipRecord& record) {
    while (archive_.Next(cursor, record, context_.status)) {
      const Bytes path = record.path;
      if (!IsLitter(path) && path.size > folder_.size &&
          std::memcmp(path.data, folder_.data, folder_.size) == 0 &&
          !path.HasText(folder_.size, "code/") &&
          !HasName(path, "callstack_debug_map.pkl")) {
        return true;
      }
    }
    return false;
  }

  bool IsPlain() {
    if (folder_.size == 0 || NameStart({folder_.data, folder_.size - 1}) != 0)
      return false;
    ZipRecord record{};
    for (int64_t cursor = 0; NextNeeded(cursor, record);) {
      if (record.method != 0) return false;
    }
    return true;
  }

  Value Unwrap(const ZipRecord& record) {
    const Value inner = ExtractRecord(record, context_);
    return context_.ok() ? Repacker(inner, context_).Run(false) : file_;
  }

  int64_t PathSize(const ZipRecord& record) const {
    return record.path.size - folder_.size + 1;
  }

  // A record's local header ends where its aligned data starts.
  static int64_t DataStart(int64_t end) {
    return (end + kZipLocalSize + kAlignment - 1) / kAlignment * kAlignment;
  }

  // Writes only the fields that ZipArchive reads.
  Value Repack() {
    int64_t data_size = 0;
    int64_t directory_size = 0;
    ZipRecord record{};
    for (int64_t cursor = 0; NextNeeded(cursor, record);) {
      if (!CanExtract(record, context_.status)) return file_;
      data_size = DataStart(data_size) + record.size;
      directory_size += kZipEntrySize + PathSize(record);
      if (data_size >= UINT32_MAX || PathSize(record) > UINT16_MAX) {
        context_.Fail<ErrorCode::kUnsupported>(
            "the archive was zipped again and is too large to unpack; zip it "
            "without compression");
        return file_;
      }
    }
    Value plain =
        core::NewStorage(data_size + directory_size + kZipEndSize, context_);
    if (!context_.ok()) return file_;
    char* const out = plain.storage()->data;
    std::memset(out, 0, plain.storage()->size);
    Put(out, 0, 0x4B50, 2);  // "PK"
    char* entry = out + data_size;
    int64_t end = 0;
    for (int64_t cursor = 0; NextNeeded(cursor, record);) {
      const int64_t start = DataStart(end);
      end = start + record.size;
      Put(out + start - kZipLocalSize, 0, 0x04034B50, 4);
      Extract(record, out + start, context_.status);
      entry = PutEntry(entry, record, start - kZipLocalSize);
    }
    Put(entry, 0, 0x06054B50, 4);
    Put(entry, 16, data_size, 4);
    return plain;
  }

  // Returns the entry's end.
  char* PutEntry(char* entry, const ZipRecord& record, int64_t local) const {
    Put(entry, 0, 0x02014B50, 4);
    Put(entry, 16, record.checksum, 4);
    Put(entry, 20, record.size, 4);
    Put(entry, 24, record.size, 4);
    Put(entry, 28, PathSize(record), 2);
    Put(entry, 42, local, 4);
    char* const path = entry + kZipEntrySize;
    *path = '/';  // The top folder needs no name.
    std::memcpy(path + 1, record.path.data + folder_.size,
                PathSize(record) - 1);
    return path + PathSize(record);
  }

  const Value& file_;
  RunContext& context_;
  ZipArchive archive_;
  Bytes folder_;
};

}  // namespace

Value ExtractRecord(const ZipRecord& record, RunContext& context) {
  if (!CanExtract(record, context.status)) return {};
  Value contents = core::NewStorage(record.size, context);
  if (!context.ok() ||
      !Extract(record, contents.storage()->data, context.status))
    return {};
  return contents;
}

Value PlainFile(const Value& file, RunContext& context) {
  return Repacker(file, context).Run(true);
}

bool UndoRezipping(core::Program& program, RunContext& context) {
  program.file = PlainFile(program.file, context);
  return context.ok();
}

}  // namespace whittle::loader
