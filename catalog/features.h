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

// Unlike the others it only saves time: a model runs without it too.
inline constexpr std::string_view kDictIndex = "dict_index";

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
};

constexpr bool IsFeature(std::string_view name) {
  return std::ranges::count(kFeatures, name, &Feature::name) != 0;
}

}  // namespace whittle::catalog

#endif  // WHITTLE_CATALOG_FEATURES_H_
