// The names that users type.

#ifndef WHITTLE_UTIL_NAMES_H_
#define WHITTLE_UTIL_NAMES_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace whittle::util {

// The name in a schema, such as "aten::add.Tensor", for an operator in any of
// PyTorch's spellings: that one, "aten.add.Tensor" or
// "torch.ops.aten.add.Tensor". The overload "default" has no name in a schema.
std::optional<std::string> SchemaName(std::string_view spelling);

struct NearestName {
  std::string name;
  int edits;  // Letters added, dropped or changed, other than in their case.

  bool is_close() const { return edits <= 2; }
};

// The one of `valid` that is the fewest edits from `name`.
NearestName FindNearest(std::string_view name,
                        const std::vector<std::string>& valid);

}  // namespace whittle::util

#endif  // WHITTLE_UTIL_NAMES_H_
