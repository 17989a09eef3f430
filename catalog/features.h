// The build features, by their names in a selection.

#ifndef WHITTLE_CATALOG_FEATURES_H_
#define WHITTLE_CATALOG_FEATURES_H_

#include <algorithm>
#include <string_view>

#include "runtime/core/features.h"

namespace whittle::catalog {

struct Feature {
  std::string_view name;  // Also that of its member of core::Features.
  std::string_view header;
  std::string_view function;  // In namespace whittle.
  void (*remove)(core::Features& features);
};

// Unlike the others these only save time or memory: a model runs without them.
inline constexpr std::string_view kDictIndex = "dict_index";
inline constexpr std::string_view kPlanner = "planner";

// The two loaders. A selection that does not name the second has the first.
inline constexpr std::string_view kLite = "lite";
inline constexpr std::string_view kCompact = "compact";
// The forms of a lite file.
inline constexpr std::string_view kNeedLite[] = {"deflate", "flatbuffer",
                                                 "upgraders", "zip64"};
// A lite file does not say which of these it needs.
inline constexpr std::string_view kComeWithLite[] = {"instructions", "state",
                                                     "types"};

// In the order of core::Features.
inline constexpr Feature kFeatures[] = {
    {"deflate", "runtime/loader/rezipped.h", "loader::UndoRezipping",
     [](core::Features& features) { features.deflate = nullptr; }},
    {"flatbuffer", "runtime/loader/flatbuffer.h", "loader::ReadFlatbuffer",
     [](core::Features& features) { features.flatbuffer = nullptr; }},
    {"upgraders", "runtime/loader/upgraders.h", "loader::UpgradeOperators",
     [](core::Features& features) { features.upgraders = nullptr; }},
    {"zip64", "runtime/loader/zip.h", "loader::ReadZip64",
     [](core::Features& features) { features.zip64 = nullptr; }},
    {kDictIndex, "runtime/core/dict.h", "core::FindKeyByHash",
     [](core::Features& features) { features.dict_index = nullptr; }},
    {kLite, "runtime/loader/lite.h", "loader::LoadLite",
     [](core::Features& features) { features.lite = nullptr; }},
    {kCompact, "runtime/loader/compact.h", "loader::LoadCompact",
     [](core::Features& features) { features.compact = nullptr; }},
    {"objects", "runtime/loader/compact_objects.h", "loader::ReadCompactObject",
     [](core::Features& features) { features.objects = nullptr; }},
    {"instructions", "runtime/interpreter/instructions.h",
     "interpreter::ExecuteOtherInstruction",
     [](core::Features& features) { features.instructions = nullptr; }},
    {"types", "runtime/core/type_match.h", "core::HasType",
     [](core::Features& features) { features.types = nullptr; }},
    {"state", "runtime/interpreter/state.h", "interpreter::PrepareState",
     [](core::Features& features) { features.state = nullptr; }},
    {kPlanner, "runtime/interpreter/session.h", "interpreter::CallOnPlan",
     [](core::Features& features) { features.planner = nullptr; }},
};

constexpr bool IsFeature(std::string_view name) {
  return std::ranges::count(kFeatures, name, &Feature::name) != 0;
}

}  // namespace whittle::catalog

#endif  // WHITTLE_CATALOG_FEATURES_H_
