#ifndef WHITTLE_RUNTIME_CORE_DIMS_H_
#define WHITTLE_RUNTIME_CORE_DIMS_H_

#include <cstdint>
#include <initializer_list>

#include "runtime/base/rank.h"

namespace whittle::core {

// A tensor's sizes or strides, stored inline. No index or insertion can leave
// the array: a Dims that outgrows it is marked, and no tensor is made from it.
class Dims {
 public:
  Dims();  // Out of line, which is smaller.
  Dims(std::initializer_list<int64_t> values);
  static Dims Filled(int rank, int64_t value);

  int rank() const { return rank_; }
  bool overflowed() const { return overflowed_; }

  int64_t& operator[](int64_t dim) { return values_[dim & (kMaxRank - 1)]; }
  int64_t operator[](int64_t dim) const {
    return values_[dim & (kMaxRank - 1)];
  }
  const int64_t* begin() const { return values_; }
  const int64_t* end() const { return values_ + rank_; }

  void Append(int64_t value) { Insert(rank_, value); }
  void Insert(int dim, int64_t value);
  void Erase(int dim);

  // The product of the values in [first, last).
  int64_t Product(int first = 0, int last = kMaxRank) const;

  bool operator==(const Dims& other) const;

 private:
  int64_t values_[kMaxRank] = {};
  int rank_ = 0;
  bool overflowed_ = false;
};

// Row-major strides, in elements.
Dims ContiguousStrides(const Dims& sizes);

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_DIMS_H_
