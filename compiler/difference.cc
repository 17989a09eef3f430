#include "compiler/difference.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "compiler/graph/constants.h"
#include "compiler/graph/print.h"
#include "runtime/core/dtype_set.h"

namespace whittle::compiler {
namespace {

using core::Kind;
using core::Value;

double FloatError(const std::vector<double>& got,
                  const std::vector<double>& want) {
  double largest = 0;
  for (size_t i = 0; i < want.size(); ++i) {
    if (got[i] == want[i] || (std::isnan(got[i]) && std::isnan(want[i])))
      continue;
    const double difference = std::abs(got[i] - want[i]);
    if (!std::isfinite(difference)) return HUGE_VAL;
    largest = std::max(largest, difference);
  }
  return largest == 0
             ? 0
             : largest / std::max(LargestFinite(want), LargestFinite(got));
}

double TensorError(const core::Tensor& got, const core::Tensor& want) {
  if (got.dtype != want.dtype || !(got.sizes == want.sizes)) return HUGE_VAL;
  if (core::IsFloating(want.dtype))
    return FloatError(graph::ElementsOf(got), graph::ElementsOf(want));
  const int width = ElementSize(want.dtype);
  const int64_t count = want.numel();
  int64_t different = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (std::memcmp(got.data() + width * core::OffsetOfElement(&got, i),
                    want.data() + width * core::OffsetOfElement(&want, i),
                    width) != 0)
      ++different;
  }
  return different == 0
             ? 0
             : static_cast<double>(different) / static_cast<double>(count);
}

}  // namespace

void Difference::Note(double other_error, std::string other_where) {
  if (other_error <= error) return;
  error = other_error;
  where = std::move(other_where);
}

void Difference::Compare(const Value& got, const Value& want,
                         const std::string& name) {
  double apart = 0;
  if (got.kind() != want.kind() || got.size() != want.size()) {
    apart = HUGE_VAL;
  } else if (want.is(Kind::kTensor)) {
    apart = TensorError(*got.tensor(), *want.tensor());
  } else if (want.is(Kind::kDouble)) {
    apart = FloatError({got.real()}, {want.real()});
  } else if (want.is(Kind::kString)) {
    apart = std::strcmp(got.text(), want.text()) == 0 ? 0 : HUGE_VAL;
  } else if (want.is_number()) {
    apart = got.integer() == want.integer() ? 0 : HUGE_VAL;
  } else if (!want.is(Kind::kObject)) {
    for (int64_t i = 0; i < want.size(); ++i)
      Compare(got[i], want[i], absl::StrCat(name, "[", i, "]"));
  }
  Note(apart, std::isfinite(apart)
                  ? name
                  : absl::StrCat(name, " is ", graph::ToString(got),
                                 " in place of ", graph::ToString(want)));
}

Difference DifferenceOf(const Value& got, const Value& want) {
  Difference difference;
  difference.Compare(got, want, "result");
  return difference;
}

double LargestFinite(const std::vector<double>& numbers) {
  double largest = 0;
  for (const double number : numbers) {
    if (std::isfinite(number)) largest = std::max(largest, std::abs(number));
  }
  return largest;
}

}  // namespace whittle::compiler
