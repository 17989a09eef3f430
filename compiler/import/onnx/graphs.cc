#include "compiler/import/onnx/graphs.h"

#include <algorithm>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "compiler/import/onnx/operators/handlers.h"
#include "compiler/import/onnx/schemas.h"

namespace whittle::compiler::onnx {
namespace {

using Nodes = google::protobuf::RepeatedPtrField<pb::NodeProto>;

template <typename T>
using ByName = std::unordered_map<std::string_view, T>;

// The names of one graph or function.
struct Scope {
  const Scope* outer = nullptr;
  const Opsets* opsets = nullptr;
  const AttributeProtos* bound =
      nullptr;  // The attributes of a function's call.
  int depth = 0;
  ByName<Operand> values;
  ByName<const pb::TensorProto*>
      initializers;  // Each is read when it is first used.
  ByName<int> claimed_ranks;
};

Scope Within(const Scope& outer) {
  if (outer.depth >= 2 * kMaxNesting)
    Unsupported("its subgraphs and functions are nested too deeply");
  return {&outer, outer.opsets, outer.bound, outer.depth + 1};
}

// Those of its subgraphs too.
void AddNamesRead(const pb::NodeProto& node,
                  std::vector<std::string_view>& names) {
  names.insert(names.end(), node.input().begin(), node.input().end());
  for (const pb::AttributeProto& attribute : node.attribute()) {
    if (!attribute.has_g()) continue;
    std::vector<std::string_view> inner;
    std::unordered_set<std::string_view> own;
    for (const pb::ValueInfoProto& input : attribute.g().input())
      own.insert(input.name());
    for (const pb::TensorProto& tensor : attribute.g().initializer())
      own.insert(tensor.name());
    for (const pb::ValueInfoProto& output : attribute.g().output())
      inner.push_back(output.name());
    for (const pb::NodeProto& inner_node : attribute.g().node()) {
      AddNamesRead(inner_node, inner);
      own.insert(inner_node.output().begin(), inner_node.output().end());
    }
    std::ranges::copy_if(
        inner, std::back_inserter(names),
        [&](std::string_view name) { return !own.contains(name); });
  }
}

// ONNX asks for each node to follow those that it reads from, but ONNX Runtime
// does not, and so some tools do not bother.
std::vector<const pb::NodeProto*> InOrder(const Nodes& nodes) {
  ByName<int> producers;
  for (int i = 0; i < nodes.size(); ++i) {
    for (const std::string& name : nodes[i].output()) {
      if (!name.empty() && !producers.emplace(name, i).second)
        Damaged("two nodes give \"", name, "\"");
    }
  }
  std::vector<const pb::NodeProto*> order;
  std::vector<bool> is_seen(nodes.size());
  // The flag says whether a node's producers are done.
  std::vector<std::pair<int, bool>> pending;
  for (int i = nodes.size() - 1; i >= 0; --i) pending.emplace_back(i, false);
  while (!pending.empty()) {
    const auto [index, is_ready] = pending.back();
    pending.pop_back();
    if (is_ready) order.push_back(&nodes[index]);
    if (is_seen[index]) continue;
    is_seen[index] = true;
    pending.emplace_back(index, true);
    std::vector<std::string_view> names;
    AddNamesRead(nodes[index], names);
    for (const std::string_view name : names) {
      if (const auto found = producers.find(name); found != producers.end())
        pending.emplace_back(found->second, false);
    }
  }
  return order;
}

AttributeProtos AttributesOf(const pb::NodeProto& node, const Scope& scope) {
  AttributeProtos attributes;
  for (const pb::AttributeProto& attribute : node.attribute()) {
    if (attribute.ref_attr_name().empty()) {
      attributes[attribute.name()] = &attribute;
    } else if (scope.bound != nullptr &&
               scope.bound->contains(attribute.ref_attr_name())) {
      attributes[attribute.name()] = scope.bound->at(attribute.ref_attr_name());
    }
  }
  return attributes;
}

AttributeProtos WithDefaults(AttributeProtos attributes,
                             const pb::OpSchema* schema) {
  if (schema == nullptr) return attributes;
  for (const auto& [name, declared] : schema->attributes()) {
    if (declared.required && !attributes.contains(name))
      Damaged("the attribute ", name, " is missing");
    if (declared.default_value.has_type())
      attributes.emplace(name, &declared.default_value);
  }
  return attributes;
}

class GraphEmitter {
 public:
  // ONNX's functions add nodes, and a loop's body may be emitted again.
  GraphEmitter(const Model& model, const Census& census, Weights& weights,
               Emitter& emitter)
      : model_(model),
        weights_(weights),
        emitter_(emitter),
        nodes_left_(std::min(2 * kMaxNodes, 10'000 + 200 * census.nodes)) {}

  Operands EmitGraph(const pb::GraphProto& graph, const Scope& outer,
                     const Operands& arguments) {
    Scope scope = Within(outer);
    for (const pb::TensorProto& tensor : graph.initializer())
      scope.initializers[tensor.name()] = &tensor;
    for (const pb::SparseTensorProto& tensor : graph.sparse_initializer())
      scope.values[tensor.values().name()] = weights_.Read(tensor);
    for (const pb::ValueInfoProto& value : graph.value_info()) {
      const pb::TypeProto::Tensor& tensor = value.type().tensor_type();
      if (tensor.has_shape())
        scope.claimed_ranks[value.name()] = tensor.shape().dim_size();
    }
    const std::vector<const pb::ValueInfoProto*> inputs = InputsOf(graph);
    if (inputs.size() != arguments.size())
      Damaged("its graph has ", inputs.size(), " inputs, and is given ",
              arguments.size());
    for (size_t i = 0; i < inputs.size(); ++i)
      scope.values[inputs[i]->name()] = arguments[i];
    EmitNodes(graph.node(), scope);
    Operands outputs;
    for (const pb::ValueInfoProto& output : graph.output()) {
      outputs.push_back(Find(output.name(), scope));
      if (!outputs.back()) Damaged("an output of a graph is missing");
    }
    return outputs;
  }

 private:
  Operand Find(std::string_view name, const Scope& start) {
    if (name.empty()) return {};
    for (const Scope* scope = &start; scope != nullptr; scope = scope->outer) {
      if (const auto found = scope->values.find(name);
          found != scope->values.end())
        return found->second;
      if (const auto found = scope->initializers.find(name);
          found != scope->initializers.end())
        return weights_.Read(*found->second);
    }
    Damaged("nothing gives \"", name, "\" before it is used");
  }

  void EmitNodes(const Nodes& nodes, Scope& scope) {
    for (const pb::NodeProto* node : InOrder(nodes)) {
      if (--nodes_left_ < 0)
        Unsupported("its loops and functions expand to too many nodes");
      try {
        EmitNode(*node, scope);
      } catch (const Refusal& refusal) {
        // The nodes of ONNX's own functions have no names, and mean nothing to
        // a user.
        if (refusal.names_node()) throw;
        const std::string& name =
            !node->name().empty() || node->output().empty() ? node->name()
                                                            : node->output(0);
        throw Refusal(refusal.cause(),
                      absl::StrCat("the ", TypeOf(*node), " node \"", name,
                                   "\": ", refusal.what()),
                      /*names_node=*/!node->name().empty());
      }
    }
  }

  void EmitNode(const pb::NodeProto& node, Scope& scope) {
    NodeCall& call = calls_.emplace_back(emitter_);
    call.type = TypeOf(node);
    for (const std::string& name : node.input())
      call.inputs.push_back(Find(name, scope));
    for (const std::string& name : node.output())
      call.wanted.push_back(!name.empty());
    if (call.wanted.empty()) return;
    const AttributeProtos attributes = AttributesOf(node, scope);
    if (const pb::FunctionProto* function = model_.FunctionOf(node)) {
      call.outputs = EmitFunction(*function, attributes, call, scope);
    } else {
      EmitOperator(scope.opsets->SchemaOf(node), attributes, call, scope);
    }
    for (int i = 0; i < node.output_size(); ++i) {
      if (!call.Wants(i)) continue;
      if (i >= std::ssize(call.outputs) || !call.outputs[i])
        Damaged("it has no output ", i);
      Operand& output = scope.values[node.output(i)] =
          std::move(call.outputs[i]);
      const auto claimed = scope.claimed_ranks.find(node.output(i));
      if (!output.shape && claimed != scope.claimed_ranks.end())
        output.claimed_rank = claimed->second;
    }
    call.outputs = {};
  }

  void EmitOperator(const pb::OpSchema* schema, const AttributeProtos& given,
                    NodeCall& call, const Scope& scope) {
    const AttributeProtos attributes = WithDefaults(given, schema);
    call.version =
        schema != nullptr ? schema->since_version() : scope.opsets->standard();
    for (const auto& [name, attribute] : attributes)
      call.attributes.emplace(name, Converted(*attribute, scope));
    const int first_new_var = emitter_.block()->graph().var_count();
    RunWithRanks(call);
    if (call.outputs.empty()) {
      if (schema == nullptr) Unsupported("Whittle lacks this operator");
      const int opset =
          std::min(scope.opsets->standard(), Opsets::NewestKnown());
      call.outputs = EmitFunction(functions_.emplace_back(FunctionFor(
                                      *schema, opset, attributes, call)),
                                  attributes, call, scope);
      return;
    }
    InferOutputs(schema, attributes, call);
    for (int i = 0; i < std::ssize(call.outputs); ++i) {
      Operand& output = call.outputs[i];
      if (!output || !call.Wants(i)) continue;
      output = Measured(std::move(output));
      if (output.var()->id() < first_new_var) continue;
      DeclareType(output);
      output.producer = &call;
      output.output_index = i;
    }
  }

  // If the handler needs a rank that only the file knows, it runs again with
  // that.
  void RunWithRanks(NodeCall& call) {
    const auto has_claim = [](const Operand& input) {
      return !input.shape && input.claimed_rank;
    };
    const graph::Node* const last = emitter_.block()->last();
    try {
      return RunHandler(call);
    } catch (const Refusal& refusal) {
      if (refusal.cause() != Refusal::Cause::kUnsupported ||
          std::ranges::none_of(call.inputs, has_claim))
        throw;
    }
    while (emitter_.block()->last() != last) emitter_.block()->last()->Erase();
    call.outputs.clear();
    for (Operand& input : call.inputs) {
      if (!has_claim(input)) continue;
      emitter_.Require(
          Equal(RankOf(input), *input.claimed_rank),
          "a tensor does not have the rank that the ONNX file gives it");
      input.shape = UnknownSizes(*input.claimed_rank);
      input = Measured(input);
    }
    RunHandler(call);
  }

  Operands EmitFunction(const pb::FunctionProto& function,
                        AttributeProtos attributes, const NodeCall& call,
                        const Scope& caller) {
    for (const pb::AttributeProto& fallback : function.attribute_proto())
      attributes.emplace(fallback.name(), &fallback);
    const Opsets opsets(function.opset_import(), caller.opsets);
    Scope scope = Within(caller);
    scope.opsets = &opsets;
    scope.bound = &attributes;
    for (int i = 0; i < function.input_size(); ++i)
      scope.values[function.input(i)] = call.optional(i);
    EmitNodes(function.node(), scope);
    Operands outputs;
    for (int i = 0; i < function.output_size(); ++i)
      outputs.push_back(call.Wants(i) ? Find(function.output(i), scope)
                                      : Operand());
    return outputs;
  }

  Attribute Converted(const pb::AttributeProto& proto, const Scope& scope) {
    Attribute attribute = {
        .integers = {proto.ints().begin(), proto.ints().end()},
        .reals = {proto.floats().begin(), proto.floats().end()},
        .strings = {proto.strings().begin(), proto.strings().end()}};
    // Some writers leave out a value that is zero.
    if (proto.has_i() || proto.type() == pb::AttributeProto::INT)
      attribute.integers = {proto.i()};
    if (proto.has_f() || proto.type() == pb::AttributeProto::FLOAT)
      attribute.reals = {proto.f()};
    if (proto.has_s() || proto.type() == pb::AttributeProto::STRING)
      attribute.strings = {proto.s()};
    if (proto.has_t()) attribute.tensor = weights_.Read(proto.t());
    if (proto.has_sparse_tensor())
      attribute.tensor = weights_.Read(proto.sparse_tensor());
    if (proto.has_tp()) attribute.tensor = Described(proto.tp());
    if (proto.has_g()) {
      attribute.graph = [this, &proto, &scope](const Operands& arguments) {
        return EmitGraph(proto.g(), scope, arguments);
      };
    }
    return attribute;
  }

  const Model& model_;
  Weights& weights_;
  Emitter& emitter_;
  int64_t nodes_left_;
  // Operands point to the calls, and Weights to the functions' tensors.
  std::deque<NodeCall> calls_;
  std::deque<pb::FunctionProto> functions_;
};

}  // namespace

std::vector<const pb::ValueInfoProto*> InputsOf(const pb::GraphProto& graph) {
  std::unordered_set<std::string_view> initialized;
  for (const pb::TensorProto& tensor : graph.initializer())
    initialized.insert(tensor.name());
  for (const pb::SparseTensorProto& tensor : graph.sparse_initializer())
    initialized.insert(tensor.values().name());
  std::vector<const pb::ValueInfoProto*> inputs;
  for (const pb::ValueInfoProto& input : graph.input()) {
    if (!initialized.contains(input.name())) inputs.push_back(&input);
  }
  return inputs;
}

Operands EmitModel(const Model& model, const Census& census,
                   const Operands& inputs, Weights& weights, Emitter& emitter) {
  const Opsets opsets = model.opsets();
  return GraphEmitter(model, census, weights, emitter)
      .EmitGraph(model.graph(), {.opsets = &opsets}, inputs);
}

}  // namespace whittle::compiler::onnx
