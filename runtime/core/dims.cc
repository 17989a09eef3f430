#include "runtime/core/dims.h"

#include <cstring>

namespace whittle::core {

Dims::Dims() = default;

Dims::Dims(std::initializer_list<int64_t> values) : Dims() {
  for (int64_t value : values) Append(value);
}

Dims Dims::Filled(int rank, int64_t value) {
  Dims dims;
  for (int dim = 0; dim < rank; ++dim) dims.Append(value);
  return dims;
}

void Dims::Insert(int dim, int64_t value) {
  if (rank_ == kMaxRank || dim < 0 || dim > rank_) {
    overflowed_ = true;
    return;
  }
  for (int i = rank_++; i > dim; --i) values_[i] = values_[i - 1];
  values_[dim] = value;
}

void Dims::Erase(int dim) {
  if (dim < 0 || dim >= rank_) return;
  for (--rank_; dim < rank_; ++dim) values_[dim] = values_[dim + 1];
}

int64_t Dims::Product(int first, int last) const {
  int64_t product = 1;
  for (int dim = first; dim < last && dim < rank_; ++dim)
    product *= (*this)[dim];
  return product;
}

bool Dims::operator==(const Dims& other) const {
  return rank_ == other.rank_ &&
         std::memcmp(values_, other.values_, rank_ * sizeof(int64_t)) == 0;
}

Dims ContiguousStrides(const Dims& sizes) {
  Dims strides = sizes;
  int64_t stride = 1;
  for (int dim = sizes.rank() - 1; dim >= 0; --dim) {
    strides[dim] = stride;
    if (sizes[dim] > 1) stride *= sizes[dim];
  }
  return strides;
}

}  // namespace whittle::core
