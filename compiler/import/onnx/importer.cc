#include "compiler/import/onnx/importer.h"

#include <exception>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "compiler/graph/builder.h"
#include "compiler/import/onnx/graphs.h"
#include "compiler/import/onnx/schemas.h"

namespace whittle::compiler::onnx {
namespace {

// Such as "float32[batch, 3]".
std::string Spelled(const pb::TypeProto& type) {
  if (type.has_optional_type())
    return absl::StrCat("optional ", Spelled(type.optional_type().elem_type()));
  if (type.has_sequence_type())
    return absl::StrCat("sequence of ",
                        Spelled(type.sequence_type().elem_type()));
  if (!type.has_tensor_type()) return type.has_map_type() ? "map" : "unknown";
  const pb::TypeProto::Tensor& tensor = type.tensor_type();
  std::string name = NameOf(static_cast<ElementType>(tensor.elem_type()));
  if (!tensor.has_shape()) return name;
  const auto append = [](std::string* out,
                         const pb::TensorShapeProto::Dimension& size) {
    *out += size.has_dim_value()       ? absl::StrCat(size.dim_value())
            : size.dim_param().empty() ? "?"
                                       : size.dim_param();
  };
  return absl::StrCat(name, "[",
                      absl::StrJoin(tensor.shape().dim(), ", ", append), "]");
}

std::string TorchScriptType(const Operand& operand, bool is_optional) {
  const std::string type = operand.is_sequence ? "List[Tensor]" : "Tensor";
  return is_optional ? absl::StrCat("Optional[", type, "]") : type;
}

void CheckCanBePassed(const Operand& operand, const std::string& name) {
  if (HasOwnDType(operand.type)) return;
  Unsupported(
      "\"", name, "\" is ", NameOf(operand.type),
      ", which Whittle lacks; export the model with another type for it");
}

// As ONNX Runtime does, this checks the dtype, the rank and the fixed sizes,
// but not that sizes of one name are equal.
void CheckTensor(const Operand& input, const pb::ValueInfoProto& info) {
  Emitter& e = input.emitter();
  const std::string message =
      absl::StrCat(info.name(), " must be ", Spelled(info.type()),
                   ", as the ONNX file says");
  const Int dtype(e, graph::Builder(e.block())
                         .Add(graph::NodeKind::kDType, {input.var()})
                         ->output());
  e.Require(Equal(dtype, static_cast<int>(input.dtype())), message);
  if (!input.shape) return;
  if (NumbersOf(*input.shape))
    return e.Require(
        e.ConditionOf(input.Call("aten::size")
                          .Call("aten::eq.int_list", {*input.shape})
                          .var()),
        message);
  e.Require(Equal(RankOf({input, input.type}), input.rank()), message);
  for (int dim = 0; dim < input.rank(); ++dim) {
    const Int& size = (*input.shape)[dim];
    if (size.number()) e.Require(Equal(input.Term::Size(dim), size), message);
  }
}

Operand AddParameter(const pb::ValueInfoProto& info, graph::Method& forward,
                     Emitter& emitter) {
  Operand input = Described(info.type());
  CheckCanBePassed(input, info.name());
  const bool is_optional = info.type().has_optional_type();
  static_cast<Term&>(input) = {
      emitter,
      forward.AddParameter({info.name(), TorchScriptType(input, is_optional)})};
  if (is_optional) input.shape.reset();
  if (!is_optional && !input.is_sequence) CheckTensor(input, info);
  return Measured(input);
}

void Return(const Operands& outputs, const pb::GraphProto& graph,
            graph::Method& forward) {
  if (outputs.empty()) Damaged("its graph has no outputs");
  std::vector<graph::Var*> results;
  std::vector<std::string> types;
  for (int i = 0; i < std::ssize(outputs); ++i) {
    const Operand& output = outputs[i];
    CheckCanBePassed(output, graph.output(i).name());
    // A caller may write to what it gets.
    results.push_back(output.constant() != nullptr
                          ? output.emitter().Keep("aten::clone", {output}).var()
                          : output.var());
    types.push_back(
        TorchScriptType(output, graph.output(i).type().has_optional_type()));
  }
  graph::Block* const body = forward.graph.body();
  body->AddResult(results.size() == 1 ? results[0]
                                      : graph::Builder(body).Tuple(results));
  forward.return_type =
      results.size() == 1
          ? types[0]
          : absl::StrCat("Tuple[", absl::StrJoin(types, ", "), "]");
}

Imported ImportOrThrow(const model::ModelFile& file) {
  const Model model(file);
  const Census census = model.Check();
  if (!census.missing_operators.empty()) {
    Unsupported("it needs ONNX operators that Whittle lacks: ",
                absl::StrJoin(census.missing_operators, ", "),
                "; export the model without them");
  }
  constexpr std::string_view kClassName = "__torch__.Onnx";
  Imported imported = {graph::Module(kClassName)};
  graph::Method& forward = imported.module.AddMethod("forward");
  Emitter emitter(forward.graph.body());
  emitter.CountWeights(file.size());
  Operands inputs;
  for (const pb::ValueInfoProto* input : InputsOf(model.graph()))
    inputs.push_back(AddParameter(*input, forward, emitter));
  Weights weights(file, emitter);
  Return(EmitModel(model, census, inputs, weights, emitter), model.graph(),
         forward);
  RemoveUnusedNodes(*forward.graph.body());
  forward.graph.ReleaseUnusedConstants();
  return imported;
}

// Turns the exceptions of ONNX's library, and the importer's, into errors.
template <typename Work>
auto Caught(const Work& work) -> absl::StatusOr<decltype(work())> {
  const auto damaged = [](const std::exception& error) {
    return absl::InvalidArgumentError(
        absl::StrCat("it is not a valid ONNX model: ", error.what()));
  };
  try {
    return work();
  } catch (const Refusal& refusal) {
    return refusal.cause() == Refusal::Cause::kUnsupported
               ? absl::UnimplementedError(refusal.what())
               : damaged(refusal);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return damaged(error);
  }
}

absl::StatusOr<Imported> Import(const model::ModelFile& file) {
  return Caught([&] { return ImportOrThrow(file); });
}

Survey SurveyModel(const model::ModelFile& file) {
  return Caught([&] {
           const Model model(file);
           Census census = model.Check();
           const auto append = [](std::string* out,
                                  const pb::ValueInfoProto* input) {
             *out += input->name();
           };
           return Survey{
               .methods = {absl::StrCat(
                   "forward(",
                   absl::StrJoin(InputsOf(model.graph()), ", ", append), ")")},
               .operator_uses = std::move(census.operator_uses),
               .missing_operators = std::move(census.missing_operators)};
         })
      .value_or(Survey());
}

std::string DescribeInterface(const model::ModelFile& file) {
  const auto line = [](const pb::ValueInfoProto& value) {
    return absl::StrCat("  ", value.name(), ": ", Spelled(value.type()), "\n");
  };
  return Caught([&] {
           const Model model(file);
           std::string text = absl::StrCat("Opset: ", model.opsets().standard(),
                                           "\nInputs:\n");
           for (const pb::ValueInfoProto* input : InputsOf(model.graph()))
             text += line(*input);
           text += "Outputs:\n";
           for (const pb::ValueInfoProto& output : model.graph().output())
             text += line(output);
           return text;
         })
      .value_or("");
}

}  // namespace

const Importer kImporter = {.format = "ONNX model",
                            .recognizes = Model::Recognizes,
                            .import = Import,
                            .survey = SurveyModel,
                            .describe = DescribeInterface};

}  // namespace whittle::compiler::onnx
