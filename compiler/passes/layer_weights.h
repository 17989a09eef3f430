// The weights of linear layers, embeddings and convolutions, and their narrow
// forms.

#ifndef WHITTLE_COMPILER_PASSES_LAYER_WEIGHTS_H_
#define WHITTLE_COMPILER_PASSES_LAYER_WEIGHTS_H_

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "compiler/passes/pass.h"
#include "compiler/passes/stored_weight.h"
#include "compiler/weights/packing.h"

namespace whittle::compiler {

// Equal for the tensors that show the same elements in the same way.
using ViewKey = std::pair<const char*, std::vector<int64_t>>;
ViewKey KeyOf(const core::Tensor& tensor);

enum class WeightUse { kLinear, kEmbedding, kConvolution, kOther };

// What a node does with that input.
WeightUse UseOf(const Node& node, int input);

// A weight of [outputs, inputs, kernel...] as the matrix that the kernels take,
// with the inputs of each tap together.
bool ArrangeAsMatrix(StoredWeight& weight);

class LayerWeights {
 public:
  explicit LayerWeights(const graph::Module& module);

  // Whether an operator reads its storage other than as a layer's weight.
  bool HasOtherUse(const core::Tensor& tensor) const {
    return has_other_use_.contains(tensor.storage);
  }
  // Whether it is both an embedding and the weight of a linear layer.
  bool IsTied(const core::Tensor& tensor) const;

  // For the var of a layer's weight, in `layers` groups: the form that the
  // model keeps it in, or else the one that the plan asks for. Null if it stays
  // float32. It needs the types.
  const NarrowWeight* Narrow(PassContext& context, const Var& weight,
                             int64_t layers = 1);
  // The same for a weight that has been read.
  std::optional<NarrowWeight> Pack(PassContext& context, StoredWeight weight,
                                   WeightFormat format, int64_t layers) const;
  WeightFormat PlannedFormat(PassContext& context,
                             const core::Value& weight) const;

 private:
  std::set<const core::Storage*> has_other_use_;
  std::map<ViewKey, std::set<WeightUse>> uses_;
  // By the elements and the groups. Their tensor is held, so that its address
  // stays its own.
  struct Packed {
    core::Value elements;
    std::optional<NarrowWeight> narrow;
  };
  std::map<std::tuple<ViewKey, const Var*, int64_t>, Packed> packed_;
};

// Calls the narrow operator `name` on the weight and then on `rest`.
Var* CallNarrow(Builder& b, std::string_view name, const NarrowWeight& weight,
                const std::vector<Var*>& rest);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_LAYER_WEIGHTS_H_
