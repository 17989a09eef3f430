// An ONNX file's messages, and what its operators' names stand for.

#ifndef WHITTLE_COMPILER_IMPORT_ONNX_MODEL_H_
#define WHITTLE_COMPILER_IMPORT_ONNX_MODEL_H_

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>

#include "model/file.h"
#include "onnx/defs/schema.h"
#include "onnx/onnx_pb.h"

namespace whittle::compiler::onnx {

namespace pb = ::onnx;

// Of subgraphs and functions inside each other.
inline constexpr int kMaxNesting = 32;
// With each call of a function counted as that function's nodes.
inline constexpr int64_t kMaxNodes = 500'000;

// The version of each domain. ONNX's own is "".
class Opsets {
 public:
  explicit Opsets(
      const google::protobuf::RepeatedPtrField<pb::OperatorSetIdProto>& imports,
      const Opsets* outer = nullptr);

  int standard() const { return standard_; }
  // Whether ONNX's library is older than the file.
  bool is_newer_than_known() const { return standard_ > NewestKnown(); }
  static int NewestKnown();

  // Null if the operator is not one of ONNX's own at this version.
  const pb::OpSchema* SchemaOf(const pb::NodeProto& node) const;

 private:
  int standard_ = 0;
};

// Such as "Conv", or "com.microsoft.Gelu".
std::string TypeOf(const pb::NodeProto& node);

// What a walk over all the nodes found.
struct Census {
  std::map<std::string, int> operator_uses;
  std::set<std::string> missing_operators;
  int64_t nodes = 0;  // As for kMaxNodes.
};

class Model {
 public:
  static bool Recognizes(const model::ModelFile& file);
  explicit Model(const model::ModelFile& file);

  const pb::GraphProto& graph() const { return proto_.graph(); }
  Opsets opsets() const { return Opsets(proto_.opset_import()); }
  // The model's own function that the node calls, or null.
  const pb::FunctionProto* FunctionOf(const pb::NodeProto& node) const;

  // Checks each node against its schema, and the whole against the limits.
  Census Check() const;

 private:
  pb::ModelProto proto_;
  // By domain, name and overload.
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>,
           const pb::FunctionProto*>
      functions_;
};

}  // namespace whittle::compiler::onnx

#endif  // WHITTLE_COMPILER_IMPORT_ONNX_MODEL_H_
