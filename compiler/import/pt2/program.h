// The JSON records of a torch.export archive, as plain data. The format's
// reference is torch/_export/serde/schema.py.

#ifndef WHITTLE_COMPILER_IMPORT_PT2_PROGRAM_H_
#define WHITTLE_COMPILER_IMPORT_PT2_PROGRAM_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/core/value.h"

namespace whittle::compiler::pt2 {

struct Graph;

// An input or an output of a node or a graph.
struct Argument {
  enum class Form { kConstant, kNamed, kList, kGraph, kOperator };

  Form form = Form::kConstant;
  // As TorchScript writes it, such as "Tensor" or "List[int]".
  std::string type;
  core::Value constant;  // Enumerations have the numbers that operators take.
  std::string name;      // Of an operator, as in Node::target.
  std::vector<Argument> items;
  std::shared_ptr<const Graph> graph;
};

// A number, or else a sympy expression over the dynamic sizes.
struct Size {
  int64_t number = 0;
  std::string expression;
  int64_t example = 0;  // What it was while tracing, or 0 if that is unknown.
};

struct TensorMeta {
  DType dtype{};
  std::vector<Size> sizes;
  std::vector<Size> strides;
  Size offset;
};

struct Node {
  std::string target;  // Such as "torch.ops.aten.add.Tensor".
  std::vector<Argument> inputs;
  // From the operator's schema. Where there is none, as for a higher-order
  // operator, the names of positional inputs are empty.
  std::vector<std::string> input_names;
  std::vector<Argument> outputs;
};

struct Graph {
  std::vector<Argument> inputs;
  std::vector<Node> nodes;
  std::vector<Argument> outputs;
  std::map<std::string, TensorMeta> tensors;  // By name.

  // Null unless it is a tensor of a kind that Whittle has.
  const TensorMeta* MetaOf(const Argument& argument) const;
};

// What a graph input stands for.
struct InputSpec {
  // The path of a parameter, a buffer or a constant. Empty for a user's input.
  std::string weight;
  std::optional<TensorMeta> tensor;
  Size integer;  // For a dynamic int.
  // A token only keeps operators with side effects in their order.
  bool is_token = false;

  bool is_users() const { return weight.empty() && !is_token; }
};

// What a graph output is for. If nothing is set, it is returned.
struct OutputSpec {
  std::string written_weight;  // Its path.
  std::string written_input;   // Its name in the graph.
  bool is_token = false;
};

// How flat inputs or outputs nest.
struct Tree {
  enum class Form { kLeaf, kTuple, kList, kDict };

  Form form = Form::kLeaf;
  std::vector<Tree> children;
  // A dict's keys, or the field names of a named tuple.
  std::vector<core::Value> keys;
};

struct Range {
  std::optional<int64_t> min;
  std::optional<int64_t> max;
};

struct Program {
  Graph graph;
  std::vector<InputSpec> inputs;    // One for each of the graph's.
  std::vector<OutputSpec> outputs;  // Likewise.
  // The positional arguments of forward, then those given by keyword.
  std::vector<Tree> parameters;
  std::vector<std::string> parameter_names;
  Tree result;
  std::map<std::string, Range> ranges;  // By Python expression, such as "s3".
  // Python conditions on the inputs, which tracing took for granted.
  std::vector<std::string> guards;
  bool is_decomposed = false;  // By run_decompositions().
  std::string torch_version;
};

struct StoredTensor {
  std::string record;
  TensorMeta meta;
  bool is_pickled = false;  // As a tensor subclass is. It has no `meta`.
};
using StoredTensors = std::map<std::string, StoredTensor>;  // By path.

absl::StatusOr<Program> ParseProgram(std::string_view json);
absl::StatusOr<StoredTensors> ParseStoredTensors(std::string_view json);

// What the records ask for, whether or not Whittle has it.
struct Inventory {
  std::optional<std::vector<std::string>> parameters;  // Of forward.
  std::map<std::string, int> targets;  // With the number of their nodes.
  // Each cause for which the two functions above would refuse a record.
  std::set<std::string> obstacles;
};

// Takes either kind of record, and passes over what is malformed.
void AddToInventory(std::string_view json, Inventory& inventory);

// Ends the error for what a later PyTorch may have added.
inline constexpr char kUseKnownRelease[] =
    "; export it with PyTorch 2.9 to 2.16, or update Whittle";

// The error for a file that contradicts itself.
absl::Status Damaged(std::string_view cause);

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_PROGRAM_H_
