#include "compiler/import/onnx/model.h"

#include <algorithm>
#include <climits>

#include "compiler/import/onnx/operators/handlers.h"
#include "compiler/import/onnx/support/refusal.h"
#include "onnx/checker.h"

namespace whittle::compiler::onnx {
namespace {

constexpr int kOldestOpset = 7;

bool IsStandard(std::string_view domain) {
  return domain.empty() || domain == "ai.onnx";
}

using Nodes = google::protobuf::RepeatedPtrField<pb::NodeProto>;

class Checker {
 public:
  explicit Checker(const Model& model) : model_(model) {}

  Census Run() {
    census_.nodes = Visit(model_.graph().node(), model_.opsets(), 0);
    return census_;
  }

 private:
  // Gives the number of nodes.
  int64_t Visit(const Nodes& nodes, const Opsets& opsets, int depth) {
    if (depth > kMaxNesting)
      Unsupported("its subgraphs and functions are nested more than ",
                  kMaxNesting, " deep, or call themselves");
    int64_t count = 0;
    for (const pb::NodeProto& node : nodes) {
      ++count;
      for (const pb::AttributeProto& attribute : node.attribute()) {
        if (attribute.has_g())
          count += Visit(attribute.g().node(), opsets, depth + 1);
      }
      if (const pb::FunctionProto* function = model_.FunctionOf(node)) {
        if (!function_sizes_.contains(function)) {
          const int64_t size =
              Visit(function->node(), Opsets(function->opset_import(), &opsets),
                    depth + 1);
          function_sizes_[function] = size;
        }
        count += function_sizes_[function];
      } else {
        CheckOperator(node, opsets);
      }
      if (count > kMaxNodes)
        Unsupported("it has more than ", kMaxNodes, " nodes; split the model");
    }
    return count;
  }

  void CheckOperator(const pb::NodeProto& node, const Opsets& opsets) {
    const std::string type = TypeOf(node);
    const pb::OpSchema* const schema = opsets.SchemaOf(node);
    ++census_.operator_uses[type];
    if (IsStandard(node.domain()) && opsets.standard() < kOldestOpset) {
      if (opsets.standard() <= 0)
        Damaged("it names no version of ONNX's operators");
      // An operator that did not change before that opset is the same.
      if (schema != pb::OpSchemaRegistry::Schema(type, kOldestOpset))
        Unsupported("it has the ", type, " of opset ", opsets.standard(),
                    ", and Whittle reads opset ", kOldestOpset,
                    " and later; convert it with onnx.version_converter");
    }
    if (!HasHandler(type) &&
        (schema == nullptr ||
         !(schema->HasFunction() || schema->HasContextDependentFunction()))) {
      census_.missing_operators.insert(type);
      return;
    }
    if (schema == nullptr) {
      // ONNX Runtime wrote these before ONNX had them.
      if (IsStandard(node.domain()) && !type.ends_with("LayerNormalization"))
        Damaged("opset ", opsets.standard(), " has no operator ", type);
      return;
    }
    try {
      if (!schema->deprecated()) schema->Verify(node);
    } catch (const pb::checker::ValidationError& error) {
      if (!opsets.is_newer_than_known())
        Damaged("a node of ", type, " is not valid: ", error.what());
      Unsupported("it has opset ", opsets.standard(), ", whose ", type,
                  " differs from that of opset ", Opsets::NewestKnown(),
                  ", the newest that Whittle knows; export it with that one (",
                  error.what(), ")");
    }
  }

  const Model& model_;
  Census census_;
  std::map<const pb::FunctionProto*, int64_t> function_sizes_;
};

}  // namespace

Opsets::Opsets(
    const google::protobuf::RepeatedPtrField<pb::OperatorSetIdProto>& imports,
    const Opsets* outer)
    : standard_(outer != nullptr ? outer->standard_ : 0) {
  for (const pb::OperatorSetIdProto& import : imports) {
    if (IsStandard(import.domain()))
      standard_ =
          static_cast<int>(std::clamp<int64_t>(import.version(), 0, INT_MAX));
  }
}

int Opsets::NewestKnown() {
  return pb::OpSchemaRegistry::DomainToVersionRange::Instance()
      .Map()
      .at("")
      .second;
}

const pb::OpSchema* Opsets::SchemaOf(const pb::NodeProto& node) const {
  return IsStandard(node.domain())
             ? pb::OpSchemaRegistry::Schema(node.op_type(), standard_)
             : nullptr;
}

std::string TypeOf(const pb::NodeProto& node) {
  return IsStandard(node.domain())
             ? node.op_type()
             : absl::StrCat(node.domain(), ".", node.op_type());
}

// The format has no magic number. Writers put the fields in order, so a file
// starts with a small ir_version, and another field of ModelProto follows.
bool Model::Recognizes(const model::ModelFile& file) {
  const std::string_view bytes = file.bytes();
  constexpr char kIrVersionTag = 0x08;
  constexpr std::string_view kNextTags = "\x12\x1a\x22\x28\x32\x3a\x42";
  return bytes.size() > 2 && bytes[0] == kIrVersionTag && bytes[1] > 0 &&
         bytes[1] < 64 && kNextTags.find(bytes[2]) != std::string_view::npos;
}

Model::Model(const model::ModelFile& file) {
  const std::string_view bytes = file.bytes();
  if (bytes.size() > INT_MAX)
    Unsupported(
        "an ONNX file can have at most 2 GiB; save its weights as external "
        "data");
  if (!proto_.ParseFromString(bytes) || !proto_.has_graph())
    Damaged("its messages are cut short, malformed or nested too deeply");
  file.ReleasePages();
  for (const pb::FunctionProto& function : proto_.functions())
    functions_[{function.domain(), function.name(), function.overload()}] =
        &function;
}

const pb::FunctionProto* Model::FunctionOf(const pb::NodeProto& node) const {
  const auto found =
      functions_.find({node.domain(), node.op_type(), node.overload()});
  return found != functions_.end() ? found->second : nullptr;
}

Census Model::Check() const { return Checker(*this).Run(); }

}  // namespace whittle::compiler::onnx
