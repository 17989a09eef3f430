// How far two results are apart.

#ifndef WHITTLE_COMPILER_DIFFERENCE_H_
#define WHITTLE_COMPILER_DIFFERENCE_H_

#include <string>
#include <vector>

#include "runtime/core/tensor.h"
#include "runtime/core/value.h"

namespace whittle::compiler {

inline constexpr double kDefaultTolerance = 1e-3;

struct Difference {
  // For floats, the largest difference as a share of the tensor's largest
  // magnitude. For other dtypes, the share of elements that differ. It is
  // infinite if shapes, dtypes, errors, NaNs or infinities differ.
  double error = 0;
  std::string where;  // Of that error.

  // These keep the largest error.
  void Note(double other_error, std::string other_where);
  void Compare(const core::Value& got, const core::Value& want,
               const std::string& name);
};

Difference DifferenceOf(const core::Value& got, const core::Value& want);

// Whether the tensor repeats its storage so often, as an expanded one may, that
// visiting each element would take too long.
bool IsHugeView(const core::Tensor& tensor);

// Of the magnitudes.
double LargestFinite(const std::vector<double>& numbers);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_DIFFERENCE_H_
