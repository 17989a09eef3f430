// The objects that hold a quantized layer's weights. Item 0 of each is its
// saved state, which is what a file keeps; the rest is made from that at load.
// Bytecode can write to any object, so each use checks it afresh.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_PACKED_WEIGHTS_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_PACKED_WEIGHTS_H_

#include <initializer_list>

#include "runtime/ops/support/quantized.h"

#define WHITTLE_QUANTIZED_CLASS(name) "__torch__.torch.classes.quantized." name
#define WHITTLE_PACKED_LINEAR WHITTLE_QUANTIZED_CLASS("LinearPackedParamsBase")

namespace whittle::ops {

Value NewSequenceOf(OperatorCall& call, Kind kind,
                    std::initializer_list<Value> items);

// For a class's function, whose arguments are the new object and its state.
// Gives the object its state and then `items`.
void FillObject(OperatorCall& call, std::initializer_list<Value> items);

// An object of the class that has this name and function.
Value NewObject(OperatorCall& call, const char* name,
                core::OperatorFunction set_state, const Value& state);

bool CheckClass(OperatorCall& call, const Value& object, const char* name);

// Fails unless `weight` is 8-bit and has that many dimensions, none empty.
bool CheckWeight(OperatorCall& call, const Tensor* weight, int rank);

struct PackedShape {
  int64_t groups;
  int64_t channels;  // Outputs in each group.
  int64_t depth;
};

// `integers` is a view of `weight` in the order of `shape`, and the outputs run
// along `axis` of `weight`. Launches kernels::kPackQuantizedWeights.
Tensor* PackWeights(OperatorCall& call, const Tensor* weight, int axis,
                    Tensor* integers, const Value& bias, PackedShape shape);

// Fails unless the tensor could be what PackWeights gave for that shape.
bool CheckPacked(OperatorCall& call, const Tensor* packed, PackedShape shape);

// The function of the class. Its state is a weight and an optional bias.
void LinearPackedParams(OperatorCall& call);

struct PackedLinear {
  int64_t outputs = 0;
  int64_t inputs = 0;
  // Then `weights` is a dense float32 matrix, of values that float16 can hold.
  bool real = false;
  Tensor* weights = nullptr;
  Tensor* bias = nullptr;  // Packed weights include theirs.
};
PackedLinear ReadPackedLinear(OperatorCall& call, const Value& object);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_PACKED_WEIGHTS_H_
