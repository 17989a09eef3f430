// What the attention operators share.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_ATTEND_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_ATTEND_H_

#include "runtime/ops/support/declaration.h"

namespace whittle::ops {

// The tensors have two dimensions or more, and one dtype that kernels compute
// in. kernels::AttentionParams says what each field means.
struct AttentionInputs {
  Tensor* query;
  Tensor* key;
  Tensor* value;
  Tensor* mask = nullptr;
  Tensor* hidden = nullptr;
  double scale = 1;
  double fill = 0;
  bool causal = false;
  bool safe = false;
  // The key and the value may have fewer heads than the query.
  bool shares_heads = false;
  // The result has the order of the query's dimensions, and its shape.
  bool like_query = false;
};

// The masks must broadcast to the scores.
Tensor* Attend(OperatorCall& call, const AttentionInputs& inputs);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_ATTEND_H_
