// The layout of a compact file, for its reader and its writer.
// docs/model-files.md describes it.

#ifndef WHITTLE_RUNTIME_LOADER_COMPACT_FORMAT_H_
#define WHITTLE_RUNTIME_LOADER_COMPACT_FORMAT_H_

#include <cstddef>
#include <cstdint>

#include "runtime/loader/bytes.h"

namespace whittle::loader::compact {

// Its bytes change if the file is copied as text.
inline constexpr char kMagic[] = "\x89WTL\r\n\x1a\n";
inline constexpr uint32_t kVersion = 1;

// The start of the file. Like every CPU that Whittle runs on, it is
// little-endian.
struct Header {
  char magic[8];
  uint32_t version;
  uint32_t flags;
  uint64_t checksum;
  int64_t size;         // Of the file: a multiple of 8.
  int64_t program;      // An offset.
  int64_t attachments;  // An offset.
};
static_assert(sizeof(Header) == 48);

enum Flags : uint8_t {
  kHasChecksum = 1,
  kNeedsTypes = 2,  // A parameter's type is more than the name of a kind.
  kNeedsState = 4,  // A method may change an attribute or a constant.
};

// How a value is stored. Those up to kObject have the numbers of core::Kind.
enum class Record : uint8_t {
  kBool = 1,    // number
  kInt = 2,     // number
  kDouble = 3,  // its bits
  kDevice = 4,
  kTensor = 5,   // storage, rank, each size with its stride, offset
  kStorage = 6,  // dtype, or -1 for one that kRebuilt takes; offset, bytes
  kString = 7,   // length, and that many bytes
  kList = 8,     // type, count, items
  kTuple = 9,    // the same
  kDict = 10,    // the same, with keys and values in turn
  kObject = 11,  // class, count, slots, and a dict with their names
  // A quantized or complex tensor: the two arguments of
  // core::QuantizationHooks::rebuild.
  kRebuilt = 12,
  kRestored = 13,  // An object that is still to be restored: class, state.
};

inline bool IsCompact(Bytes file) { return file.HasText(0, kMagic); }

// The checksum takes in each word of the file from here on.
inline constexpr int64_t kSummedFrom = offsetof(Header, size);

constexpr uint64_t StartChecksum(const Header& header) {
  return uint64_t{header.flags} << 32 | header.version;
}

// Every step can be undone, so no change to one word goes unnoticed.
constexpr uint64_t AddToChecksum(uint64_t sum, uint64_t word) {
  sum = (sum ^ word) * 0x9E3779B97F4A7C15;
  return sum ^ sum >> 32;
}

// Gives the attachment at `cursor`, which starts as 0, or false at the end.
// Each is the sizes of its name and contents, in 8 bytes each, and those two.
// A name of no bytes ends them.
inline bool NextAttachment(Bytes file, int64_t& cursor, Bytes& name,
                           Bytes& contents) {
  if (cursor == 0) cursor = file.Number(offsetof(Header, attachments), 8);
  if (!file.Has(cursor, 16)) return false;
  name = {file.data + cursor + 16, file.Number(cursor, 8)};
  if (name.size == 0 || !file.Has(cursor + 16, name.size)) return false;
  contents = {name.data + name.size, file.Number(cursor + 8, 8)};
  cursor += 16 + name.size;
  if (!file.Has(cursor, contents.size)) return false;
  cursor += contents.size;
  return true;
}

}  // namespace whittle::loader::compact

#endif  // WHITTLE_RUNTIME_LOADER_COMPACT_FORMAT_H_
