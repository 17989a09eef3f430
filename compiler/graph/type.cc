#include "compiler/graph/type.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/strings/strip.h"
#include "runtime/core/tensor.h"

namespace whittle::graph {
namespace {

using core::Kind;

template <typename Bits>
bool Widen(Bits& bits, Bits more) {
  const Bits before = std::exchange(bits, bits | more);
  return bits != before;
}

}  // namespace

Kinds KindsNamed(std::string_view type) {
  static constexpr std::pair<std::string_view, Kinds> kPlain[] = {
      {"Tensor", OnlyKind(Kind::kTensor)},
      {"complex", OnlyKind(Kind::kTensor)},  // See ops::NewComplexNumber.
      {"int", OnlyKind(Kind::kInt)},
      {"SymInt", OnlyKind(Kind::kInt)},
      {"ScalarType", OnlyKind(Kind::kInt)},
      {"Layout", OnlyKind(Kind::kInt)},
      {"MemoryFormat", OnlyKind(Kind::kInt)},
      {"bool", OnlyKind(Kind::kBool)},
      {"SymBool", OnlyKind(Kind::kBool)},
      {"float", OnlyKind(Kind::kDouble)},
      {"Scalar", kNumberKinds},
      {"str", OnlyKind(Kind::kString)},
      {"Device", OnlyKind(Kind::kDevice)},
      {"NoneType", OnlyKind(Kind::kNone)}};
  Kinds none = 0;
  if (absl::ConsumeSuffix(&type, "?") ||
      (absl::ConsumePrefix(&type, "Optional[") &&
       absl::ConsumeSuffix(&type, "]")))
    none = OnlyKind(Kind::kNone);
  for (const auto& [name, kinds] : kPlain) {
    if (type == name) return none | kinds;
  }
  if (type.starts_with("Tuple[") ||
      (type.starts_with("(") && type.ends_with(")")))
    return none | OnlyKind(Kind::kTuple);
  if (type.starts_with("Dict[") ||
      (type.starts_with("Dict(") && type.ends_with(")")))
    return none | OnlyKind(Kind::kDict);
  const bool is_union = type.starts_with("Union[");
  return type.ends_with("]") && !is_union && !type.starts_with("__torch__")
             ? none | OnlyKind(Kind::kList)
             : kAnyKind;
}

std::optional<int> SoleRank(Ranks ranks) {
  if (!std::has_single_bit(ranks)) return std::nullopt;
  return std::countr_zero(ranks);
}

const Type& Type::Any() {
  static const Type& any = *new Type(OfKinds(kAnyKind));
  return any;
}

Type Type::OfKinds(Kinds kinds, DTypeSet dtypes) {
  if ((kinds & OnlyKind(Kind::kTensor)) == 0) return {.kinds = kinds};
  return {.kinds = kinds, .dtypes = dtypes, .ranks = kAnyRank};
}

Type Type::Tensor(DTypeSet dtypes, std::vector<Size> sizes) {
  return {.kinds = OnlyKind(Kind::kTensor),
          .dtypes = dtypes,
          .ranks = OnlyRank(std::ssize(sizes)),
          .sizes = std::move(sizes)};
}

Type Type::Of(const core::Value& value) {
  const core::Tensor* const tensor = value.tensor();
  if (tensor == nullptr) return OfKinds(OnlyKind(value.kind()));
  std::vector<Size> sizes;
  for (const int64_t size : tensor->sizes) sizes.push_back(Size::Number(size));
  return Tensor(DTypeSet{1} << tensor->scalar_type(), std::move(sizes));
}

bool Type::Overlaps(const Type& other) const {
  const Kinds shared = kinds & other.kinds;
  if (shared != OnlyKind(Kind::kTensor)) return shared != 0;
  if ((dtypes & other.dtypes) == 0 || (ranks & other.ranks) == 0) return false;
  return sizes.size() != other.sizes.size() ||
         std::ranges::equal(sizes, other.sizes, [](Size a, Size b) {
           return !a.is_number() || !b.is_number() || a == b;
         });
}

bool Type::Join(const Type& other) {
  bool changed = Widen(kinds, other.kinds);
  changed |= Widen(dtypes, other.dtypes);
  if (other.ranks == 0) return changed;
  if (ranks == 0) {
    sizes = other.sizes;
  } else if (ranks != other.ranks) {
    sizes.clear();
  }
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] == other.sizes[i]) continue;
    changed |= std::exchange(sizes[i], Size()).is_known();
  }
  return Widen(ranks, other.ranks) || changed;
}

}  // namespace whittle::graph
