#include "compiler/graph/parse.h"

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "catalog/catalog.h"
#include "compiler/graph/builder.h"
#include "compiler/graph/line_reader.h"
#include "compiler/graph/print.h"

namespace whittle::graph {
namespace {

struct Definition {
  std::string name;
  std::optional<Type> type;
};

class Parser {
 public:
  explicit Parser(std::string_view text) : lines_(absl::StrSplit(text, '\n')) {}

  size_t line_number() const { return last_read_ + 1; }

  void Parse(Module& module) {
    while (NextIndent() >= 0) {
      const int indent = NextIndent();
      LineReader line = NextLine();
      if (line.Take("attribute")) {
        const std::string name = line.Word();
        line.Expect("=");
        module.AddAttribute(name, line.Constant());
        line.ExpectEnd();
      } else {
        line.Expect("method");
        ParseMethod(line, module.AddMethod(line.Word()), indent);
      }
    }
  }

 private:
  // That of the next line that is not blank, or -1 at the end.
  int NextIndent() {
    for (; next_ < lines_.size(); ++next_) {
      const size_t indent = lines_[next_].find_first_not_of(' ');
      if (indent != std::string_view::npos) return static_cast<int>(indent);
    }
    return -1;
  }

  LineReader NextLine() { return LineReader(lines_[last_read_ = next_++]); }

  void ParseMethod(LineReader& line, Method& method, int indent) {
    vars_.clear();
    line.Expect("(");
    line.Expect("%");
    vars_[line.Word()] = method.self();
    line.Expect("self");
    while (line.Take(",")) {
      line.Expect("%");
      const std::string var = line.Word();
      Parameter parameter = {.name = line.Sees(":") ? var : line.Word()};
      line.Expect(":");
      parameter.type = line.TypeName();
      if (line.Take("=")) parameter.default_value = line.Constant();
      Bind({var}, method.AddParameter(std::move(parameter)));
    }
    line.Expect(")");
    line.Expect("->");
    method.return_type = line.TypeName();
    line.ExpectEnd();
    ParseBlock(*method.graph.body(), indent, "return", 1);
  }

  void ParseBlock(Block& block, int outer_indent, std::string_view ending,
                  size_t result_count) {
    std::vector<Var*> results;
    while (results.empty() && NextIndent() > outer_indent) {
      const int indent = NextIndent();
      LineReader line = NextLine();
      if (!line.Take(absl::StrCat(ending, " "))) {
        ParseNode(line, block, indent);
        continue;
      }
      do {
        results.push_back(Operand(line, block));
      } while (line.Take(","));
      line.ExpectEnd();
    }
    if (block.EndsRun())
      results.resize(result_count, block.graph().Constant({}));
    if (results.size() != result_count)
      throw SyntaxError(absl::StrCat("the block must ", ending, " ",
                                     result_count, " values"));
    for (Var* result : results) block.AddResult(result);
  }

  Var* Operand(LineReader& line, Block& block) {
    if (!line.Take("%")) return block.graph().Constant(line.Constant());
    const std::string name = line.Word();
    const auto found = vars_.find(name);
    if (found == vars_.end())
      throw SyntaxError(absl::StrCat("nothing defines %", name));
    return found->second;
  }

  static std::vector<Definition> Definitions(LineReader& line) {
    std::vector<Definition> definitions;
    do {
      line.Expect("%");
      Definition& definition = definitions.emplace_back(line.Word());
      if (line.Take(":")) definition.type = line.ValueType();
    } while (line.Take(","));
    return definitions;
  }

  void Bind(const Definition& definition, Var* var) {
    if (!vars_.emplace(definition.name, var).second)
      throw SyntaxError(
          absl::StrCat("%", definition.name, " is defined twice"));
    if (!definition.type) return;
    Type type = var->type = *definition.type;
    if (var->producer() == nullptr ||
        type.kinds != OnlyKind(core::Kind::kTensor))
      return;
    // Inference has symbols of its own.
    for (Size& size : type.sizes) size = size.is_number() ? size : Size();
    var->declared_type = std::move(type);
  }

