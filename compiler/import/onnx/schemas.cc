#include "compiler/import/onnx/schemas.h"

#include <algorithm>
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/tensor.h"

namespace whittle::compiler::onnx {
namespace {

using Symbols = std::map<std::string, Int>;

std::optional<Ints> ShapeOf(const pb::TypeProto::Tensor& tensor,
                            const Symbols& symbols) {
  if (!tensor.has_shape()) return std::nullopt;
  Ints shape = UnknownSizes(tensor.shape().dim_size());
  for (int dim = 0; dim < std::ssize(shape); ++dim) {
    const pb::TensorShapeProto::Dimension& size = tensor.shape().dim(dim);
    if (size.has_dim_value() && size.dim_value() >= 0)
      shape[dim] = size.dim_value();
    if (const auto symbol = symbols.find(size.dim_param());
        symbol != symbols.end())
      shape[dim] = symbol->second;
  }
  return shape;
}

class Context : public pb::InferenceContext,
                public pb::FunctionBodyBuildContext {
 public:
  Context(const AttributeProtos& attributes, const Operands& inputs,
          const NodeCall& call)
      : attributes_(attributes),
        inputs_(inputs),
        call_(call),
        data_(inputs.size()),
        outputs_(call.wanted.size()) {
    for (const Operand& input : inputs)
      types_.push_back(input ? TypeProtoOf(input) : pb::TypeProto());
  }

  const Symbols& symbols() const { return symbols_; }

  const pb::AttributeProto* getAttribute(
      const std::string& name) const override {
    const auto found = attributes_.find(name);
    return found != attributes_.end() ? found->second : nullptr;
  }
  size_t getNumInputs() const override { return inputs_.size(); }
  size_t getNumOutputs() const override { return outputs_.size(); }
  const pb::TypeProto* getInputType(size_t index) const override {
    return inputs_.at(index) ? &types_[index] : nullptr;
  }
  const pb::TypeProto* getInputType(int index) const override {
    return hasInput(index) ? &types_[index] : nullptr;
  }
  using pb::InferenceContext::hasInput;
  using pb::InferenceContext::hasOutput;
  bool hasInput(int index) const override {
    return index >= 0 && index < std::ssize(inputs_) && inputs_[index];
  }
  bool hasOutput(int index) const override { return call_.Wants(index); }
  pb::TypeProto* getOutputType(size_t index) override {
    return &outputs_.at(index);
  }

  const pb::TensorProto* getInputData(size_t index) const override {
    const Operand& input = inputs_.at(index);
    if (input.constant() == nullptr ||
        input.constant()->numel() > kMaxKnownInts || !HasOwnDType(input.type))
      return nullptr;
    const core::Tensor& tensor = *input.constant();
    pb::TensorProto& data = data_[index];
    if (data.has_data_type()) return &data;
    data.set_data_type(static_cast<int>(input.type));
    data.mutable_dims()->Assign(tensor.sizes.begin(), tensor.sizes.end());
    std::string& bytes = *data.mutable_raw_data();
    const int width = ElementSize(tensor.dtype);
    for (int64_t i = 0; i < tensor.numel(); ++i)
      bytes.append(tensor.data() + width * core::OffsetOfElement(&tensor, i),
                   width);
    return &data;
  }
  const pb::SparseTensorProto* getInputSparseData(
      size_t /*index*/) const override {
    return nullptr;
  }
  const pb::TensorShapeProto* getSymbolicInput(
      size_t /*index*/) const override {
    return nullptr;
  }
  pb::GraphInferencer* getGraphAttributeInferencer(
      const std::string& /*name*/) override {
    return nullptr;
  }

 private:
  pb::TypeProto TypeProtoOf(const Operand& operand) {
    pb::TypeProto type;
    pb::TypeProto::Tensor& tensor =
        *(operand.is_sequence
              ? type.mutable_sequence_type()->mutable_elem_type()
              : &type)
             ->mutable_tensor_type();
    tensor.set_elem_type(static_cast<int>(operand.type));
    if (!operand.shape) return type;
    pb::TensorShapeProto& shape = *tensor.mutable_shape();
    for (const Int& size : *operand.shape) {
      pb::TensorShapeProto::Dimension& dim = *shape.add_dim();
      if (size.number()) dim.set_dim_value(*size.number());
      if (size.var() == nullptr) continue;
      dim.set_dim_param(absl::StrCat("s", size.var()->id()));
      symbols_.emplace(dim.dim_param(), size);
    }
    return type;
  }

  const AttributeProtos& attributes_;
  const Operands& inputs_;
  const NodeCall& call_;
  std::vector<pb::TypeProto> types_;
  mutable std::vector<pb::TensorProto> data_;
  std::vector<pb::TypeProto> outputs_;
  Symbols symbols_;
};

void AddInferredShape(const std::optional<Ints>& inferred, Operand& output) {
  if (!inferred) return;
  if (!output.shape) output.shape = inferred;
  if (output.shape->size() != inferred->size()) return;
  for (size_t dim = 0; dim < inferred->size(); ++dim) {
    if ((*output.shape)[dim].is_unknown())
      (*output.shape)[dim] = (*inferred)[dim];
  }
}

void Infer(const pb::OpSchema& schema, const AttributeProtos& attributes,
           const Operands& inputs, bool checks_types, NodeCall& call) {
  Context context(attributes, inputs, call);
  bool has_shapes = true;
  try {
    schema.GetTypeAndShapeInferenceFunction()(context);
  } catch (const std::exception&) {
    // The operator is left to fail when it runs, which it may never do.
    has_shapes = false;
  }
  try {
    if (checks_types) schema.CheckInputOutputType(context);
  } catch (const std::exception& error) {
    Misfit("its inputs have the wrong types: ", error.what());
  }
  for (size_t i = 0; i < std::min(call.outputs.size(), context.getNumOutputs());
       ++i) {
    const pb::TypeProto::Tensor& inferred =
        context.getOutputType(i)->tensor_type();
    Operand& output = call.outputs[i];
    if (output.type == ElementType::kUndefined)
      output.type = static_cast<ElementType>(inferred.elem_type());
    if (has_shapes)
      AddInferredShape(ShapeOf(inferred, context.symbols()), output);
  }
}

}  // namespace

void InferOutputs(const pb::OpSchema* schema, const AttributeProtos& attributes,
                  NodeCall& call) {
  // A handler that gives the type has given all that can be known.
  const bool is_open = std::ranges::count(call.outputs, ElementType::kUndefined,
                                          &Operand::type) > 0;
  if (!call.inferred_as.empty()) {
    Infer(*pb::OpSchemaRegistry::Schema(call.inferred_as), attributes,
          call.inferred_from, false, call);
  } else if (schema != nullptr && is_open) {
    Infer(*schema, attributes, call.inputs, true, call);
  }
  for (Operand& output : call.outputs) {
    if (output.type == ElementType::kUndefined)
      output.type = call.optional(0).type;
  }
}

pb::FunctionProto FunctionFor(const pb::OpSchema& schema, int opset,
                              const AttributeProtos& attributes,
                              const NodeCall& call) {
  // An operator may be older than its function, which names its own opset.
  for (const int version : {opset, Opsets::NewestKnown()}) {
    if (const pb::FunctionProto* function = schema.GetFunction(version))
      return *function;
  }
  pb::FunctionProto function;
  if (!schema.HasContextDependentFunction() ||
      !schema.BuildContextDependentFunction(
          Context(attributes, call.inputs, call), function, opset))
    Unsupported("ONNX defines no function for this form of it");
  return function;
}

Operand Described(const pb::TypeProto& type) {
  if (type.has_optional_type())
    return Described(type.optional_type().elem_type());
  const bool is_sequence = type.has_sequence_type();
  const pb::TypeProto& item =
      is_sequence ? type.sequence_type().elem_type() : type;
  if (!item.has_tensor_type())
    Unsupported(
        "Whittle has only tensors, their sequences and optionals of those");
  const pb::TypeProto::Tensor& tensor = item.tensor_type();
  Operand operand({}, static_cast<ElementType>(tensor.elem_type()));
  operand.is_sequence = is_sequence;
  const std::optional<Ints> shape = ShapeOf(tensor, {});
  if (!is_sequence) operand.shape = shape;
  if (is_sequence && shape) operand.item_rank = static_cast<int>(shape->size());
  return operand;
}

}  // namespace whittle::compiler::onnx
