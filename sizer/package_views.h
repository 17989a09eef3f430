// The tables of a package, for views.cc.

#ifndef WHITTLE_SIZER_PACKAGE_VIEWS_H_
#define WHITTLE_SIZER_PACKAGE_VIEWS_H_

#include <cstddef>
#include <optional>

#include "proto/report.pb.h"
#include "sizer/breakdown.h"
#include "sizer/document.h"

namespace whittle::sizer {

// Stored and unpacked bytes by type, which stands for the section, and by
// member. A table has at most `limit` rows, unless that is 0.
void AddPackageTables(const v1::Report& package, size_t limit,
                      std::optional<Dimension> only, Document& document);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_PACKAGE_VIEWS_H_
