// What is known of a variable's value without running the model. A type is a
// set of values, so each of its parts lists what is possible.

#ifndef WHITTLE_COMPILER_GRAPH_TYPE_H_
#define WHITTLE_COMPILER_GRAPH_TYPE_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "catalog/quantized_forms.h"
#include "runtime/core/dims.h"
#include "runtime/core/value.h"

namespace whittle::graph {

// A set of core::Kind, with a bit for each.
using Kinds = uint32_t;
constexpr Kinds OnlyKind(core::Kind kind) {
  return Kinds{1} << static_cast<int>(kind);
}
inline constexpr Kinds kNumberKinds = OnlyKind(core::Kind::kBool) |
                                      OnlyKind(core::Kind::kInt) |
                                      OnlyKind(core::Kind::kDouble);
inline constexpr Kinds kContainerKinds =
    OnlyKind(core::Kind::kList) | OnlyKind(core::Kind::kTuple) |
    OnlyKind(core::Kind::kDict) | OnlyKind(core::Kind::kObject);
inline constexpr Kinds kAnyKind =
    kNumberKinds | kContainerKinds | OnlyKind(core::Kind::kNone) |
    OnlyKind(core::Kind::kDevice) | OnlyKind(core::Kind::kTensor) |
    OnlyKind(core::Kind::kString);

// The kinds that a type's name stands for, as TorchScript writes it in a
// signature ("Optional[Tensor]") or in an operator's schema ("int[2]?").
Kinds KindsNamed(std::string_view type);

inline constexpr DTypeSet kAnyDType = kAllDTypes | catalog::kQuantizedDTypes;

// A set of ranks, with a bit for each.
using Ranks = uint32_t;
inline constexpr Ranks kAnyRank = (2U << kMaxRank) - 1;
constexpr Ranks OnlyRank(int64_t rank) {
  return rank >= 0 && rank <= kMaxRank ? 1U << rank : 0;
}
constexpr Ranks RanksFrom(int least) { return kAnyRank >> least << least; }
std::optional<int> SoleRank(Ranks ranks);

// The size of one dimension: a number, a symbol, or unknown. Within one call of
// a method, and one trip of a loop, sizes with the same symbol are equal.
class Size {
 public:
  Size() = default;
  // A negative number, such as the -1 of a view, gives an unknown size.
  static Size Number(int64_t number) {
    return Size(number >= 0 ? number : kUnknown);
  }
  static Size Symbol(int64_t id) { return Size(kFirstSymbol - id); }

  bool is_known() const { return code_ != kUnknown; }
  bool is_number() const { return code_ >= 0; }
  bool is_symbol() const { return code_ <= kFirstSymbol; }
  int64_t number() const { return code_; }
  int64_t symbol() const { return kFirstSymbol - code_; }

  bool operator==(const Size&) const = default;

 private:
  static constexpr int64_t kUnknown = -1;
  static constexpr int64_t kFirstSymbol = -2;

  explicit Size(int64_t code) : code_(code) {}

  int64_t code_ = kUnknown;
};

// The default is the empty set: no value gets there.
struct Type {
  Kinds kinds = 0;
  // The rest describes the value if it is a tensor.
  DTypeSet dtypes = 0;
  Ranks ranks = 0;
  std::vector<Size> sizes;  // Empty unless just one rank is possible.

  static const Type& Any();
  // Any value of these kinds. A tensor among them has one of `dtypes`.
  static Type OfKinds(Kinds kinds, DTypeSet dtypes = kAnyDType);
  static Type Tensor(DTypeSet dtypes, std::vector<Size> sizes);
  static Type Of(const core::Value& value);

  bool MayBe(core::Kind kind) const { return (kinds & OnlyKind(kind)) != 0; }
  bool MayBeIntegral() const {
    return (dtypes & kAllDTypes & ~kFloatingDTypes) != 0;
  }
  // Whether some value may have both types.
  bool Overlaps(const Type& other) const;

  // Widens this to cover `other`. Returns whether it changed.
  bool Join(const Type& other);

  bool operator==(const Type&) const = default;
};

}  // namespace whittle::graph

#endif  // WHITTLE_COMPILER_GRAPH_TYPE_H_
