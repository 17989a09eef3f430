#include "compiler/difference.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/graph/print.h"
#include "runtime/base/dtype_set.h"
#include "runtime/ops/support/elements.h"

namespace whittle::compiler {
namespace {

using core::Kind;
using core::Tensor;
using core::Value;

// `detail` follows the name of what was compared.
struct Distance {
  double error = 0;
  std::string detail;
};

Distance Unlike(const Value& got, const Value& want) {
  return {HUGE_VAL, absl::StrCat(" is ", graph::ToString(got), " in place of ",
                                 graph::ToString(want))};
}

// The largest difference between floats, as a share of their largest magnitude.
class FloatError {
 public:
  // Returns false if a NaN or an infinity is not matched.
  bool Add(double got, double want) {
    if (!std::isfinite(got) || !std::isfinite(want))
      return got == want || (std::isnan(got) && std::isnan(want));
    magnitude_ = std::max({magnitude_, std::abs(got), std::abs(want)});
    difference_ = std::max(difference_, std::abs(got - want));
    return true;
  }
  double share() const {
    return difference_ == 0 ? 0 : difference_ / magnitude_;
  }
  double magnitude() const { return magnitude_; }

 private:
  double difference_ = 0;
  double magnitude_ = 0;
};

// Reads a tensor's elements in place, by their numbers in row-major order.
class Elements {
 public:
  explicit Elements(const Tensor& tensor)
      : tensor_(tensor),
        data_(tensor.data()),
        width_(ElementSize(tensor.dtype)),
        contiguous_(core::IsContiguous(&tensor)) {}

  std::string_view Bytes(int64_t index) const {
    return {
        data_ + width_ * (contiguous_ ? index
                                      : core::OffsetOfElement(&tensor_, index)),
        static_cast<size_t>(width_)};
  }
  // `part` is 1 for the imaginary part of a complex element.
  double Real(int64_t index, int part) const {
    const DType dtype = PartType(tensor_.dtype);
    const char* const element = Bytes(index).begin() + part * width_ / 2;
    return dtype == DType::kFloat32 ? *reinterpret_cast<const float*>(element)
                                    : ops::LoadElement(element, dtype).real();
  }
  // From the first element to the last.
  std::string_view Span() const {
    return {data_, Bytes(tensor_.numel() - 1).end()};
  }

 private:
  const Tensor& tensor_;
  const char* const data_;
  const int width_;
  const bool contiguous_;
};

std::string IndexText(core::Dims sizes, int64_t index) {
  for (int dim = sizes.rank() - 1; dim >= 0; --dim)
    index /= std::exchange(sizes[dim], index % sizes[dim]);
  return sizes.rank() == 0 ? ""
                           : absl::StrCat("[", absl::StrJoin(sizes, ", "), "]");
}

// They have one dtype and one shape. No element is copied.
Distance TensorDistance(Tensor got, Tensor want) {
  if (want.numel() == 0) return {};
  // Along a dimension that both expand, every index is like the first.
  for (int dim = 0; dim < want.rank(); ++dim) {
    if (got.strides[dim] == 0 && want.strides[dim] == 0)
      got.sizes[dim] = want.sizes[dim] = 1;
  }
  const Elements ours(got);
  const Elements theirs(want);
  if (got.strides == want.strides && ours.Span() == theirs.Span()) return {};
  const int64_t count = want.numel();
  if (IsHugeView(got) && IsHugeView(want))
    return {HUGE_VAL,
            absl::StrCat(" is a view of ", count,
                         " overlapping elements, too many to compare")};
  FloatError floats;
  int64_t different = 0;
  const int parts = IsComplex(want.dtype) ? 2 : IsFloating(want.dtype) ? 1 : 0;
  for (int64_t i = 0; i < count; ++i) {
    if (parts == 0) different += ours.Bytes(i) == theirs.Bytes(i) ? 0 : 1;
    for (int part = 0; part < parts; ++part) {
      const double our = ours.Real(i, part);
      const double their = theirs.Real(i, part);
      if (!floats.Add(our, their))
        return {HUGE_VAL, IndexText(want.sizes, i) + Unlike(our, their).detail};
    }
  }
  if (parts == 0)
    return {static_cast<double>(different) / static_cast<double>(count)};
  const bool subnormal =
      PartType(want.dtype) == DType::kFloat32 && floats.magnitude() < FLT_MIN;
  return {floats.share(),
          subnormal ? " has only subnormal values, which have few digits; "
                      "untrained weights often cause that"
                    : ""};
}

// Of all but the items of a container.
Distance OwnDistance(const Value& got, const Value& want) {
  if (got.kind() != want.kind()) return Unlike(got, want);
  if (got.size() != want.size())
    return {HUGE_VAL, absl::StrCat(" has ", got.size(), " items in place of ",
                                   want.size())};
  if (const Tensor* tensor = want.tensor()) {
    return got.tensor()->dtype == tensor->dtype &&
                   got.tensor()->sizes == tensor->sizes
               ? TensorDistance(*got.tensor(), *tensor)
               : Unlike(got, want);
  }
  if (want.is(Kind::kDouble)) {
    FloatError error;
    return error.Add(got.real(), want.real()) ? Distance{error.share()}
                                              : Unlike(got, want);
  }
  return got.integer() == want.integer() &&
                 std::strcmp(got.text(), want.text()) == 0
             ? Distance()
             : Unlike(got, want);
}

}  // namespace

void Difference::Note(double other_error, std::string other_where) {
  if (other_error <= error) return;
  error = other_error;
  where = std::move(other_where);
}

void Difference::Compare(const Value& got, const Value& want,
                         const std::string& name) {
  const Distance own = OwnDistance(got, want);
  Note(own.error, name + own.detail);
  for (int64_t i = 0;
       own.error == 0 && i < want.size() && !want.is(Kind::kObject); ++i)
    Compare(got[i], want[i], absl::StrCat(name, "[", i, "]"));
}

Difference DifferenceOf(const Value& got, const Value& want) {
  Difference difference;
  difference.Compare(got, want, "result");
  return difference;
}

bool IsHugeView(const Tensor& tensor) {
  constexpr int64_t kAlwaysFew = int64_t{1} << 26;
  constexpr int64_t kMostRepeats = 32;
  return (tensor.numel() - kAlwaysFew) / kMostRepeats >
         tensor.storage->size / ElementSize(tensor.dtype);
}

double LargestFinite(const std::vector<double>& numbers) {
  double largest = 0;
  for (const double number : numbers) {
    if (std::isfinite(number)) largest = std::max(largest, std::abs(number));
  }
  return largest;
}

}  // namespace whittle::compiler
