#ifndef WHITTLE_SIZER_SIDE_BY_SIDE_H_
#define WHITTLE_SIZER_SIDE_BY_SIDE_H_

#include <string>

#include "proto/report.pb.h"

namespace whittle::sizer {

// Code and weights of one model on the full runtime, which is the base of
// `pruned`, on the pruned one, and compiled ahead of time.
std::string RenderSideBySide(const v1::Report& pruned,
                             const v1::Report& compiled);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_SIDE_BY_SIDE_H_
