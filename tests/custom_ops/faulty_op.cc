// An operator that the tools must refuse.

#include "runtime/custom_op.h"

struct InPlace {
  static constexpr char kSchema[] = "demo::clear_(Tensor(a!) x) -> Tensor(a!)";
  static constexpr whittle::DType kDTypes[] = {whittle::DType::kFloat32};

  void Prepare(whittle::CustomCall& /*call*/) {}
  template <typename T>
  void Run(whittle::CustomBuffers /*buffers*/) const {}
};
WHITTLE_CUSTOM_OP(InPlace)
