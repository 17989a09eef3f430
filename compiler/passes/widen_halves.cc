#include "compiler/passes/widen_halves.h"

#include <bit>
#include <map>
#include <utility>
#include <vector>

#include "catalog/catalog.h"
#include "compiler/passes/pass.h"

namespace whittle::compiler {
namespace {

using core::Value;

constexpr int kFloat32 = static_cast<int>(DType::kFloat32);

bool IsHalf(const Value& value) {
  return value.tensor() != nullptr &&
         Contains(kHalfDTypes, value.tensor()->dtype);
}

// Returns the tensors, each once.
std::vector<Value> HalfTensorsOf(const graph::Module& module) {
  std::vector<Value> roots = {module.object()};
  for (const std::unique_ptr<graph::Method>& method : module.methods) {
    for (const Var* constant : method->graph.Constants())
      roots.push_back(*constant->constant());
  }
  std::vector<Value> tensors;
  graph::ForEachValue(graph::SequenceOf(core::Kind::kTuple, roots),
                      [&](const Value& value) {
                        if (IsHalf(value)) tensors.push_back(value);
                        return !graph::IsCustomObject(value);
                      });
  return tensors;
}

// Each storage is converted as a whole, so that its views still share it.
void WidenTensors(const std::vector<Value>& tensors) {
  std::map<const core::Storage*, std::pair<Value, Value>> widened;
  for (const Value& value : tensors) {
    core::Tensor& tensor = *value.tensor();
    auto& [original, wide] = widened[tensor.storage];
    if (wide.is_none()) {
      original = tensor.storage;
      const Value all = graph::TransformWeights(
          "aten::as_strided",
          {value, graph::IntListOf({tensor.storage->size / 2}),
           graph::IntListOf({1}), 0});
      wide = graph::TransformWeights("aten::to.dtype",
                                     {all, kFloat32, false, false, {}});
    }
    core::Retain(wide.tensor()->storage);
    core::Release(std::exchange(tensor.storage, wide.tensor()->storage));
    tensor.dtype = DType::kFloat32;
  }
}

// The edits of the code, all of which are found before any is made.
class Widener {
 public:
  explicit Widener(graph::Module& module)
      : aliases_(module), types_(types::InferTypes(module, aliases_)) {
    for (const std::unique_ptr<graph::Method>& method : module.methods) {
      const Block& body = *method->graph.body();
      for (size_t i = 1; i < body.parameters().size(); ++i)
        FindInputs(*body.parameters()[i]);
      FindResults({body.results_node(), 0});
      graph::ForEachNode(&body, [this](Node* node) { Visit(node); });
    }
  }

  bool is_possible() const { return is_possible_; }

  void Apply() const {
    for (const auto& [use, dtype] : casts_) {
      Builder b = use.node->kind == NodeKind::kResults
                      ? Builder(use.node->owner())
                      : Builder::Before(use.node);
      use.node->SetInput(
          use.index, b.Call("aten::to.dtype",
                            {use.node->input(use.index), b.Constant(dtype)}));
    }
    for (const graph::Use& use : dtype_arguments_)
      use.node->SetInput(use.index,
                         use.node->owner()->graph().Constant(kFloat32));
    for (Var* var : declared_)
      var->declared_type->dtypes = SetOf(DType::kFloat32);
  }

 private:
  // The one 16-bit dtype that the input has, or nothing if it has none.
  std::optional<int> HalfAt(const graph::Use& use) {
    const graph::Type& type = types_.OfInput(*use.node, use.index);
    if (!types_.Reaches(*use.node)) return std::nullopt;
    is_possible_ &= (type.kinds & graph::kContainerKinds) == 0;
    if ((type.dtypes & kHalfDTypes) == 0) return std::nullopt;
    is_possible_ &= std::has_single_bit(type.dtypes) &&
                    type.kinds == graph::OnlyKind(core::Kind::kTensor);
    return std::countr_zero(type.dtypes);
  }

  void FindInputs(const Var& input) {
    for (const graph::Use& use : input.uses()) {
      const Node& node = *use.node;
      if (node.kind == NodeKind::kUnpackList ||
          node.kind == NodeKind::kUnpackTuple ||
          node.kind == NodeKind::kTupleIndex ||
          node.kind == NodeKind::kDictIndex ||
          node.name == "aten::__getitem__.t") {
        for (const Var* item : node.outputs()) FindInputs(*item);
      } else if (node.kind != NodeKind::kDim && node.kind != NodeKind::kDType &&
                 !graph::IsCallOf(node, {"aten::size", "aten::len"}) &&
                 HalfAt(use)) {
        is_possible_ &= !aliases_.IsWritten(&input);
        casts_.emplace_back(use, kFloat32);
      }
      boundary_.insert(&input);
    }
  }

  void FindResults(const graph::Use& use) {
    Node* const maker = use.node->input(use.index)->producer();
    if (maker != nullptr && maker->outputs().size() == 1 &&
        maker->output()->uses().size() == 1 &&
        (maker->kind == NodeKind::kMakeTuple ||
         maker->kind == NodeKind::kMakeList ||
         maker->kind == NodeKind::kMakeDict)) {
      for (int i = 0; i < std::ssize(maker->inputs()); ++i)
        FindResults({maker, i});
    } else if (const std::optional<int> dtype = HalfAt(use)) {
      casts_.emplace_back(use, *dtype);
    }
  }

  void Visit(Node* node) {
    // These see the bits, or were chosen for the dtype.
    is_possible_ &=
        node->kind != NodeKind::kCallMethod &&
        !node->name.starts_with("aten::view.dtype") &&
        !node->name.ends_with("float16") &&
        (node->op == nullptr || node->op->custom_results.empty()) &&
        (node->kind != NodeKind::kDType || boundary_.contains(node->input(0)));
    for (Var* output : node->outputs()) {
      if (output->declared_type && !boundary_.contains(output) &&
          (output->declared_type->dtypes & ~kHalfDTypes) == 0 &&
          output->declared_type->dtypes != 0)
        declared_.push_back(output);
    }
    if (node->op == nullptr) return;
    const std::vector<catalog::Argument>& arguments =
        node->op->schema.arguments;
    for (int i = 0; i < std::ssize(arguments); ++i) {
      if (arguments[i].element_type() != "ScalarType") continue;
      const Value* const dtype = node->input(i)->constant();
      is_possible_ &= dtype != nullptr;
      if (dtype != nullptr && IsDTypeNumber(dtype->integer()) &&
          Contains(kHalfDTypes, static_cast<DType>(dtype->integer())))
        dtype_arguments_.push_back({node, i});
    }
  }

  const graph::AliasAnalysis aliases_;
  const types::Inferred types_;
  bool is_possible_ = true;
  std::set<const Var*> boundary_;  // The inputs, and their items.
  std::vector<std::pair<graph::Use, int>> casts_;
  std::vector<graph::Use> dtype_arguments_;
  std::vector<Var*> declared_;
};

}  // namespace

void WidenHalves(graph::Module& module) {
  const std::vector<Value> tensors = HalfTensorsOf(module);
  if (tensors.empty()) return;
  const Widener widener(module);
  if (!widener.is_possible()) return;
  widener.Apply();
  WidenTensors(tensors);
}

}  // namespace whittle::compiler
