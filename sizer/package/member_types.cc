#include "sizer/package/member_types.h"

#include <algorithm>

#include "re2/re2.h"

namespace whittle::sizer {
namespace {

// The first whose pattern is found in a member's path holds.
struct Rule {
  std::string_view name;
  LazyRE2 pattern;
};

}  // namespace

std::string_view PackageKind(const v1::Report& package) {
  static const Rule kKinds[] = {
      {"AAB", {R"(^BundleConfig\.pb$)"}},
      {"APK", {R"(^(?:classes\.dex|resources\.arsc)$)"}},
      {"AAR", {R"(^(?:classes\.jar|R\.txt)$)"}},
      {"APK", {R"(^AndroidManifest\.xml$)"}},
      {"IPA", {R"(^Payload/[^/]+\.app/)"}},
      {"wheel", {R"(^[^/]+\.dist-info/WHEEL$)"}},
      {"JAR", {R"(^META-INF/MANIFEST\.MF$)"}},
  };
  for (const Rule& rule : kKinds) {
    if (std::ranges::any_of(package.members(), [&](const v1::Member& member) {
          return RE2::PartialMatch(member.name(), *rule.pattern);
        }))
      return rule.name;
  }
  return "zip archive";
}

std::string_view MemberType(const v1::Member& member) {
  static const Rule kTypes[] = {
      {"Java bytecode", {R"(\.(?:dex|class|jar)$)"}},
      {"Python", {R"(\.py[ci]?$)"}},
      {"metadata",
       {R"((?:^|/)(?:META-INF|BUNDLE-METADATA|_CodeSignature|[^/]+\.dist-info)/|)"
        R"((?:^|/)(?:AndroidManifest\.xml|BundleConfig\.pb|Info\.plist)$|)"
        R"(\.mobileprovision$)"}},
      {"resources",
       {R"(^(?:[^/]+/)?(?:res/|resources\.(?:arsc|pb)$)|\.(?:car|nib)$|)"
        R"(\.(?:lproj|storyboardc)/)"}},
      {"assets", {R"(^(?:[^/]+/)?assets/)"}},
  };
  const v1::Subject subject = member.report().subject();
  if (subject == v1::SUBJECT_MODEL) return "models";
  if (member.has_report() && subject == v1::SUBJECT_BINARY)
    return "native code";
  for (const Rule& rule : kTypes) {
    if (RE2::PartialMatch(member.name(), *rule.pattern)) return rule.name;
  }
  return subject == v1::SUBJECT_PACKAGE ? "archives" : "other files";
}

}  // namespace whittle::sizer
