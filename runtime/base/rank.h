#ifndef WHITTLE_RUNTIME_BASE_RANK_H_
#define WHITTLE_RUNTIME_BASE_RANK_H_

namespace whittle {

// The most dimensions that a tensor, and so a kernel's loop, can have.
inline constexpr int kMaxRank = 8;

}  // namespace whittle

#endif  // WHITTLE_RUNTIME_BASE_RANK_H_
