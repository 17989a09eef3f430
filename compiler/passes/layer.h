// Convolutions and linear layers, as the fusions see them.

#ifndef WHITTLE_COMPILER_PASSES_LAYER_H_
#define WHITTLE_COMPILER_PASSES_LAYER_H_

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "compiler/passes/pass.h"

namespace whittle::compiler {

// A node whose inputs start with (input, weight, bias).
struct Layer {
  enum class Kind { kLinear, kConvolution, kTransposed };

  Node* node;
  Kind kind;
  core::Value weight;  // A float32 or float64 tensor.
  core::Value bias;    // One value for each channel, or None.
  int64_t groups = 1;
  int64_t channels = 0;  // Of the output.

  // The output's rank when it has one batch dimension. Its channels are then
  // dimension 1, and in any case `batched_rank() - 1` from the end.
  int batched_rank() const { return weight.tensor()->rank(); }
  DType dtype() const { return weight.tensor()->dtype; }
};

// Whether the node is such a layer, whatever its inputs are.
bool IsLayer(const Node* node);
// Whether it is one that is not transposed, with a clamp fused into it.
bool IsClampedLayer(const Node* node);

// Fails, with the reason, if it is no layer or its weights are not known.
// `weight` stands in for one that is not a constant.
std::optional<Layer> MatchLayer(PassContext& context, Node* node,
                                std::string& reason, bool or_clamped = false,
                                const core::Value* weight = nullptr);

struct Clamp {
  double min = -HUGE_VAL;
  double max = HUGE_VAL;
  // Whether its bounds can change the dtype of an integer or bool tensor.
  bool promotes = false;
};

// For relu, hardtanh and the clamps, where their bounds are constant.
std::optional<Clamp> MatchClamp(const Node& node);

// The input for the schema's argument of that name, or null.
Var* InputNamed(const Node& node, std::string_view name);

// Why `value` cannot be changed for the sake of `reader`, or "". A view of it,
// through which it could be written, is a reader too.
std::string WhyNotPrivate(const Var& value, const Node& reader);

// The factors for each output channel, shaped to broadcast over the weight.
core::Value WeightFactors(const Layer& layer, const std::vector<double>& scale);

// Makes the layer give output * scale + shift, channel by channel. It gets new
// weights, since others may use the old ones.
void ScaleAndShift(const Layer& layer, const std::vector<double>& scale,
                   const std::vector<double>& shift);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_LAYER_H_
