#include "runtime/loader/flat_table.h"

namespace whittle::loader {
namespace {

int64_t NumberAt(Bytes file, int64_t position, int width) {
  const int64_t number = file.Number(position, width);
  return width == 4 ? static_cast<int32_t>(number) : number;
}

}  // namespace

FlatVector::FlatVector(Bytes file, int64_t position, int width)
    : file_(file), width_(width) {
  const int64_t size = file.Number(position, 4);
  if (position > 0 && file.Has(position + 4, size * width)) {
    first_ = position + 4;
    size_ = size;
  }
}

Bytes FlatVector::bytes() const {
  return {first_ != 0 ? file_.data + first_ : nullptr, size_};
}

int64_t FlatVector::Number(int64_t index) const {
  return index >= 0 && index < size_
             ? NumberAt(file_, first_ + index * width_, width_)
             : 0;
}

int64_t FlatVector::Target(int64_t index) const {
  const int64_t offset = Number(index);
  return offset > 0 ? first_ + index * width_ + offset : 0;
}

FlatTable FlatVector::Table(int64_t index) const {
  return {file_, Target(index)};
}

Bytes FlatVector::Text(int64_t index) const {
  return FlatVector(file_, Target(index), 1).bytes();
}

int64_t FlatTable::Position(int field) const {
  // A table starts with the distance back to its list of field offsets.
  const int64_t offsets = position_ - NumberAt(file_, position_, 4);
  const int slot = 4 + 2 * field;
  if (!found() || slot >= file_.Number(offsets, 2)) return 0;
  const int64_t offset = file_.Number(offsets + slot, 2);
  return offset != 0 ? position_ + offset : 0;
}

int64_t FlatTable::Target(int field) const {
  const int64_t position = Position(field);
  return position != 0 ? position + file_.Number(position, 4) : 0;
}

int64_t FlatTable::Number(int field, int width, int64_t if_absent) const {
  const int64_t position = Position(field);
  return position != 0 ? NumberAt(file_, position, width) : if_absent;
}

int64_t FlatTable::Struct(int field, int width, int offset) const {
  const int64_t position = Target(field);
  return position != 0 ? NumberAt(file_, position + offset, width) : 0;
}

}  // namespace whittle::loader
