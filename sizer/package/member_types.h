// What a package and its members are, by the platforms' customs.

#ifndef WHITTLE_SIZER_PACKAGE_MEMBER_TYPES_H_
#define WHITTLE_SIZER_PACKAGE_MEMBER_TYPES_H_

#include <string_view>

#include "proto/report.pb.h"

namespace whittle::sizer {

// Such as "APK" or "wheel". It goes by the members, and not by the file's name.
std::string_view PackageKind(const v1::Report& package);

// Such as "native code" or "resources".
std::string_view MemberType(const v1::Member& member);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_PACKAGE_MEMBER_TYPES_H_
