#include "runtime/kernels/nn/attention.h"

#include <limits>

#include "runtime/kernels/support/loops.h"

namespace whittle::kernels {
namespace {

template <typename T>
constexpr T kHidden = -std::numeric_limits<T>::infinity();

template <typename T>
void CausalMask(const CausalMaskParams& params, Buffers buffers) {
  if (params.keys == 0) return;
  for (int64_t query = 0; query < params.queries; ++query) {
    T* const row = buffers.at<T>(0) + query * params.keys;
    WHITTLE_SCALAR_LOOP
    for (int64_t key = 0; key < params.keys; ++key)
      row[key] = key > query ? kHidden<T> : 0;
  }
}

}  // namespace

WHITTLE_KERNEL(causal_mask, WHITTLE_FLOATS, CausalMask<T>)
WHITTLE_MAP_KERNEL(hide_nonzero, WHITTLE_FLOATS,
                   [](T mask) -> T { return mask != 0 ? kHidden<T> : 0; })

}  // namespace whittle::kernels
