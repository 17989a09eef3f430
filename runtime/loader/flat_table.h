// Reads the FlatBuffers format. Every access is checked against the file, and
// whatever lies outside it reads as absent, so there is no separate verifier.

#ifndef WHITTLE_RUNTIME_LOADER_FLAT_TABLE_H_
#define WHITTLE_RUNTIME_LOADER_FLAT_TABLE_H_

#include <cstdint>

#include "runtime/loader/bytes.h"

namespace whittle::loader {

class FlatTable;

// A vector whose elements are all inside the file.
class FlatVector {
 public:
  FlatVector(Bytes file, int64_t position, int width);

  int64_t size() const { return size_; }
  // The elements of a string, or of another vector of bytes. They are not
  // found() if the vector is absent.
  Bytes bytes() const;

  // Each gives 0, or something absent, for an index that is out of range.
  int64_t Number(int64_t index) const;  // Elements of 4 bytes have a sign.
  FlatTable Table(int64_t index) const;
  Bytes Text(int64_t index) const;

 private:
  int64_t Target(int64_t index) const;

  Bytes file_;
  int64_t first_ = 0;
  int64_t size_ = 0;
  int width_;
};

// Fields are numbered in the order of the schema. A union takes two numbers.
class FlatTable {
 public:
  FlatTable(Bytes file, int64_t position) : file_(file), position_(position) {}
  static FlatTable Root(Bytes file) { return {file, file.Number(0, 4)}; }

  bool found() const { return position_ > 0 && file_.Has(position_, 4); }

  // Fields of 4 bytes have a sign.
  int64_t Number(int field, int width, int64_t if_absent = 0) const;
  // A number in a union's member that is a struct.
  int64_t Struct(int field, int width, int offset = 0) const;
  FlatTable Table(int field) const { return {file_, Target(field)}; }
  FlatVector Vector(int field, int width = 4) const {
    return {file_, Target(field), width};
  }
  Bytes Text(int field) const { return Vector(field, 1).bytes(); }

 private:
  // Both give 0 for a field that is absent.
  int64_t Position(int field) const;
  int64_t Target(int field) const;

  Bytes file_;
  int64_t position_;
};

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_FLAT_TABLE_H_
