#include "runtime/loader/inflate.h"

#include <cstring>

namespace whittle::loader {
namespace {

constexpr int kLongestCode = 15;
constexpr int kLiteralCodes = 288;
constexpr int kDistanceCodes = 32;
constexpr int kEndOfBlock = 256;

// Gives zeros beyond the end, so that callers need only check now and then.
class BitReader {
 public:
  explicit BitReader(Bytes stream) : stream_(stream) {}

  // At least 16 bits, the next one lowest.
  uint32_t Peek() {
    for (; count_ < 16; count_ += 8, ++position_) {
      if (position_ < stream_.size)
        bits_ |= uint32_t{static_cast<uint8_t>(stream_.data[position_])}
                 << count_;
    }
    return bits_;
  }
  void Skip(int count) {
    bits_ >>= count;
    count_ -= count;
  }
  int Take(int count) {
    const uint32_t bits = Peek() & ((1U << count) - 1);
    Skip(count);
    return static_cast<int>(bits);
  }
  void SkipToByte() { Skip(count_ % 8); }
  bool overran() const { return position_ - count_ / 8 > stream_.size; }

 private:
  const Bytes stream_;
  int64_t position_ = 0;
  uint32_t bits_ = 0;
  int count_ = 0;
};

// A canonical Huffman code. Short codes are looked up, and the rest are found
// by comparing with the first code of each length.
class Code {
 public:
  // Returns false if the lengths ask for more codes than there are.
  bool Build(const uint8_t* lengths, int count) {
    std::memset(quick_, 0, sizeof(quick_));
    int code = 0;
    int used = 0;
    for (int length = 1; length <= kLongestCode; ++length, code <<= 1) {
      counts_[length] = 0;
      for (int symbol = 0; symbol < count; ++symbol) {
        if (lengths[symbol] != length) continue;
        if (code >> length != 0) return false;
        if (length <= kQuickBits) AddQuick(code, length, symbol);
        ++code;
        ++counts_[length];
        symbols_[used++] = static_cast<uint16_t>(symbol);
      }
    }
    return true;
  }

  // Gives -1 for bits that are no code.
  int Decode(BitReader& reader) const {
    uint32_t bits = reader.Peek();
    if (const int entry = quick_[bits % (1U << kQuickBits)]; entry != 0) {
      reader.Skip(entry & 15);
      return entry >> 4;
    }
    int rank = 0;  // Among the codes of this length.
    const uint16_t* symbols = symbols_;
    for (int length = 1; length <= kLongestCode; ++length, bits >>= 1) {
      rank = rank * 2 + static_cast<int>(bits & 1);
      if (rank < counts_[length]) {
        reader.Skip(length);
        return symbols[rank];
      }
      rank -= counts_[length];
      symbols += counts_[length];
    }
    return -1;
  }

 private:
  static constexpr int kQuickBits = 10;

  // Codes are packed from their highest bit, so the index is reversed.
  void AddQuick(int code, int length, int symbol) {
    int index = 0;
    for (int bit = 0; bit < length; ++bit)
      index = index << 1 | (code >> bit & 1);
    for (; index < 1 << kQuickBits; index += 1 << length)
      quick_[index] = static_cast<uint16_t>(symbol << 4 | length);
  }

  uint16_t quick_[1 << kQuickBits];
  uint16_t counts_[kLongestCode + 1];
  uint16_t symbols_[kLiteralCodes];
};

class Inflater {
 public:
  Inflater(Bytes stream, char* out, int64_t size)
      : reader_(stream), out_(out), size_(size) {}

  bool Run() {
    for (bool last = false; !last;) {
      last = reader_.Take(1) != 0;
      const int type = reader_.Take(2);
      const bool valid =
          type == 0
              ? CopyStored()
              : type != 3 && (type == 1 ? UseFixedCodes() : ReadCodes()) &&
                    DecodeBlock();
      if (!valid || reader_.overran()) return false;
    }
    return written_ == size_;
  }

 private:
  bool CopyStored() {
    reader_.SkipToByte();
    int count = reader_.Take(16);
    if ((reader_.Take(16) ^ 0xFFFF) != count || count > size_ - written_)
      return false;
    while (count-- > 0) out_[written_++] = static_cast<char>(reader_.Take(8));
    return true;
  }

  bool UseFixedCodes() {
    std::memset(lengths_, 8, kLiteralCodes);
    std::memset(lengths_ + 144, 9, 112);
    std::memset(lengths_ + 256, 7, 24);
    std::memset(lengths_ + kLiteralCodes, 5, kDistanceCodes);
    return BuildCodes(kLiteralCodes, kDistanceCodes);
  }

  bool BuildCodes(int literals, int distances) {
    return literals_.Build(lengths_, literals) &&
           distances_.Build(lengths_ + literals, distances);
  }

  // The lengths of the two codes are themselves coded, with runs.
  bool ReadCodes() {
    static constexpr uint8_t kOrder[] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                         11, 4,  12, 3, 13, 2, 14, 1, 15};
    const int literals = reader_.Take(5) + 257;
    const int total = literals + reader_.Take(5) + 1;
    const int given = reader_.Take(4) + 4;
    for (int i = 0; i < static_cast<int>(sizeof(kOrder)); ++i)
      lengths_[kOrder[i]] = i < given ? reader_.Take(3) : 0;
    Code& code = distances_;  // Not yet needed for those.
    if (!code.Build(lengths_, sizeof(kOrder))) return false;
    for (int filled = 0; filled < total;) {
      int length = code.Decode(reader_);
      int run = 1;
      if (length < 0 || (length == 16 && filled == 0)) return false;
      if (length >= 16) {
        run =
            length == 18 ? 11 + reader_.Take(7) : 3 + reader_.Take(length - 14);
        length = length == 16 ? lengths_[filled - 1] : 0;
      }
      if (run > total - filled) return false;
      std::memset(lengths_ + filled, length, run);
      filled += run;
    }
    return BuildCodes(literals, total - literals);
  }

  // Lengths and distances share a scheme: `group` codes stand for ranges of one
  // width, which doubles from the third group on.
  int ReadRange(int code, int group) {
    if (code < 2 * group) return code;
    const int extra_bits = code / group - 1;
    return ((group + code % group) << extra_bits) + reader_.Take(extra_bits);
  }

  bool DecodeBlock() {
    for (;;) {
      const int symbol = literals_.Decode(reader_);
      if (symbol == kEndOfBlock) return true;
      if (symbol < 0 || symbol > 285 || written_ == size_) return false;
      if (symbol < kEndOfBlock) {
        out_[written_++] = static_cast<char>(symbol);
        continue;
      }
      int length = symbol == 285 ? 258 : 3 + ReadRange(symbol - 257, 4);
      const int code = distances_.Decode(reader_);
      if (code < 0 || code > 29) return false;
      const int distance = 1 + ReadRange(code, 2);
      if (distance > written_ || length > size_ - written_) return false;
      for (; length > 0; --length, ++written_)
        out_[written_] = out_[written_ - distance];
    }
  }

  BitReader reader_;
  char* const out_;
  const int64_t size_;
  int64_t written_ = 0;
  uint8_t lengths_[kLiteralCodes + kDistanceCodes] = {};
  Code literals_ = {};
  Code distances_ = {};
};

}  // namespace

bool Inflate(Bytes stream, char* out, int64_t size) {
  return Inflater(stream, out, size).Run();
}

}  // namespace whittle::loader
