// What stands in for the nested tensor that nn.TransformerEncoder makes from a
// padding mask, hands to its fused layers, and pads again.
//
// It is the padded batch [sequences, positions, width]. In memory, each
// position is followed by a flag that is 1 for padding, and each sequence by
// one unused element. That odd layout is how the operators recognise it.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_NESTED_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_NESTED_H_

#include "runtime/ops/support/declaration.h"

namespace whittle::ops {

// `flags` is [sequences, positions], and is cast to the batch's dtype.
Tensor* NewRagged(OperatorCall& call, Tensor* batch, Tensor* flags);

bool IsRagged(const Tensor* tensor);

// Null for any other tensor.
Tensor* PaddingFlags(OperatorCall& call, Tensor* ragged);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_NESTED_H_
