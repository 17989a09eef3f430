#include "compiler/import/onnx/operators/handlers.h"

#include <map>

#include "compiler/import/onnx/operators/families.h"

namespace whittle::compiler::onnx {
namespace {

const std::map<std::string_view, Handler>& AllHandlers() {
  static const auto* const all = [] {
    auto* const by_type = new std::map<std::string_view, Handler>;
    for (const Handlers family :
         {AttentionHandlers(), ControlFlowHandlers(), ElementwiseHandlers(),
          FusedHandlers(), GeneratorHandlers(), IndexingHandlers(),
          LayerHandlers(), NormalizationHandlers(), PoolingHandlers(),
          QuantizationHandlers(), QuantizedHandlers(), RecurrentHandlers(),
          ReductionHandlers(), ResizeHandlers(), SequenceHandlers(),
          ShapingHandlers(), SignalHandlers(), SlicingHandlers(),
          VisionHandlers()}) {
      for (const Handler& handler : family)
        by_type->emplace(handler.type, handler);
    }
    return by_type;
  }();
  return *all;
}

}  // namespace

bool HasHandler(std::string_view type) { return AllHandlers().contains(type); }

void RunHandler(NodeCall& call) {
  const auto found = AllHandlers().find(call.type);
  if (found == AllHandlers().end()) return;
  const Handler& handler = found->second;
  if (!ComputeWithSizes(call, handler) && !FuseDynamicLayer(call))
    handler.run(call);
}

}  // namespace whittle::compiler::onnx
