// Works on the members in a package's report.

#ifndef WHITTLE_SIZER_MEMBERS_H_
#define WHITTLE_SIZER_MEMBERS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/report.pb.h"

namespace whittle::sizer {

// Sorts the members by falling stored size, and from them sets the unpacked
// size, the sections (their types) and the symbols (themselves).
void SumMembers(v1::Report& package);

// One file in two packages. Either may be null.
struct MemberPair {
  const v1::Member* base = nullptr;
  const v1::Member* head = nullptr;

  const v1::Member& either() const { return head != nullptr ? *head : *base; }
};

// Matches members by their paths, and then those left by their paths less
// versions and hashes, so that libfoo.so.1.2 is compared with libfoo.so.1.3.
std::vector<MemberPair> PairMembers(const v1::Report& base,
                                    const v1::Report& head);

// The report of the member at `path`, which may lead on into a nested archive.
// The end of a path will do, if only one member has it. The error is NotFound.
absl::StatusOr<v1::Report> MemberReport(const v1::Report& package,
                                        std::string_view path);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_MEMBERS_H_