  void Bind(const std::vector<Definition>& definitions,
            const std::vector<Var*>& vars) {
    if (definitions.size() != vars.size())
      throw SyntaxError(absl::StrCat("expected ", vars.size(), " variables"));
    for (size_t i = 0; i < vars.size(); ++i) Bind(definitions[i], vars[i]);
  }

  void ParseNode(LineReader& line, Block& block, int indent) {
    std::vector<Definition> outputs;
    if (line.Sees("%")) {
      outputs = Definitions(line);
      line.Expect("=");
    }
    const std::string label = line.Word();
    const std::optional<NodeKind> kind = NodeKindNamed(label);
    Node details;
    if (kind && line.Take("[")) ReadDetails(line, *kind, details);
    std::vector<Var*> inputs;
    line.Expect("(");
    line.Items(")", [&] { inputs.push_back(Operand(line, block)); });

    Builder b(&block);
    const int count = static_cast<int>(outputs.size());
    Node* node = nullptr;
    if (!kind) {
      node = count == 0 && catalog::FindOperator(label) == nullptr
                 ? b.MissingOperator(label, inputs)
                 : b.TryOperator(label, inputs);
    } else if (kind == NodeKind::kIf) {
      if (inputs.size() == 1) node = b.If(inputs[0], count);
    } else if (kind == NodeKind::kLoop) {
      if (inputs.size() >= 2)
        node = b.Loop(inputs[0], inputs[1], {inputs.begin() + 2, inputs.end()});
    } else {
      node = b.Add(*kind, inputs, count);
      node->name = details.name;
      node->types = details.types;
      node->index = details.index;
      node->count = details.count;
    }
    if (node == nullptr)
      throw SyntaxError(absl::StrCat("there is no such call of ", label));
    ParseBlocks(line, *node, outputs, indent);
  }

  // What print.cc puts in brackets after a kind's name.
  static void ReadDetails(LineReader& line, NodeKind kind, Node& node) {
    if (kind == NodeKind::kCallMethod) {
      node.name = line.Word();
    } else if (kind == NodeKind::kGetAttribute ||
               kind == NodeKind::kSetAttribute ||
               kind == NodeKind::kTupleSlice) {
      node.index = line.Integer();
      if (line.Take(":")) node.count = line.Integer() - node.index;
    } else {
      return line.Items("]", [&] { node.types.push_back(line.TypeName()); });
    }
    line.Expect("]");
  }

  // The outputs are bound first, so that an error names their line. The
  // verifier finds a use of one inside the node's own blocks.
  void ParseBlocks(LineReader& line, const Node& node,
                   const std::vector<Definition>& outputs, int indent) {
    Bind(outputs, node.outputs());
    if (node.kind == NodeKind::kLoop) {
      line.Expect("with");
      Bind(Definitions(line), node.block()->parameters());
    }
    line.ExpectEnd();
    if (node.kind == NodeKind::kLoop)
      ParseBlock(*node.block(), indent, "yield", 1 + outputs.size());
    if (node.kind != NodeKind::kIf) return;
    ParseBlock(*node.block(0), indent, "yield", outputs.size());
    if (NextIndent() == indent && LineReader(lines_[next_]).Sees("else"))
      NextLine();
    ParseBlock(*node.block(1), indent, "yield", outputs.size());
  }

  const std::vector<std::string_view> lines_;
  size_t next_ = 0;
  size_t last_read_ = 0;
  std::map<std::string, Var*> vars_;
};

}  // namespace

absl::StatusOr<Module> ParseModule(std::string_view text) {
  Module module(std::string_view("__torch__.Parsed"));
  Parser parser(text);
  try {
    parser.Parse(module);
  } catch (const SyntaxError& error) {
    return absl::InvalidArgumentError(
        absl::StrCat("line ", parser.line_number(), ": ", error.what()));
  }
  return {std::move(module)};
}

}  // namespace whittle::graph
